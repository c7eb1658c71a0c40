import type { CacheReader, ObjectRef } from '@ballast/framework';
import { ClusterRole, type PolicyRule, Role } from '@ballast/framework/kinds';
import { bindingsOf } from './bindings.ts';
import type { Permission } from './generated-rbac.ts';
import { ALL_NAMESPACES } from './membership.ts';

/** The rules that a service account holds in a namespace, or across the cluster for `ALL_NAMESPACES`. */
export function rulesHeld(cache: CacheReader, account: Required<ObjectRef>, namespace: string): PolicyRule[] {
  const local = namespace === ALL_NAMESPACES ? [] : bindingsOf(account, namespace, cache);
  return [...bindingsOf(account, undefined, cache), ...local].flatMap(({ roleRef: { kind, name } }) =>
    kind === Role.kind
      ? (cache.get(Role, { name, namespace })?.rules ?? [])
      : (cache.get(ClusterRole, { name })?.rules ?? []),
  );
}

/** Whether some of the held rules, taken together, allow everything that `needed` does. */
export function covers(held: readonly PolicyRule[], needed: PolicyRule): boolean {
  const { verbs, apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [] } = needed;
  const names = resourceNames.length > 0 ? resourceNames : [undefined];
  const has = (list: readonly string[] = [], value: string): boolean => list.includes(value) || list.includes('*');
  return verbs.every((verb) => {
    const forVerb = held.filter((rule) => has(rule.verbs, verb));
    const allowsUrl = (url: string): boolean =>
      forVerb.some((rule) =>
        rule.nonResourceURLs?.some((own) => own === url || (own.endsWith('*') && url.startsWith(own.slice(0, -1)))),
      );
    const allows = (group: string, resource: string, name?: string): boolean =>
      forVerb.some(
        (rule) =>
          has(rule.apiGroups, group) &&
          (has(rule.resources, resource) || has(rule.resources, resource.replace(/^[^/]+\//, '*/'))) &&
          (!rule.resourceNames?.length || (name !== undefined && rule.resourceNames.includes(name))),
      );
    return (
      nonResourceURLs.every(allowsUrl) &&
      apiGroups.every((group) => resources.every((resource) => names.every((name) => allows(group, resource, name))))
    );
  });
}

/** Whether an account already has a permission, through any binding. */
export function isHeld({ account, rules, where }: Permission, namespace: string, cache: CacheReader): boolean {
  const held = rulesHeld(cache, { name: account, namespace }, where);
  return rules.every((rule) => covers(held, rule));
}
