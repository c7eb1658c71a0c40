import type { OperatorDefinition } from '@ballast/framework';
import { takesNamespaceList } from './manifests.ts';
import { settingSchemas, settingsComment } from './settings.ts';

type ChartValue = [key: string, comment: string, initial: unknown, jsonSchema: object];

const [text, object] = [{ type: 'string' }, { type: 'object' }];
const objects = { type: 'array', items: object };
const only = (properties: object): object => ({ ...object, properties, additionalProperties: false });
const toggle = only({ enabled: { type: 'boolean' } });

export function valuesOf(definition: OperatorDefinition, image: string, watched: string[]): ChartValue[] {
  const [, repository, tag] = /^([^@]+):([^/@]+(?:@.+)?)$/.exec(image) ?? [];
  const imageSchema = only({ repository: text, tag: text, pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'] } });
  const names = { type: 'array', uniqueItems: true, items: { ...text, pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?$' } };
  const rows: ChartValue[] = [
    ['image', 'The tag may end in @ and a digest.', { repository, tag, pullPolicy: 'IfNotPresent' }, imageSchema],
    ['imagePullSecrets', "For the operator's own pods, each as { name }.", [], objects],
    ['replicaCount', 'One leads, and the others stand by.', definition.replicas, { type: 'integer', minimum: 0 }],
    ['resources', 'Of each replica.', definition.resources, object],
    ['env', 'Further variables, each as in a container.', [], objects],
    ['podAnnotations', "Of the operator's own pods.", {}, { ...object, additionalProperties: text }],
    ['nodeSelector', 'As in a pod.', {}, object],
    ['tolerations', 'As in a pod.', [], objects],
    ['affinity', 'As in a pod.', {}, object],
    ['priorityClassName', 'As in a pod.', '', text],
    [
      'monitoring',
      "A ServiceMonitor and alerts. They need the Prometheus operator's CRDs.",
      { enabled: false },
      toggle,
    ],
  ];
  if (takesNamespaceList(definition))
    rows.push(['watchNamespaces', 'Watch only these, with a Role in each. Empty for all.', watched, names]);
  // Under one key, an author's names can never clash with the values above.
  if (definition.settings.length > 0)
    rows.push(['settings', settingsComment(definition), {}, only(settingSchemas(definition))]);
  return rows;
}

/** Helm then refuses a value that would do nothing. It adds `global` itself, and a parent chart may add `enabled`. */
export function valuesSchemaOf(values: readonly ChartValue[]): object {
  const properties = Object.fromEntries(values.map(([key, , , schema]) => [key, schema]));
  return only({ ...properties, global: object, enabled: { type: 'boolean' } });
}
