import { type CacheReader, formatSelector, keyOf } from '@ballast/framework';
import { type ClusterServiceVersion, OperatorGroup } from '@ballast/olm-api';
import { AccountMetadata, NamespaceMetadata } from './kinds.ts';

/** Stands for all namespaces in a list of targets. */
export const ALL_NAMESPACES = '';
export const TARGET_LABEL_PREFIX = 'olm.operatorgroup.uid/';

/** Why something may not go ahead. The reason is one that the Go OLM uses, since clients match on it. */
export interface Refusal {
  reason: string;
  message: string;
}

/** The group that a namespace's operators belong to. */
export interface Membership {
  group: OperatorGroup;
  targets: string[];
}

/** The one usable OperatorGroup of a namespace, or what is wrong. `undefined` means that its targets are not known yet. */
export function membershipIn(cache: CacheReader, namespace: string): Membership | Refusal | undefined {
  const groups = cache.list(OperatorGroup, { namespace });
  const [group] = groups;
  if (!group) return { reason: 'NoOperatorGroup', message: `Namespace ${namespace} has no OperatorGroup. Create one.` };
  if (groups.length > 1) {
    const names = groups.map(({ metadata }) => metadata.name).sort();
    const message = `Namespace ${namespace} has the OperatorGroups ${names.join(', ')}. Keep one.`;
    return { reason: 'TooManyOperatorGroups', message };
  }
  const name = `OperatorGroup ${group.metadata.name}`;
  if (!group.status) return undefined;
  const targets = group.status.namespaces ?? [];
  if (targets.length > 0) return mayBeTargetsOf(group, targets) ? { group, targets } : undefined;
  return {
    reason: 'NoTargetNamespaces',
    message: `${name} selects no namespace. Correct its spec, or label a namespace.`,
  };
}

/** Whether `status.namespaces` fits the spec. RBAC follows it, so a stale, restored or forged one must not widen it. */
function mayBeTargetsOf(
  { spec: { targetNamespaces = [], selector = {} } }: OperatorGroup,
  targets: readonly string[],
): boolean {
  if (targetNamespaces.length > 0)
    return targets.every((name) => name !== ALL_NAMESPACES && targetNamespaces.includes(name));
  return targets.includes(ALL_NAMESPACES) === (formatSelector(selector) === '');
}

/** The user whose rights a group's operators are installed with. Without one, OLM uses its own. */
export function scopedUser({ group: { metadata, spec } }: Membership): string | undefined {
  return spec.serviceAccountName ? `system:serviceaccount:${metadata.namespace}:${spec.serviceAccountName}` : undefined;
}

/** Why a group's scoped account cannot be used, if it has one. */
export function accountRefusal({ metadata, spec }: OperatorGroup, cache: CacheReader): Refusal | undefined {
  const account = { namespace: metadata.namespace, name: spec.serviceAccountName ?? '' };
  if (!account.name || cache.get(AccountMetadata, account)) return undefined;
  const message = `OperatorGroup ${metadata.name} installs as ServiceAccount ${keyOf(account)}, which does not exist. Create it.`;
  return { reason: 'ServiceAccountNotFound', message };
}

/** Why a CSV's install modes do not allow its group's targets, if they do not. */
export function installModeRefusal(
  { metadata, spec }: ClusterServiceVersion,
  { group, targets }: Membership,
): Refusal | undefined {
  const modes = spec.installModes ?? [];
  if (new Set(modes.map(({ type }) => type)).size < modes.length) {
    return {
      reason: 'InvalidInstallModes',
      message: `${metadata.name} repeats a type in spec.installModes. List each once.`,
    };
  }
  const supported = modes.filter((mode) => mode.supported).map(({ type }) => type);
  const missing = modesFor(targets, metadata.namespace).find((mode) => !supported.includes(mode));
  if (!missing) return undefined;
  const message =
    supported.length === 0
      ? `${metadata.name} supports no install mode, so no OperatorGroup suits it. List one in its spec.installModes.`
      : `OperatorGroup ${group.metadata.name} needs the install mode ${missing}, and ${metadata.name} supports ` +
        `${supported.join(', ')}. Change the group's target namespaces, or install it in another namespace.`;
  return { reason: 'UnsupportedOperatorGroup', message };
}

/** Whether two groups have a namespace in common, each counting its own. */
export function overlap(a: Membership, b: Membership): boolean {
  const reach = ({ group, targets }: Membership): Set<string> => new Set([group.metadata.namespace, ...targets]);
  return reach(a).has(ALL_NAMESPACES) || reach(b).has(ALL_NAMESPACES) || !reach(a).isDisjointFrom(reach(b));
}

/** Whether the operators of `outer` watch every namespace that those of `inner` do. */
export function covers(outer: Membership, inner: Membership): boolean {
  return outer.targets.includes(ALL_NAMESPACES) || new Set(inner.targets).isSubsetOf(new Set(outer.targets));
}

/** The install modes that an operator must support to serve these targets. */
export function modesFor(targets: readonly string[], own: string): string[] {
  if (targets.length > 1) return targets.includes(own) ? ['MultiNamespace', 'OwnNamespace'] : ['MultiNamespace'];
  if (targets[0] === ALL_NAMESPACES) return ['AllNamespaces'];
  return targets[0] === own ? ['OwnNamespace'] : ['SingleNamespace'];
}

/** The label on each target of a group, by which its operators' webhooks select them. */
export function targetLabel({ metadata }: OperatorGroup): string {
  return TARGET_LABEL_PREFIX + metadata.uid;
}

/** The annotations from which an operator learns its group and its targets. */
export function groupAnnotations({ group, targets }: Membership): Record<string, string> {
  return {
    'olm.operatorGroup': group.metadata.name,
    'olm.operatorNamespace': group.metadata.namespace,
    'olm.targetNamespaces': targets.join(','),
  };
}

/** The namespaces among a group's targets in which objects can be made. */
export function activeTargets(targets: readonly string[], cache: CacheReader): string[] {
  return targets.filter((name) => {
    const namespace = cache.get(NamespaceMetadata, { name });
    return name === ALL_NAMESPACES || (namespace !== undefined && !namespace.metadata.deletionTimestamp);
  });
}
