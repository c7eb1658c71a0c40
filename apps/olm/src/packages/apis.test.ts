import { expect, test } from 'vitest';
import { apiInVersion, exampleOf, visibleApis } from './apis.ts';

const described = (version, more) => ({ name: 'gates.example.com', kind: 'Gate', version, ...more });
const example = (version) => ({ apiVersion: `example.com/${version}`, kind: 'Gate', spec: { version } });
const owned = [
  described('v1', { specDescriptors: [{ path: 'old' }], actionDescriptors: [{ path: 'lock' }] }),
  described('v2', { specDescriptors: [{ path: 'new' }] }),
];
const csv = {
  metadata: { annotations: { 'alm-examples': JSON.stringify([example('v1'), example('v2')]) } },
  spec: { customresourcedefinitions: { owned } },
};

test("a version has its own descriptors, and another's where it has none", () => {
  expect(visibleApis(csv).map((api) => apiInVersion(csv, api, 'v2'))).toMatchObject([
    { version: 'v2', specDescriptors: [{ path: 'new' }], actionDescriptors: [{ path: 'lock' }] },
  ]);
});

test('the example is that of the first version that has one', () => {
  const versions = ['example.com/v3', 'example.com/v2', 'example.com/v1'];
  expect(exampleOf(csv, 'Gate', versions)).toEqual(example('v2'));
  expect(exampleOf(csv, 'Door', versions)).toMatchObject({ apiVersion: versions[0], spec: {} });
});
