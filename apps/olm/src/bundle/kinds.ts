import { defineKind, type Kind } from '@ballast/framework';

const kinds = (group: string, names: string[], namespaced = true): Kind[] =>
  names.map((kind) => defineKind({ group, version: 'v1', kind, namespaced }));

/**
 * What a bundle may hold beside its CSV, in any version. A new entry also gives OLM its RBAC for that kind, so run `npm
 * run generate`. If users add to one of its lists, name that in `SHARED_LISTS`, or an upgrade drops their entries.
 */
export const BUNDLE_KINDS: Kind[] = [
  ...kinds('', ['Secret', 'ConfigMap', 'Service', 'ServiceAccount']),
  ...kinds('apiextensions.k8s.io', ['CustomResourceDefinition'], false),
  ...kinds('rbac.authorization.k8s.io', ['Role', 'RoleBinding']),
  ...kinds('rbac.authorization.k8s.io', ['ClusterRole', 'ClusterRoleBinding'], false),
  ...kinds('monitoring.coreos.com', ['PrometheusRule', 'ServiceMonitor', 'PodMonitor']),
  ...kinds('policy', ['PodDisruptionBudget']),
  ...kinds('scheduling.k8s.io', ['PriorityClass'], false),
  ...kinds('autoscaling.k8s.io', ['VerticalPodAutoscaler']),
  ...kinds('networking.k8s.io', ['NetworkPolicy']),
  ...kinds(
    'console.openshift.io',
    ['ConsoleYAMLSample', 'ConsoleQuickStart', 'ConsoleCLIDownload', 'ConsoleLink', 'ConsolePlugin'],
    false,
  ),
];

export function holdsData(kind: string): boolean {
  return kind === 'ConfigMap' || kind === 'Secret';
}
