import {
  allow,
  type CacheReader,
  defineController,
  formatSelector,
  type KubeObject,
  matchesSelector,
  type ObjectRef,
  timestamp,
  watch,
} from '@ballast/framework';
import { ServiceAccount } from '@ballast/framework/kinds';
import { OperatorGroup } from '@ballast/olm-api';
import { csvsIn } from '../../model/chain.ts';
import { AccountMetadata, NamespaceMetadata, refsOf, watchCsvs } from '../../model/kinds.ts';
import { accountRefusal, ALL_NAMESPACES } from '../../model/membership.ts';
import { apisOwnedBy, claimsOf, isRejectedByGroup } from '../../model/provided-apis.ts';
import { setClaims } from '../services/api-claims.ts';

const inSameNamespace = ({ metadata: { namespace } }: KubeObject, cache: CacheReader): ObjectRef[] =>
  refsOf(cache.list(OperatorGroup, { namespace }));

const ANY_LABELS = '';

/** By labels of which a namespace needs one to match the group's selector. */
function bySelectedLabel({ spec: { selector = {} } }: OperatorGroup): string[] {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  const required = Object.entries(matchLabels).map(([key, value]) => ({ key, values: [value] }));
  const [first] = [...required, ...matchExpressions.filter(({ operator }) => operator === 'In')];
  if (!first) return matchExpressions.length > 0 ? [ANY_LABELS] : [];
  return (first.values ?? []).map((value) => `${first.key}=${value}`);
}

function selecting({ metadata: { labels = {} } }: KubeObject, cache: CacheReader): ObjectRef[] {
  const groups = [ANY_LABELS, ...Object.entries(labels).map(([key, value]) => `${key}=${value}`)].flatMap((label) =>
    cache.lookup(OperatorGroup, bySelectedLabel, label),
  );
  return refsOf(groups.filter(({ spec }) => matchesSelector(spec.selector ?? {}, labels)));
}

/**
 * Reconciles each group's target namespaces and conditions, and drops its claims on APIs that no member owns any more.
 */
export const operatorGroupController = defineController({
  for: OperatorGroup,
  watches: [
    watch(NamespaceMetadata, selecting),
    watch(OperatorGroup, inSameNamespace, { when: () => false }),
    watch(AccountMetadata, inSameNamespace, { when: () => false }),
    watchCsvs(
      inSameNamespace,
      (old, csv) =>
        isRejectedByGroup(old) !== isRejectedByGroup(csv) || old.metadata.generation !== csv.metadata.generation,
    ),
  ],
  rights: [allow(OperatorGroup, ['patch'])],
  async reconcile(group, { cache, client, status }) {
    const { namespace } = group.metadata;
    const account = cache.get(AccountMetadata, { namespace, name: group.spec.serviceAccountName ?? '' })?.metadata;
    status.set({
      namespaces: targetsOf(group, cache),
      serviceAccountRef: account && {
        apiVersion: 'v1',
        kind: ServiceAccount.kind,
        namespace,
        name: account.name,
        uid: account.uid,
      },
    });
    status.setOnChange({ lastUpdated: timestamp() });
    const crowded = {
      reason: 'MultipleOperatorGroupsFound',
      message: `Namespace ${namespace} has several OperatorGroups. Keep one.`,
    };
    status.flag('MultipleOperatorGroup', cache.list(OperatorGroup, { namespace }).length > 1 ? crowded : undefined);
    status.flag('OperatorGroupServiceAccount', accountRefusal(group, cache));
    await status.save();

    const current = cache.get(OperatorGroup, group.metadata) ?? group;
    const owned = csvsIn(cache, namespace).flatMap((csv) => (isRejectedByGroup(csv) ? [] : apisOwnedBy(csv)));
    const apis = claimsOf(current).filter((api) => group.spec.staticProvidedAPIs === true || owned.includes(api));
    await setClaims(current, apis, client);
  },
});

function targetsOf({ spec: { targetNamespaces = [], selector = {} } }: OperatorGroup, cache: CacheReader): string[] {
  if (targetNamespaces.length > 0)
    return [...new Set(targetNamespaces)].filter((name) => name !== ALL_NAMESPACES).sort();
  if (formatSelector(selector) === '') return [ALL_NAMESPACES];
  return cache
    .list(NamespaceMetadata, { selector })
    .map(({ metadata }) => metadata.name)
    .sort();
}
