import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { formatDocuments } from '@ballast/framework/yaml';
import { bundleAnnotations } from '@ballast/olm-api';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openCatalog } from '../../cli/location.ts';
import { crdOf, csvOf, folderOf, packageOf } from '../../testing/samples.fixture.ts';
import { inlineObjectsOf } from '../content/bundle-content.ts';
import { describeProblem } from '../content/model.ts';
import { objectsOf } from '../content/render.ts';
import { validate } from '../content/validate.ts';

async function read(files, prepare = () => {}) {
  const root = folderOf(files);
  prepare(root);
  const catalog = await openCatalog(root);
  onTestFinished(() => catalog[Symbol.dispose]());
  const problems = validate(catalog).map((problem) => describeProblem(problem).replaceAll(`${root}/`, ''));
  const entries = (channel = 'stable') => catalog.packages.get('w').channels.get(channel).entries;
  return { catalog, problems, entries, names: [...catalog.packages.keys()] };
}

const v = (version) => `w.v${version}`;

function bundle(version, { spec, channel = 'stable', annotations, files = {} } = {}) {
  const all = {
    'manifests/csv.yaml': [csvOf('w', version, spec)],
    'metadata/annotations.yaml': [
      { annotations: { ...bundleAnnotations({ packageName: 'w', channel }), ...annotations } },
    ],
    ...files,
  };
  return Object.fromEntries(Object.entries(all).map(([path, content]) => [`w/${version}/${path}`, content]));
}

