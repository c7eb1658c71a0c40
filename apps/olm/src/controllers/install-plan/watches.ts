// A failed plan is retried at an interval anyway. These watches retry it at once when its cause may be fixed.
import { type CacheReader, jsonEqual, type KubeObject, type ObjectRef, watch, type Watch } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { type ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { AccountMetadata, APIService, RBAC_KINDS, refsOf, REGISTRATIONS, watchCsvs } from '../../model/kinds.ts';
import { isGlobal, namespacesOf, neighboursOf } from '../../model/neighbours.ts';
import { unfinishedPlans } from '../../model/plan-progress.ts';
import { type Accounts, installsAs, watchRights } from '../services/rights-watches.ts';
import type { Obstacles } from './obstacles.ts';

export const unfinished = (cache: CacheReader, namespace?: string): ObjectRef[] =>
  refsOf(unfinishedPlans(cache, namespace));
const unfinishedInNamespace = ({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] =>
  unfinished(cache, metadata.namespace);
const inPhase = (phase: string, cache: CacheReader, namespace?: string): ObjectRef[] =>
  refsOf(unfinishedPlans(cache, namespace).filter(({ status }) => status?.phase === phase));

/** The failed plans of a group's namespace, and of the groups that overlap it. */
function failedAround(group: OperatorGroup, cache: CacheReader): ObjectRef[] {
  if (isGlobal(group)) return inPhase('Failed', cache);
  return namespacesOf([group, ...neighboursOf(group, cache)]).flatMap((one) => inPhase('Failed', cache, one));
}

const failedForRights = (accounts: Accounts, cache: CacheReader): ObjectRef[] =>
  installsAs(accounts, cache) ? inPhase('Failed', cache, accounts.namespace) : [];

export function planWatches(obstacles: Obstacles): Watch[] {
  function affectedByCsv({ metadata: { namespace }, spec }: ClusterServiceVersion, cache: CacheReader): ObjectRef[] {
    const owned = [
      ...(spec.customresourcedefinitions?.owned ?? []).map(({ name }) => ({
        kind: CustomResourceDefinition.kind,
        metadata: { name },
      })),
      ...(spec.apiservicedefinitions?.owned ?? []).map(({ group, version }) => ({
        kind: APIService.kind,
        metadata: { name: `${version}.${group}` },
      })),
    ];
    return [
      ...inPhase('Planning', cache, namespace),
      ...inPhase('Failed', cache, namespace),
      ...cache.list(OperatorGroup, { namespace }).flatMap((group) => failedAround(group, cache)),
      ...owned.flatMap((object) => obstacles.plansBlockedBy(object)),
    ];
  }
  return [
    watch(OperatorGroup, failedAround),
    watch(OperatorGroup, unfinishedInNamespace, {
      when: (old, group) => !jsonEqual([old.spec, old.status], [group.spec, group.status]),
    }),
    watch(Subscription, unfinishedInNamespace, {
      when: (old, now) => !jsonEqual([old.spec, old.metadata.annotations], [now.spec, now.metadata.annotations]),
    }),
    watchCsvs(affectedByCsv, () => false),
    ...[CustomResourceDefinition, ...RBAC_KINDS, ...REGISTRATIONS, AccountMetadata].map((kind) =>
      watch<KubeObject>(kind, (object) => obstacles.plansBlockedBy(object)),
    ),
    ...watchRights(failedForRights),
    watch(AccountMetadata, ({ metadata }, cache) => failedForRights(metadata, cache)),
  ];
}
