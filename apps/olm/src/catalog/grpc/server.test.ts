// grpcurl is an independent client, which learns the API by reflection alone.
import { program, run } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { catalogOf, csvOf, inline, needs, packageOf, provides, requires } from '../../testing/samples.fixture.ts';
import { objectsOf } from '../content/render.ts';
import { readRegistry } from '../sources/read-registry.ts';
import { serveCatalog } from './server.ts';

let grpcurl;
beforeAll(async () => {
  grpcurl = await program('grpcurl');
});

const described = { type: 'olm.csv.metadata', value: { displayName: 'Alpha' } };
const alpha = packageOf('alpha', ['1.0.0', '1.1.0', '2.0.0'], () => ({
  properties: [provides('X'), requires('Y'), needs('beta', '>1.0.0'), described],
}));
Object.assign(alpha[1].entries[2], { replaces: 'alpha.v1.0.0', skips: ['alpha.v1.1.0'], skipRange: '<2.0.0' });
const big = csvOf('beta', '1.0.0', { description: 'x'.repeat(3_000_000) });
const documents = [
  ...alpha,
  {
    schema: 'olm.deprecations',
    package: 'alpha',
    entries: [{ reference: { schema: 'olm.package' }, message: 'Gone soon' }],
  },
  ...packageOf('beta', ['1.0.0'], () => ({ image: '', properties: [inline(big)] })),
  { schema: 'notes', package: 'alpha', text: 'hello' },
];

async function served() {
  const server = await serveCatalog(await catalogOf(documents), '127.0.0.1', 0);
  onTestFinished(() => server[Symbol.dispose]());
  const address = `127.0.0.1:${server.port}`;
  const unary = (...args) => run([grpcurl, '-plaintext', '-max-msg-sz', '10000000', ...args]);
  const call = async (method, request = {}) =>
    JSON.parse(`[${(await unary('-d', JSON.stringify(request), address, method)).replaceAll('}\n{', '},{')}]`);
  return { server, address, unary, call };
}

const X = provides('X').value;
const inStable = { pkgName: 'alpha', channelName: 'stable' };
const entry = (version, replaces) => ({
  bundleName: `alpha.v${version}`,
  ...(replaces && { replaces: `alpha.v${replaces}` }),
});
const head = { csvName: 'alpha.v2.0.0' };

test.each([
  ['ListPackages', {}, [{ name: 'alpha' }, { name: 'beta' }]],
  [
    'GetPackage',
    { name: 'alpha' },
    [{ defaultChannelName: 'stable', channels: [{ name: 'stable', ...head }], deprecation: { message: 'Gone soon' } }],
  ],
  [
    'GetBundle',
    { ...inStable, csvName: 'alpha.v1.1.0' },
    [{ version: '1.1.0', providedApis: [X], csvJson: expect.stringContaining('"Alpha"') }],
  ],
  ['GetBundleForChannel', inStable, [head]],
  ['GetChannelEntriesThatReplace', { csvName: 'alpha.v1.0.0' }, [entry('2.0.0', '1.0.0'), entry('1.1.0', '1.0.0')]],
  ['GetBundleThatReplaces', { ...inStable, csvName: 'alpha.v1.1.0' }, [head]],
  [
    'GetChannelEntriesThatProvide',
    X,
    [entry('2.0.0', '1.0.0'), entry('2.0.0', '1.1.0'), entry('1.0.0'), entry('1.1.0', '1.0.0')],
  ],
  [
    'GetLatestChannelEntriesThatProvide',
    { ...X, plural: 'ignored' },
    [entry('2.0.0', '1.0.0'), entry('2.0.0', '1.1.0')],
  ],
  ['GetDefaultBundleThatProvides', X, [head]],
])('%s', async (method, request, replies) => {
  expect(await (await served()).call(`api.Registry/${method}`, request)).toMatchObject(replies);
});

test('a list has edges, and manifests only where there is no image; one bundle has no edges', async () => {
  const { call } = await served();
  const listed = await call('api.Registry/ListBundles');
  expect(listed[0]).toMatchObject({ replaces: 'alpha.v1.0.0', skips: ['alpha.v1.1.0'], skipRange: '<2.0.0' });
  expect(listed[0].dependencies[1]).toEqual({
    type: 'olm.package',
    value: '{"packageName":"beta","version":">1.0.0"}',
  });
  expect(listed[0].properties.map(({ type }) => type)).not.toContain('olm.csv.metadata');
  expect(listed.map(({ object }) => object?.length)).toEqual([undefined, undefined, undefined, 1]);
  expect((await call('api.Registry/GetBundleForChannel', inStable))[0]).not.toHaveProperty('replaces');
});

test('health, reflection, custom schemas, and errors for what is not there', async () => {
  const { address, unary, call } = await served();
  expect(await call('grpc.health.v1.Health/Check')).toEqual([{ status: 'SERVING' }]);
  await expect(call('grpc.health.v1.Health/Check', { service: 'absent' })).rejects.toThrow('NotFound');
  expect(await unary(address, 'describe')).toContain('returns ( stream .google.protobuf.Struct )');
  expect(await unary(address, 'list')).toContain('api.Registry');
  expect(await unary(address, 'describe', 'api.Bundle')).toMatch(
    /repeated string object = 5;[^]*repeated string skips = 14;/,
  );
  const notes = await call('api.ExperimentalRegistry/ExperimentalListPackageCustomSchemas', {
    schema: 'notes',
    packageName: 'alpha',
  });
  expect(notes).toEqual([documents.at(-1)]);
  await expect(call('api.Registry/GetPackage', { name: 'absent' })).rejects.toThrow('package "absent" not found');
  await expect(call('api.Registry/GetChannelEntriesThatReplace', { csvName: 'x' })).rejects.toThrow('NotFound');
  await expect(call('api.Registry/GetPackage', { name: 'x'.repeat(70_000) })).rejects.toThrow('ResourceExhausted');
});

test('our client reads back what was served, and notices the server going', async () => {
  const { server, address } = await served();
  const reading = await readRegistry(address, 'server');
  using catalog = reading.catalog;
  using connection = reading.connection;
  const original = await catalogOf(documents);
  const graphOf = ({ packages }) =>
    [...packages.values()].map(({ deprecation, channels, bundles }) => [
      deprecation,
      JSON.stringify(channels.get('stable').installable),
      new Map([...bundles].map(([name, { image, propertiesJson }]) => [name, [image, propertiesJson]])),
    ]);
  expect([graphOf(catalog), catalog.problems]).toEqual([graphOf(original), []]);
  expect([...objectsOf(catalog)].at(-1).properties.at(-1)).toEqual(inline(big));

  const lost = new Promise((resolve) => connection.onLost(resolve));
  server[Symbol.dispose]();
  await lost;
  await expect(readRegistry(address, 'server')).rejects.toThrow('no gRPC server answers there');
});
