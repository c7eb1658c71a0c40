import {
  type Manifest,
  manifestOf,
  metricsScraperOf,
  metricsServiceOf,
  type OperatorDefinition,
} from '@ballast/framework';
import { Role, RoleBinding, Secret, Service, ServiceAccount, ServiceMonitor } from '@ballast/framework/kinds';

/** What the Prometheus operator needs to scrape and alert. They name no namespace, and go where the operator runs. */
export function monitoringOf({ name, alerts }: OperatorDefinition): Manifest[] {
  const metadata = { name: metricsServiceOf(name), labels: { name } };
  const job = `job="${metadata.name}"`;
  const common: OperatorDefinition['alerts'] = [
    {
      name: 'OperatorHasNoLeader',
      expr: `absent(leader_election_master_status{${job}} == 1)`,
      for: '10m',
      severity: 'critical',
      summary: `No replica of ${name} leads, or none is scraped.`,
    },
    {
      name: 'OperatorReconcilesFailing',
      expr: `sum by (job, controller) (increase(controller_runtime_reconcile_errors_total{${job}}[20m])) > 0`,
      for: '30m',
      severity: 'warning',
      summary: `Reconciles of {{ $labels.controller }} keep failing. The log of ${name} says why.`,
    },
  ];
  const rules = [...common, ...alerts].map(({ name: alert, severity, summary, ...rule }) => ({
    alert,
    ...rule,
    labels: { severity },
    annotations: { summary },
  }));
  const { account, token, role, binding, authorization } = metricsScraperOf(name);
  const endpoint = {
    port: 'metrics',
    scheme: 'https',
    authorization,
    // Each replica signs its own certificate. An impostor would gain only a token that reads these metrics.
    tlsConfig: { insecureSkipVerify: true },
    // A series' own `namespace` is that of the object which it is about.
    honorLabels: true,
  };
  return [
    manifestOf(ServiceAccount, account),
    manifestOf(Secret, token),
    manifestOf(Role, role),
    manifestOf(RoleBinding, binding),
    manifestOf(Service, {
      metadata,
      spec: { selector: { name }, clusterIP: 'None', ports: [{ name: 'metrics', port: 8080, targetPort: 'metrics' }] },
    }),
    manifestOf(ServiceMonitor, { metadata, spec: { selector: { matchLabels: { name } }, endpoints: [endpoint] } }),
    { apiVersion: ServiceMonitor.apiVersion, kind: 'PrometheusRule', metadata, spec: { groups: [{ name, rules }] } },
  ];
}
