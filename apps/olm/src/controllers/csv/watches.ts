// Which CSVs each kind of event wakes.

import {
  type CacheReader,
  type ObjectRef,
  type KubeObject,
  watch,
  type Watch,
  managedBy,
  jsonEqual,
  generationChanged,
} from '@ballast/framework';
import {
  RoleBinding,
  ClusterRoleBinding,
  ServiceAccount,
  Deployment,
  Service,
  Secret,
  Role,
  ClusterRole,
  ClusterProxy,
  CustomResourceDefinition,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, OperatorGroup, Subscription, OperatorCondition, InstallPlan } from '@ballast/olm-api';
import { csvsIn } from '../../model/chain.ts';
import { AccountMetadata, NamespaceMetadata, refsOf, REGISTRATIONS, watchCsvs } from '../../model/kinds.ts';
import { labelledOwner } from '../../model/ownership.ts';
import { targetsOf } from '../../model/plan-target.ts';
import { apisOwnedBy, claimsOf } from '../../model/provided-apis.ts';

const inNamespace = (namespace: string | undefined, cache: CacheReader): ObjectRef[] =>
  refsOf(csvsIn(cache, namespace));
const inSameNamespace = ({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] =>
  inNamespace(metadata.namespace, cache);
const everywhere = (_: KubeObject, cache: CacheReader): ObjectRef[] => refsOf(csvsIn(cache));

const byHealth = ({ status }: ClusterServiceVersion): string[] =>
  status?.phase === 'Pending' || status?.phase === 'Failed' ? ['unhealthy'] : [];
const unhealthy = (cache: CacheReader): ObjectRef[] =>
  refsOf(cache.lookup(ClusterServiceVersion, byHealth, 'unhealthy'));
const ownerAndUnhealthy = (object: KubeObject, cache: CacheReader): ObjectRef[] => [
  ...labelledOwner(object),
  ...unhealthy(cache),
];

const byCrd = ({ spec: { customresourcedefinitions: crds } }: ClusterServiceVersion): string[] =>
  [...(crds?.owned ?? []), ...(crds?.required ?? [])].map(({ name }) => name);

/**
 * A change to a CSV matters to its predecessor and successor, and to any that failed, perhaps by conflicting with it.
 */
function relatedCsvs({ metadata, spec }: ClusterServiceVersion, cache: CacheReader): ObjectRef[] {
  const matters = ({ spec: other, status, metadata: { name } }: ClusterServiceVersion): boolean =>
    name === spec.replaces ||
    other.replaces === metadata.name ||
    status?.phase === 'Replacing' ||
    status?.phase === 'Failed';
  return refsOf(csvsIn(cache, metadata.namespace).filter(matters));
}

/** A binding that someone else made may be what gives an account its rights. */
function subjectsOf(binding: RoleBinding | ClusterRoleBinding, cache: CacheReader): ObjectRef[] {
  const accounts =
    labelledOwner(binding).length > 0
      ? []
      : (binding.subjects ?? []).filter(({ kind }) => kind === ServiceAccount.kind);
  return [
    ...ownerAndUnhealthy(binding, cache),
    ...accounts.flatMap(({ namespace }) => inNamespace(namespace ?? binding.metadata.namespace, cache)),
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

export const CSV_WATCHES: Watch[] = [
  watchCsvs(relatedCsvs),
  ...[Deployment, Service, Secret].map((kind) => watch<KubeObject>(kind, labelledOwner, { filter: managedBy('olm') })),
  ...[...REGISTRATIONS, Role, ClusterRole].map((kind) => watch<KubeObject>(kind, ownerAndUnhealthy)),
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
    (labelledOwner(account).length > 0 ? ownerAndUnhealthy : inSameNamespace)(account, cache),
  ),
  watch(Subscription, inSameNamespace, { when: (old, now) => !jsonEqual(old.spec.config, now.spec.config) }),
  watch(OperatorCondition, ({ metadata }, cache) => [metadata, ...unhealthy(cache)], {
    when: (old, now) => generationChanged(old, now) || !jsonEqual(old.status, now.status),
  }),
  watch(InstallPlan, (plan) => targetsOf(plan).map(({ csv: name }) => ({ namespace: plan.metadata.namespace, name }))),
  watch(ClusterProxy, everywhere),
  watch(CustomResourceDefinition, (crd, cache) =>
    refsOf(cache.lookup(ClusterServiceVersion, byCrd, crd.metadata.name)),
  ),
];
