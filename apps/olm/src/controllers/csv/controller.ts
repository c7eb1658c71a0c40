import {
  allow,
  type CacheReader,
  type Controller,
  defineController,
  generationChanged,
  jsonEqual,
  type KubeObject,
  managedBy,
  type ObjectRef,
  pause,
  timestamp,
  watch,
} from '@ballast/framework';
import {
  ClusterProxy,
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Event,
  Pod,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, OperatorCondition, OperatorGroup, Subscription } from '@ballast/olm-api';
import { targetsOf } from '../../model/plan-target.ts';
import {
  AccountMetadata,
  APIService,
  COPIES,
  CsvCopy,
  NamespaceMetadata,
  ORIGINALS,
  refsOf,
  watchCsvs,
  WEBHOOK_KINDS,
} from '../../model/kinds.ts';
import { apisOwnedBy, ApiClaims, claimsOf } from '../../model/provided-apis.ts';
import type { OlmServices } from '../services/services.ts';
import { isOriginalPackageServer, ORIGINAL_DEPLOYMENTS } from '../takeover/takeover.ts';
import { reconcileCsv } from './reconcile.ts';
import { csvsIn } from '../../model/chain.ts';
import { cleanUp } from './cleanup.ts';
import { RBAC_KINDS, recordedGrant } from '../../model/grant.ts';
import { CLEANUP_FINALIZER, labelledOwner } from '../../model/ownership.ts';
import { replacementPhase, statusAfter, transitionsTo } from './phases.ts';

/** Retiring a version takes a dozen writes, and the next hop's go first. */
const NEXT_HOP_MS = 750;
const REGISTRATIONS = [APIService, ...Object.values(WEBHOOK_KINDS)];

const inNamespace = (namespace: string | undefined, cache: CacheReader): ObjectRef[] =>
  refsOf(csvsIn(cache, namespace));