describe('a file-based catalog', () => {
  const documents = packageOf('w', ['1.0.0', '2.0.0']);
  const yaml = formatDocuments(documents);

  test.each([
    ['JSON lines', documents.map((one) => JSON.stringify(one)).join('\n')],
    ['JSON with a mark', `\uFEFF${documents.map((one) => JSON.stringify(one, undefined, 4)).join('\r\n')}`],
    ['YAML with a mark, CRLF and empty documents', `\uFEFF---\n---\n${yaml}---\n# end\n`.replaceAll('\n', '\r\n')],
    ['UTF-16', Buffer.from(`\uFEFF${yaml}`, 'utf16le')],
  ])('reads the same as %s, whatever the file is called', async (_, content) => {
    const { catalog, problems } = await read({ 'deep/down/index': content });
    expect([problems, [...objectsOf(catalog)]]).toEqual([[], JSON.parse(JSON.stringify(documents))]);
  });

  test('follows .indexignore by the rules of git', async () => {
    const { names, problems } = await read({
      '.indexignore': '\uFEFF# notes\r\n*.md\r\n/top.yaml\r\nobjects/\r\nold-*\r\n',
      'README.md': '# Catalog: [',
      'top.yaml': packageOf('top', ['1.0.0']),
      'a/top.yaml': packageOf('a', ['1.0.0']),
      'a/objects/csv.yaml': [csvOf('a', '1.0.0')],
      'b/.indexignore': '!old-kept.yaml',
      'b/old-kept.yaml': packageOf('kept', ['1.0.0']),
      'b/old-gone.yaml': packageOf('gone', ['1.0.0']),
      '.git/config': '[core]',
    });
    expect([names, problems]).toEqual([['a', 'kept'], []]);
  });

  test('reports each stray or broken file, and reads the rest', async () => {
    const { names, problems } = await read({ 'README.md': 'Hello', 'bad.yaml': 'a: [', 'w.yaml': documents });
    expect(names).toEqual(['w']);
    expect(problems).toEqual([
      expect.stringMatching(/^bad.yaml, line/),
      expect.stringMatching(/^README.md: .*\.indexignore/),
    ]);
  });

  test('refuses an alias bomb, deep nesting and deep folders, and survives a loop of links', async () => {
    const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(9)}]`);
    const files = {
      'bomb.yaml': ['schema: x', 'l0: &l0 [x]', ...levels].join('\n'),
      'deep.yaml': `a: ${'['.repeat(5000)}`,
      [`${'d/'.repeat(70)}x.yaml`]: '',
      'w/index.yaml': documents,
    };
    const { names, problems } = await read(files, (root) => symlinkSync(root, join(root, 'w/loop')));
    expect(names).toEqual(['w']);
    expect(problems.join('\n')).toMatch(/bomb.yaml: it expands to more.*\ndeep.yaml.*\n.*deeper than 64 levels$/);
  });
});

describe('bundle folders', () => {
  const three = (spec) => ({ ...bundle('1.0.0'), ...bundle('1.10.0'), ...bundle('1.10.1', { spec }) });

  test.each([
    [undefined, { replaces: v('1.10.0') }],
    ['reviewers: []', { replaces: v('1.10.0') }],
    ['updateGraph: semver-mode', { replaces: v('1.10.0') }],
    ['updateGraph: semver-skippatch', { replaces: v('1.0.0'), skips: [v('1.10.0')] }],
    ['updateGraph: replaces-mode', { replaces: 'stated' }],
  ])('with the ci.yaml %j, the newest has the edges %j', async (ci, edges) => {
    const { entries } = await read({ ...three({ replaces: 'stated' }), ...(ci && { 'w/ci.yaml': ci }) });
    expect(entries().at(-1)).toEqual({ name: v('1.10.1'), ...edges });
  });

  test('an unknown updateGraph is not guessed at', async () => {
    const { names, problems } = await read({ ...three(), 'w/ci.yaml': 'updateGraph: semvar' });
    expect([names, problems]).toEqual([[], [expect.stringContaining('w/ci.yaml: updateGraph is "semvar". Write')]]);
  });

  test('the newest decides the default channel, and a chain may pass through another channel', async () => {
    const { catalog, entries, problems } = await read({
      'w/ci.yaml': 'updateGraph: replaces-mode',
      'w/Makefile': 'all: [',
      ...bundle('1.0.0', { channel: 'fast' }),
      ...bundle('2.0.0', { spec: { replaces: v('1.0.0') } }),
      ...bundle('3.0.0', { channel: 'fast', spec: { replaces: v('2.0.0') } }),
    });
    expect([catalog.packages.get('w').defaultChannel, entries('fast').length, entries().length, problems]).toEqual([
      'fast',
      3,
      2,
      [],
    ]);
  });

  test('properties come from the CSV, the CRDs and metadata files of any name', async () => {
    const crds = {
      owned: [{ name: 'gears.example.com', version: 'v1', kind: 'Gear' }],
      required: [{ name: 'bolts.a.b', version: 'v2', kind: 'Bolt' }],
    };
    const apiservicedefinitions = { required: [{ group: 'metrics.io', version: 'v1', kind: 'Usage' }] };
    const dependencies = [
      { type: 'olm.package', value: { packageName: 'base', version: '>1.0.0' } },
      { type: 'olm.label', value: { label: 'lts' } },
      { type: 'olm.constraint', value: { cel: { rule: 'true' } } },
    ];
    const files = {
      'manifests/crd': [crdOf('Gear')],
      'manifests/.hidden': '[',
      'metadata/a.yml': [{ dependencies }],
      'metadata/b.json': JSON.stringify({ properties: [{ type: 'olm.label', value: { label: 'mine' } }] }),
    };
    const { catalog, problems } = await read(
      bundle('1.0.0', { spec: { customresourcedefinitions: crds, apiservicedefinitions }, files }),
    );
    const found = catalog.packages.get('w').bundles.get(v('1.0.0'));
    expect(problems).toEqual([]);
    expect(found).toMatchObject({
      apis: ['Gear.v1.example.com'],
      labels: ['mine'],
      requirements: [
        { api: 'Bolt.v2.a.b' },
        { api: 'Usage.v1.metrics.io' },
        { range: '>1.0.0' },
        { label: 'lts' },
        { rule: 'true' },
      ],
    });
    expect(found.compatibility().installModes).toEqual(['OwnNamespace', 'SingleNamespace', 'AllNamespaces']);
    expect(inlineObjectsOf(found).others).toEqual([crdOf('Gear')]);
  });

  test.each([
    [{ files: { 'manifests/csv.yaml': 'a: [' } }, 'w/2.0.0/manifests/csv.yaml, line'],
    [{ files: { 'manifests/second.yaml': [csvOf('w', '9.0.0')] } }, 'exactly one ClusterServiceVersion'],
    [{ files: { 'metadata/annotations.yaml': '' } }, 'package.v1 is missing'],
    [{ annotations: { 'operators.operatorframework.io.bundle.channels.v1': '' } }, 'channels.v1 is missing'],
    [{ annotations: { 'operators.operatorframework.io.bundle.channels.v1': 4.1 } }, 'Put its value in quotes'],
    [{ spec: { version: 'two' } }, 'spec.version "two" is not'],
  ])('a broken one costs only itself: %#', async (fault, message) => {
    const { entries, problems } = await read({ ...bundle('1.0.0'), ...bundle('2.0.0', fault) });
    expect([entries(), problems]).toEqual([[{ name: v('1.0.0') }], [expect.stringContaining(message)]]);
  });
});

describe('package manifests', () => {
  const owned = { customresourcedefinitions: { owned: [{ name: 'gears.example.com', version: 'v1', kind: 'Gear' }] } };
  const csvs = [
    csvOf('w', '1.0.0'),
    csvOf('w', '1.1.0'),
    csvOf('w', '2.0.0', { ...owned, replaces: v('1.0.0'), skips: [v('1.1.0')] }),
  ];
  const manifest = { packageName: 'w', channels: [{ name: 'stable', currentCSV: v('2.0.0') }] };
  const data = {
    packages: [manifest],
    clusterServiceVersions: csvs,
    customResourceDefinitions: [crdOf('Gear'), crdOf('Bolt')],
  };
  const texts = Object.fromEntries(Object.entries(data).map(([key, list]) => [key, formatDocuments([list])]));

  test.each([
    [
      'a folder for each version',
      { 'p.yaml': [manifest], 'x/1': [csvs[0]], 'y/1': [csvs[1]], 'z/1': [csvs[2]], 'z/2': [crdOf('Gear')] },
    ],
    ['one flat folder', { 'p.yaml': [manifest], 'all.yaml': [...csvs, crdOf('Gear'), crdOf('Bolt')] }],
    ['a ConfigMap', { 'map.yaml': [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'm' }, data: texts }] }],
  ])('as %s', async (_, files) => {
    const { catalog, problems } = await read(files);
    const { defaultChannel, channels, bundles } = catalog.packages.get('w');
    const unowned = 'x/1' in files ? [] : [expect.stringContaining('no bundle has CustomResourceDefinition bolts')];
    expect([problems, defaultChannel, bundles.size]).toEqual([unowned, 'stable', 3]);
    expect(channels.get('stable').installable.map(({ name }) => name)).toEqual([v('2.0.0'), v('1.0.0')]);
    expect(inlineObjectsOf(bundles.get(v('2.0.0'))).others).toEqual([crdOf('Gear')]);
  });

  test('says what no channel reaches, and which head is missing', async () => {
    const { problems } = await read({ 'p.yaml': [manifest], 'x/csv.yaml': [csvs[0]] });
    expect(problems.join('\n')).toMatch(/its currentCSV w.v2.0.0 is missing[^]*x: w.v1.0.0 is left out/);
  });
});
