import { formatDocuments } from '@ballast/framework/yaml';
import { expect, test } from 'vitest';
import { formatBundle, parseBundleObjects } from './bundle.ts';

const csv = {
  apiVersion: 'operators.coreos.com/v1alpha1',
  kind: 'ClusterServiceVersion',
  metadata: { name: 'app.v1.0.0' },
  spec: { description: 'Zoë\nsecond line\n' },
};
const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } };
const YAML = formatDocuments([csv]);

const read = (files) =>
  parseBundleObjects(Object.entries(files).map(([name, content]) => [name, Buffer.from(content)]));

test.each([
  ['a BOM', `\uFEFF${YAML}`],
  ['CRLF', YAML.replaceAll('\n', '\r\n')],
  ['UTF-16', Buffer.from(`\uFEFF${YAML}`, 'utf16le')],
  ['JSON', JSON.stringify(csv, null, '\t')],
  ['JSON and a BOM', `\uFEFF${JSON.stringify(csv)}`],
  ['empty documents', `---\n# note\n---\n${YAML}---\n`],
])('reads a file with %s', (_, content) => {
  expect(read({ 'csv.yaml': content })).toEqual({ csv, others: [] });
});

test('skips hidden files, notes and what is not an object', () => {
  const files = { 'csv.yaml': YAML, '.old.yaml': YAML, 'README.md': '{', 'empty.yaml': '', 'values.yaml': 'a: 1' };
  expect(read(files)).toEqual({ csv, others: [] });
});

test.each([
  [{}, 'exactly one ClusterServiceVersion in manifests/, and this has 0'],
  [{ 'a.yaml': YAML, 'b.yaml': YAML }, 'this has 2'],
  [{ 'a.yaml': YAML, 'broken.yaml': 'a: [' }, 'broken.yaml, line'],
])('refuses bundle %#', (files, message) => {
  expect(() => read(files)).toThrow(message);
});

test('reads what it writes', () => {
  const files = formatBundle({ csv, others: [settings] }, { packageName: 'app', channel: 'stable' });
  expect(read(Object.fromEntries(files))).toEqual({ csv, others: [settings] });
  expect(files.get('metadata/annotations.yaml')).toContain('operators.operatorframework.io.bundle.package.v1: app');
});
