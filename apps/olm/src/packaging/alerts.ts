import type { OperatorDefinition } from '@ballast/framework';

export const ALERTS: OperatorDefinition['alerts'] = [
  {
    name: 'OperatorNotInstalled',
    expr: 'max by (namespace, name) (csv_succeeded) == 0',
    for: '30m',
    severity: 'warning',
    summary: '{{ $labels.name }} is not running. `olm status -n {{ $labels.namespace }}` says why.',
  },
  {
    name: 'CatalogNotReady',
    expr: 'max by (namespace, name) (catalogsource_ready) == 0',
    for: '30m',
    severity: 'warning',
    summary: 'CatalogSource {{ $labels.namespace }}/{{ $labels.name }} cannot be read. Its status says why.',
  },
];
