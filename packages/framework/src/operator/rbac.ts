import { REVIEW_RULES } from '../client/reviews.ts';
import { manifestOf } from '../core/api/kind.ts';
import {
  ClusterRole,
  ClusterRoleBinding,
  type PolicyRule,
  Role,
  RoleBinding,
  ServiceAccount,
} from '../core/api/kinds.ts';
import type { Manifest } from '../core/api/object.ts';
import { jsonEqual } from '../core/values/json.ts';
import type { OperatorDefinition } from './definition.ts';
import { metricsServiceOf } from './metrics-scraper.ts';

/** A role and its binding to one service account. With no `namespace` they are cluster-wide. */
export function grantManifests(
  { name, namespace }: { name: string; namespace?: string },
  rules: PolicyRule[],
  account: { name: string; namespace: string },
): Manifest[] {
  const [role, binding] = namespace ? [Role, RoleBinding] : [ClusterRole, ClusterRoleBinding];
  const subjects = [{ kind: ServiceAccount.kind, name: account.name, namespace: account.namespace }];
  const metadata = { name, namespace };
  const roleRef = { apiGroup: role.group, kind: role.kind, name };
  return [manifestOf(role, { metadata, rules }), manifestOf(binding, { metadata, subjects, roleRef })];
}

/** The service account, roles and bindings that an operator runs with. With `only`, it may watch just those namespaces. */
export function rbacManifests(
  { name, namespace, watches, rules }: OperatorDefinition,
  only: readonly string[] = [],
): Manifest[] {
  const account = { name, namespace };
  const unlessConfined = [...rules.optional, ...(watches === 'all' ? rules.watched : [])];
  const everywhere = [...rules.cluster, ...(only.length === 0 ? unlessConfined : [])];
  const atHome = [...rules.own, ...(watches === 'own' || only.includes(namespace) ? rules.watched : [])];
  return [
    manifestOf(ServiceAccount, { metadata: account }),
    ...(everywhere.length > 0 ? clusterManifests(everywhere, account) : []),
    ...grantManifests(account, atHome, account),
    ...only
      .filter((other) => other !== namespace)
      .flatMap((other) => grantManifests({ name, namespace: other }, rules.watched, account)),
  ];
}

/**
 * Only an operator that has cluster-wide rights anyway gets those for metrics. One that is confined stays so. A bundle
 * has neither these rights nor the reader's role, since an OperatorGroup's account may be unable to grant them.
 */
function clusterManifests(rules: PolicyRule[], account: { name: string; namespace: string }): Manifest[] {
  const reviews = REVIEW_RULES.filter((review) => !rules.some((rule) => jsonEqual(rule, review)));
  return [
    ...grantManifests({ name: account.name }, [...rules, ...reviews], account),
    manifestOf(ClusterRole, {
      metadata: { name: `${metricsServiceOf(account.name)}-reader` },
      rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }],
    }),
  ];
}
