import type { DraftOf } from '../core/api/kind.ts';
import { type PolicyRule, Role, type RoleBinding, type Secret, ServiceAccount } from '../core/api/kinds.ts';

/** An account that may read one operator's metrics, and nothing else. Its objects go where the operator runs. */
interface MetricsScraper {
  /** Create it before `token`, which Kubernetes deletes if the account is missing. */
  account: DraftOf<typeof ServiceAccount>;
  token: DraftOf<typeof Secret>;
  role: DraftOf<typeof Role> & { rules: PolicyRule[] };
  binding: DraftOf<typeof RoleBinding>;
  /** For a ServiceMonitor's endpoint. */
  authorization: { credentials: { name: string; key: string } };
}

/** The name of the Service that leads to an operator's metrics. */
export function metricsServiceOf(operator: string): string {
  return `${operator}-metrics`;
}

/**
 * What a ServiceMonitor logs in with. Prometheus's own token will not do: OpenShift's monitoring of user workloads
 * drops a ServiceMonitor with `bearerTokenFile`, and that token can do far more than read these metrics.
 */
export function metricsScraperOf(operator: string): MetricsScraper {
  const name = `${metricsServiceOf(operator)}-scraper`;
  const rule = { apiGroups: [''], resources: ['services/metrics'], resourceNames: [metricsServiceOf(operator)] };
  return {
    account: { metadata: { name }, automountServiceAccountToken: false },
    token: {
      metadata: { name, annotations: { 'kubernetes.io/service-account.name': name } },
      type: 'kubernetes.io/service-account-token',
    },
    role: { metadata: { name }, rules: [{ ...rule, verbs: ['get'] }] },
    binding: {
      metadata: { name },
      // A subject with no namespace is in the binding's.
      subjects: [{ kind: ServiceAccount.kind, name }],
      roleRef: { apiGroup: Role.group, kind: Role.kind, name },
    },
    authorization: { credentials: { name, key: 'token' } },
  };
}
