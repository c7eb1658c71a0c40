import { defineKind, groupOf, type Kind } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  NetworkPolicy,
  PodDisruptionBudget,
  PriorityClass,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';

const kinds = (apiVersion: string, names: string[], namespaced = true): Kind[] =>
  names.map((kind) =>
    defineKind({ group: groupOf(apiVersion), version: apiVersion.replace(/^.*\//, ''), kind, namespaced }),
  );

/**
 * What a bundle may hold beside its CSV. A bundle may use any version; give one here that clusters serve, since an
 * uninstall lists the kind in it. A namespaced object is deleted with its CSV unless a user has edited it, so do not
 * add a kind whose deletion destroys data, such as a claim. A cluster-scoped one, except RBAC, is never deleted. If
 * users add entries to one of the kind's lists, name that in `SHARED_LISTS` in field-set.ts, or an upgrade drops them.
 * OLM's own RBAC follows from this list.
 */
export const BUNDLE_KINDS: Kind[] = [
  Secret,
  ConfigMap,
  Service,
  ServiceAccount,
  CustomResourceDefinition,
  Role,
  RoleBinding,
  ClusterRole,
  ClusterRoleBinding,
  ...kinds('monitoring.coreos.com/v1', ['PrometheusRule', 'ServiceMonitor', 'PodMonitor']),
  PodDisruptionBudget,
  PriorityClass,
  ...kinds('autoscaling.k8s.io/v1', ['VerticalPodAutoscaler']),
  NetworkPolicy,
  ...kinds(
    'console.openshift.io/v1',
    ['ConsoleYAMLSample', 'ConsoleQuickStart', 'ConsoleCLIDownload', 'ConsoleLink', 'ConsolePlugin'],
    false,
  ),
];

/** Kinds in which users store their own keys. They get no owner reference, and any other writer's edit spares them. */
export function holdsData(kind: string): boolean {
  return kind === 'ConfigMap' || kind === 'Secret';
}
