import {
  type CacheReader,
  crdNameOf,
  defineController,
  type DraftOf,
  type KubeObject,
  managedBy,
  type ObjectRef,
  watch,
} from '@ballast/framework';
import { ClusterRole, CustomResourceDefinition } from '@ballast/framework/kinds';
import { type ClusterServiceVersion, InstallPlan, OperatorGroup } from '@ballast/olm-api';
import { csvsIn } from '../../model/chain.ts';
import { claimsGrant } from '../../model/grant.ts';
import { APIService, refsOf, watchCsvs } from '../../model/kinds.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';
import { aggregationLabel, hash62 } from '../../model/names.ts';
import { isOlmManaged, labelledOwner, plainOwner } from '../../model/ownership.ts';
import { unfinishedPlans } from '../../model/plan-progress.ts';
import { claimsOf, ownersOfCrd } from '../../model/provided-apis.ts';
import { apiRolesOf } from './api-roles.ts';

const GATHER_MS = 1000;
/** A plan that takes longer holds back no role. */
const MAX_GATHER_MS = 5000;

const groupsIn = (namespace: string, cache: CacheReader): ObjectRef[] =>
  refsOf(cache.list(OperatorGroup, { namespace }));

/** The groups that keep the users' role for an API. Its owner reference names the CRD or the APIService. */
function keepersOf({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] {
  const owners = metadata.labels?.['olm.owner'] ? [] : (metadata.ownerReferences ?? []);
  const csvs = owners.flatMap(({ kind, name }) => {
    const api = kind === APIService.kind ? cache.get(APIService, { name }) : undefined;
    return api ? labelledOwner(api) : ownersOfCrd(name, cache).map((csv) => csv.metadata);
  });
  return csvs.flatMap(({ namespace }) => groupsIn(namespace, cache));
}

const isRunning = ({ status }: ClusterServiceVersion): boolean =>
  status?.phase === 'Installing' || status?.phase === 'Succeeded';

/** Whether the Go OLM made a role, so that we may adopt it. Its older versions set no `olm.managed`. */
const isOriginals = (role: KubeObject): boolean =>
  isOlmManaged(role) ||
  Object.keys(role.metadata.labels ?? {}).some((key) => key === 'olm.owner' || key.startsWith('olm.opgroup.'));

/** Reconciles each group's three aggregated roles, and the roles for its operators' APIs. */
export const userRolesController = defineController({
  for: OperatorGroup,
  name: 'user-roles',
  owns: [ClusterRole],
  // Each write makes Kubernetes rewrite admin, edit and view, so the changes of installs that run at once are written together.
  debounceMs: GATHER_MS,
  watches: [
    watchCsvs(
      ({ metadata }, cache) => groupsIn(metadata.namespace, cache),
      (old, csv) =>
        old.status?.phase !== csv.status?.phase || old.status?.grantSignature !== csv.status?.grantSignature,
    ),
    watch(APIService, (api, cache) => labelledOwner(api).flatMap(({ namespace }) => groupsIn(namespace, cache))),
    watch(ClusterRole, keepersOf, { filter: managedBy('olm') }),
  ],
  reads: [CustomResourceDefinition, InstallPlan],
  async reconcile(group, { apply, cache, requeueAfter }) {
    if (isInstalling(group.metadata.namespace, cache)) {
      requeueAfter(GATHER_MS);
      return;
    }
    await mapConcurrent(rolesOf(group, cache), (draft) =>
      apply(ClusterRole, draft, { owned: draft.aggregationRule !== undefined, adopt: isOriginals }),
    );
  },
});

/** Whether more APIs are about to come. */
function isInstalling(namespace: string, cache: CacheReader): boolean {
  return unfinishedPlans(cache, namespace).some(({ metadata, spec, status }) => {
    const ageMs = Date.now() - Date.parse(metadata.creationTimestamp ?? '');
    return spec.approved && !status?.message && Math.abs(ageMs) < MAX_GATHER_MS;
  });
}

function rolesOf(group: OperatorGroup, cache: CacheReader): DraftOf<typeof ClusterRole>[] {
  const drafts = [
    ...csvsIn(cache, group.metadata.namespace)
      .filter((csv) => isRunning(csv) && claimsGrant(csv))
      .flatMap((csv) => apiRolesOf(csv, cache)),
    ...['admin', 'edit', 'view'].map((level) => roleOf(group, level, claimsOf(group), cache)),
  ];
  return [...new Map(drafts.map((draft) => [draft.metadata.name, draft])).values()];
}

function roleOf(
  { metadata: { name, namespace } }: OperatorGroup,
  level: string,
  apis: readonly string[],
  cache: CacheReader,
): DraftOf<typeof ClusterRole> {
  // With no APIs, use a selector that matches nothing. With none at all, Kubernetes would keep the last rules.
  const labels = (apis.length > 0 ? apis.toSorted() : ['']).map((api) => aggregationLabel(api, level));
  // Owned by the OperatorGroup CRD, so that the garbage collector deletes these when OLM is uninstalled.
  const crd = cache.get(CustomResourceDefinition, { name: crdNameOf(OperatorGroup) });
  return {
    metadata: {
      name: `olm.og.${name}.${level}-${hash62(`${namespace}/${name}/${level}`)}`,
      labels: {
        'olm.managed': 'true',
        'olm.owner': name.slice(0, 63).replace(/[.-]+$/, ''),
        'olm.owner.namespace': namespace,
        'olm.owner.kind': OperatorGroup.kind,
      },
      ownerReferences: crd && [plainOwner(crd)],
    },
    aggregationRule: { clusterRoleSelectors: labels.map((label) => ({ matchLabels: { [label]: 'true' } })) },
  };
}
