import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineController, defineOperator, defineResource, definitionOf, z } from '@ballast/framework';
import { ClusterRole } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import { catalogObjectSchema, ClusterServiceVersion, parseBundleObjects } from '@ballast/olm-api';
import { expect, onTestFinished, test } from 'vitest';
import { deployFiles, leftoverFiles, staleFiles, writeFiles } from './deploy-folder.ts';

function filesOf(kind, packaging = {}) {
  const resource = defineResource({ group: 'example.com', version: 'v1', kind, spec: z.object({}) });
  const controllers = [defineController({ for: resource, reads: [ClusterRole], reconcile() {} })];
  return deployFiles([definitionOf(defineOperator({ name: 'things', controllers, packaging }))], 'registry.test');
}
const documents = (files, path) => parseDocuments(files.get(path), path);

test('the bundle reads back, and the catalog agrees with it', () => {
  const files = filesOf('Thing', { imageEnv: ['OPERAND'] });
  const { csv, others } = parseBundleObjects([...files].filter(([path]) => path.includes('/bundle/manifests/')));
  const { install, customresourcedefinitions } = ClusterServiceVersion.definition.spec.parse(csv.spec);
  expect(customresourcedefinitions.owned).toEqual([{ name: others[0].metadata.name, version: 'v1', kind: 'Thing' }]);
  expect(install.spec.clusterPermissions[0].rules.map(({ resources }) => resources)).toEqual([['clusterroles']]);
  expect(install.spec.deployments[0].spec.template.spec.containers[0].env).toContainEqual({
    name: 'OPERAND',
    value: 'registry.test/things:0.1.0',
  });

  const [, channel, bundle] = documents(files, 'catalog/things.yaml').map((object) =>
    catalogObjectSchema.parse(object),
  );
  expect([channel.entries[0].name, bundle.name]).toEqual([csv.metadata.name, csv.metadata.name]);
  expect(bundle.properties).toContainEqual({
    type: 'olm.gvk',
    value: { group: 'example.com', version: 'v1', kind: 'Thing' },
  });
});

test.each([
  ['all', 'ClusterRole'],
  ['own', 'Role'],
])('an operator that watches %s namespaces gets its rights in a %s', (watches, kind) => {
  const granting = documents(filesOf('Thing', { watches }), 'things/operator.yaml').filter(({ rules }) =>
    rules?.some(({ resources }) => resources?.includes('things')),
  );
  expect(granting.map((role) => role.kind)).toEqual([kind]);
});

test('the manifests and the bundle protect the metrics, and the ServiceMonitor logs in with a token of its own', () => {
  const files = filesOf('Thing');
  const plain = documents(files, 'things/operator.yaml');
  const { csv } = parseBundleObjects([...files].filter(([path]) => path.includes('/bundle/manifests/')));
  for (const { spec } of [plain.find(({ kind }) => kind === 'Deployment'), csv.spec.install.spec.deployments[0]])
    expect(spec.template.spec.containers[0].args).toContain('--metrics-secure');
  const [own, reader] = plain.filter(({ kind }) => kind === 'ClusterRole');
  expect(own.rules.flatMap(({ resources }) => resources)).toContain('tokenreviews');
  expect(reader.rules).toEqual([{ nonResourceURLs: ['/metrics'], verbs: ['get'] }]);

  const monitoring = Object.fromEntries(documents(files, 'things/monitoring.yaml').map((one) => [one.kind, one]));
  expect(monitoring.ServiceMonitor.spec.endpoints).toMatchObject([
    { scheme: 'https', authorization: { credentials: { name: monitoring.Secret.metadata.name } } },
  ]);
  expect(monitoring.Role.rules[0].resourceNames).toEqual([monitoring.Service.metadata.name]);
});

test("changed and dropped files are noticed, and a user's own are not", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'deploy-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [before, after] = [filesOf('Thing'), filesOf('Item')];
  await writeFiles(folder, before);
  writeFileSync(join(folder, 'things', 'patch.yaml'), 'mine: true\n');
  expect([await staleFiles(folder, before), await leftoverFiles(folder, before)]).toEqual([[], []]);
  expect(await staleFiles(folder, after)).toContain('things/operator.yaml');
  expect((await leftoverFiles(folder, after)).sort()).toEqual([
    'things/bundle/manifests/things.example.com.customresourcedefinition.yaml',
    'things/chart/crds/things.example.com.yaml',
    'things/crds/things.example.com.yaml',
  ]);
});
