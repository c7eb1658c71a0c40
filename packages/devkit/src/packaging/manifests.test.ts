import { expect, test } from 'vitest';
import { outlivesOperator, takesNamespaceList } from './manifests.ts';

const definition = { crds: [{ metadata: { name: 'widgets.example.com' } }] };

test.each([
  ['v1', 'Namespace', true],
  ['example.com/v1', 'Widget', true],
  ['example.com.other/v1', 'Widget', false],
  ['apps/v1', 'Deployment', false],
  ['v1', 'ServiceAccount', false],
])('an uninstall leaves a %s %s: %s', (apiVersion, kind, expected) => {
  expect(outlivesOperator({ apiVersion, kind }, definition)).toBe(expected);
});

test.each([
  ['widgets', 'all', true],
  ['widgets', 'own', false],
  ['olm', 'all', false],
])('%s, which watches %s, takes --watch-namespace: %s', (program, watches, expected) => {
  expect(takesNamespaceList({ program, watches })).toBe(expected);
});
