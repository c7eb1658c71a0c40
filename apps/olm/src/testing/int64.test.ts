import { defineKind, formatJson, parseJson } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { inlineObjectsOf } from '../catalog/content/bundle-content.ts';
import { objectsOf } from '../catalog/content/render.ts';
import { openCatalog } from '../cli/location.ts';
import { startConsole } from '../console/server.ts';
import { createOlm } from '../operator.ts';
import { crdChange } from '../packages/crd-changes.ts';
import { olmFixture } from './olm.fixture.ts';
import { crdOf, csvOf, folderOf, inline, owning, packageOf } from './samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);

const LARGEST = 2n ** 63n - 1n;
const Meter = defineKind({ group: 'example.com', version: 'v1', kind: 'Meter' });
const crd = crdOf('Meter');
const limit = { type: 'integer', format: 'int64', default: LARGEST };
const size = { type: 'integer', format: 'int64', maximum: LARGEST };
crd.spec.versions[0].schema.openAPIV3Schema = {
  type: 'object',
  properties: { spec: { type: 'object', properties: { limit, size, note: { type: 'string' } } } },
};
const property = { type: 'example.com/limit', value: LARGEST };

test.each([
  ['JSON', (documents) => documents.map((one) => formatJson(one)).join('\n')],
  ['YAML', (documents) => documents],
])('a catalog in %s keeps an int64', async (_, format) => {
  const properties = [property, inline(csvOf('meter', '1.0.0')), inline(crd)];
  const documents = packageOf('meter', ['1.0.0'], () => ({ properties }));
  using catalog = await openCatalog(folderOf({ index: format(documents) }));
  const bundle = catalog.packages.get('meter').bundles.get('meter.v1.0.0');
  expect([...objectsOf(catalog)]).toEqual(documents);
  expect(bundle.propertiesJson).toContain(String(LARGEST));
  expect(inlineObjectsOf(bundle).others).toEqual([crd]);
});

test("an int64 in a bundle's CRD is installed exactly, and outlasts an edit in the console", async () => {
  await cluster.run(createOlm());
  await offer(
    publish('meter', ['1.0.0'], { others: () => [crd], spec: () => owning('Meter'), properties: () => [property] }),
  );
  const team = await tenant();
  await team.subscribe('meter');
  await team.succeeded('meter.v1.0.0');
  expect((await team.create(Meter, 'one', {})).spec).toEqual({ limit: LARGEST });
  const installed = await cluster.client.get(CustomResourceDefinition, crd.metadata);
  expect(crdChange(crd.metadata.name, installed, crd).notes).toEqual([]);

  const ending = new AbortController();
  onTestFinished(() => ending.abort());
  const pageFolder = folderOf({ 'page.js': '', 'page.css': '' });
  const address = new URL(await startConsole({ client: cluster.client, port: 0, signal: ending.signal, pageFolder }));
  const url = `${address.origin}/api/operators/${team.namespace}/meter.v1.0.0/apis/${crd.metadata.name}/objects/one?namespace=${team.namespace}`;
  const headers = { authorization: `Bearer ${address.hash.replace('#token=', '')}` };
  const original = parseJson(await (await fetch(url, { headers })).text());
  const body = formatJson({ original, edited: { ...original, spec: { limit: LARGEST - 1n, note: 'new' } } });
  expect(original.spec).toEqual({ limit: LARGEST });
  expect((await fetch(url, { method: 'PUT', headers, body })).status).toBe(200);
  expect((await team.get(Meter, 'one')).spec).toEqual({ limit: LARGEST - 1n, note: 'new' });
});
