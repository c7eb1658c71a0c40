import { beforeAll, expect, test } from 'vitest';
import { CatalogSource } from '@ballast/olm-api';
import { packageOf } from './console/packages.fixture.ts';
import { useOlm } from './console/site.fixture.ts';
import { followPage } from './walkthrough.fixture.ts';

const { cluster, offer } = useOlm();

function widgets(version, fields) {
  const properties = { spec: { type: 'object', properties: fields } };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties } } },
      ],
    },
  };
  return {
    version,
    spec: { customresourcedefinitions: { owned: [{ name: crd.metadata.name, version: 'v1', kind: 'Widget' }] } },
    others: [crd],
    properties: [
      { type: 'olm.gvk', value: { group: 'example.com', version: 'v1', kind: 'Widget' } },
      { type: 'olm.package.required', value: { packageName: 'gears', versionRange: '>=1.0.0' } },
    ],
  };
}

beforeAll(() => {
  const plain = { size: { type: 'integer' } };
  const coloured = { ...plain, colour: { type: 'string' } };
  return offer('mine', [
    ...packageOf('widgets', [
      widgets('1.0.0', plain),
      widgets('1.1.0', plain),
      widgets('1.2.0', coloured),
      widgets('2.0.0', coloured),
    ]),
    ...packageOf('gears', [{ version: '1.0.0' }]),
  ]);
});

test.each(['olm/gitops.md', 'olm/rollback.md', 'olm/uninstall.md'])(
  '%s works as written',
  { timeout: 300_000 },
  async (page) => {
    const { spec } = await cluster.client.get(CatalogSource, { namespace: 'olm', name: 'mine' });
    const replace = { 'registry.example.com/catalog:latest': spec.image };
    expect(await followPage(page, { env: { KUBECONFIG: cluster.started.kubeconfig }, replace })).not.toEqual([]);
  },
);