const inSameNamespace = ({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] =>
  inNamespace(metadata.namespace, cache);
const everywhere = (_: KubeObject, cache: CacheReader): ObjectRef[] => refsOf(csvsIn(cache));

const byTrouble = ({ status }: ClusterServiceVersion): string[] =>
  status?.phase === 'Pending' || status?.phase === 'Failed' ? ['troubled'] : [];
const troubled = (cache: CacheReader): ObjectRef[] =>
  refsOf(cache.lookup(ClusterServiceVersion, byTrouble, 'troubled'));
const ownerAndTroubled = (object: KubeObject, cache: CacheReader): ObjectRef[] => [
  ...labelledOwner(object),
  ...troubled(cache),
];

const byCrd = ({ spec: { customresourcedefinitions: crds } }: ClusterServiceVersion): string[] =>
  [...(crds?.owned ?? []), ...(crds?.required ?? [])].map(({ name }) => name);

/** A change to one CSV matters to those that it replaces or that replace it, and to any that it stands in the way of. */
function relatives({ metadata, spec }: ClusterServiceVersion, cache: CacheReader): ObjectRef[] {
  const matters = ({ spec: other, status, metadata: { name } }: ClusterServiceVersion): boolean =>
    name === spec.replaces ||
    other.replaces === metadata.name ||
    status?.phase === 'Replacing' ||
    status?.phase === 'Failed';
  return refsOf(csvsIn(cache, metadata.namespace).filter(matters));
}

/** A binding that someone else made may be what gives an account its rights. */
function subjectsOf(binding: RoleBinding | ClusterRoleBinding, cache: CacheReader): ObjectRef[] {
  const homes =
    labelledOwner(binding).length > 0
      ? []
      : (binding.subjects ?? []).filter(({ kind }) => kind === ServiceAccount.kind);
  return [
    ...ownerAndTroubled(binding, cache),
    ...homes.flatMap(({ namespace }) => inNamespace(namespace ?? binding.metadata.namespace, cache)),
  ];
}

/** The CSVs of other namespaces that a group's claims may be in the way of. */
function csvsWithClaimedApis(group: OperatorGroup, cache: CacheReader): ObjectRef[] {
  const claims = claimsOf(group);
  const rivals = csvsIn(cache).filter(
    (csv) =>
      csv.metadata.namespace !== group.metadata.namespace && apisOwnedBy(csv).some((api) => claims.includes(api)),
  );
  return refsOf(rivals);
}

const byListedTarget = ({ spec }: OperatorGroup): string[] => spec.targetNamespaces ?? [];

/** Runs each CSV's Deployments once its requirements are met, and retires it when its successor works. */
export function csvController(services: OlmServices): Controller {
  const apiClaims = new ApiClaims();
  return defineController({
    for: ClusterServiceVersion,
    filter: ORIGINALS,
    workers: 8,
    // It is written only together with the grant.
    observeGeneration: false,
    owns: [Deployment, Service, Secret],
    watches: [
      watchCsvs(relatives),
      ...[Deployment, Service, Secret].map((kind) =>
        watch<KubeObject>(kind, labelledOwner, { filter: managedBy('olm') }),
      ),
      ...[...REGISTRATIONS, Role, ClusterRole].map((kind) => watch<KubeObject>(kind, ownerAndTroubled)),
      watch(RoleBinding, subjectsOf),
      watch(ClusterRoleBinding, subjectsOf),
      watch(OperatorGroup, (group, cache) => [...inSameNamespace(group, cache), ...csvsWithClaimedApis(group, cache)]),
      watch(
        NamespaceMetadata,
        ({ metadata }, cache) =>
          cache.lookup(OperatorGroup, byListedTarget, metadata.name).flatMap((group) => inSameNamespace(group, cache)),
        { when: () => false },
      ),
      watch(AccountMetadata, (account, cache) =>
        (labelledOwner(account).length > 0 ? ownerAndTroubled : inSameNamespace)(account, cache),
      ),
      watch(Subscription, inSameNamespace, { when: (old, now) => !jsonEqual(old.spec.config, now.spec.config) }),
      watch(OperatorCondition, ({ metadata }, cache) => [metadata, ...troubled(cache)], {
        when: (old, now) => generationChanged(old, now) || !jsonEqual(old.status, now.status),
      }),
      watch(InstallPlan, (plan) =>
        targetsOf(plan).map(({ csv: name }) => ({ namespace: plan.metadata.namespace, name })),
      ),
      watch(ClusterProxy, everywhere),
      watch(CustomResourceDefinition, (crd, cache) =>
        refsOf(cache.lookup(ClusterServiceVersion, byCrd, crd.metadata.name)),
      ),
    ],
    reads: [{ kind: CsvCopy, filter: COPIES }, ...ORIGINAL_DEPLOYMENTS],
    rights: [
      allow(ClusterServiceVersion, ['delete']),
      allow(ServiceAccount, ['create', 'patch', 'impersonate']),
      allow(ConfigMap, ['get']),
      allow(Pod, ['list']),
      allow(Event, ['list']),
      allow(CustomResourceDefinition, ['patch']),
      ...[...RBAC_KINDS, ...REGISTRATIONS, OperatorCondition].map((kind) => allow(kind, ['create', 'patch', 'delete'])),
    ],
    async reconcile(csv, context) {
      const { cache, client, status } = context;
      if (isOriginalPackageServer(csv)) {
        await client.delete(ClusterServiceVersion, csv.metadata);
        return;
      }
      if (csv.status?.reason === 'Copied' || awaitsItsPlan(csv, cache)) return;
      // Stored with the first status of ours, which must never pass for the original's.
      const grant = recordedGrant(csv);
      status.set({ observedGeneration: csv.metadata.generation, ...(grant && { grant }) });
      const isRetiring = replacementPhase(csv, csvsIn(cache, csv.metadata.namespace))?.phase === 'Deleting';
      if (isRetiring && csv.status?.phase !== 'Deleting') await pause(NEXT_HOP_MS, context.signal);
      const result = await reconcileCsv(csv, { ...services, apiClaims }, context);
      if (!result) return;
      for (const { phase, reason, message } of transitionsTo(result, csv.status)) {
        context.event(phase === 'Failed' ? 'Warning' : 'Normal', reason, message);
      }
      status.set(statusAfter(result, csv.status, timestamp()));
      await status.save();
      if (result.phase === 'Deleting' && (await client.delete(ClusterServiceVersion, csv.metadata)))
        services.counters.upgrades.inc();
    },
    finalizer: { name: CLEANUP_FINALIZER, cleanUp },
  });
}

/** While a plan is writing a new CSV's rights, there is nothing to say about them. */
function awaitsItsPlan({ metadata: { namespace, name }, status }: ClusterServiceVersion, cache: CacheReader): boolean {
  const isWriting = (plan: InstallPlan): boolean =>
    plan.spec.approved &&
    plan.status?.phase !== 'Complete' &&
    !plan.status?.message &&
    targetsOf(plan).some(({ csv }) => csv === name);
  return !status?.grant && !status?.phase && cache.list(InstallPlan, { namespace }).some(isWriting);
}
