import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { formatDocuments } from '@ballast/framework/yaml';
import { formatBundle } from '@ballast/olm-api';
import { expect, test } from 'vitest';
import { openCatalog } from '../../cli/location.ts';
import { crdOf, csvOf, folderOf, needs, packageOf } from '../../testing/samples.fixture.ts';
import { describeProblem } from '../content/model.ts';

const olm = (...args) =>
  spawnSync(process.execPath, [join(import.meta.dirname, '../../main.ts'), ...args], { encoding: 'utf8' });

async function problemsIn(files, prepare = () => {}) {
  const root = folderOf(files);
  prepare(root);
  using catalog = await openCatalog(root);
  return catalog.problems.map(
    (problem) =>
      `${problem.severity} ${problem.packageName ?? '-'} ${describeProblem(problem).replaceAll(`${root}/`, '')}`,
  );
}

const pot = packageOf('pot', ['1.0.0']);
const lines = pot.map((one) => JSON.stringify(one));
const bundle = (spec) => {
  const files = formatBundle({ csv: csvOf('w', '1.0.0', spec), others: [] }, { packageName: 'w', channel: 'stable' });
  return Object.fromEntries([...files].map(([path, content]) => [`w/${path}`, content]));
};
const commented = { 'a.json': packageOf('kettle', ['1.0.0']), 'b.json': `// exported\n${lines.join('\n')}\n` };

test.each([
  ['render', 'stderr'],
  ['validate', 'stdout'],
])('%s fails for a comment that hides a package, and names it', (command, stream) => {
  const result = olm('catalog', command, folderOf(commented));
  expect([result.status, result[stream]]).toEqual([
    1,
    expect.stringMatching(/^error: .*b\.json\. Line 1 is a comment/),
  ]);
});

test('render fails for a file that it leaves out of a file-based catalog', () => {
  expect(olm('catalog', 'render', folderOf({ 'a.json': pot, 'notes.txt': 'Hello' })).status).toBe(1);
});

test('resolve says what could not be read of a dependency', () => {
  const kettle = packageOf('kettle', ['1.0.0'], () => ({ properties: [needs('pot', '1.x')] }));
  const { status, stderr } = olm('resolve', folderOf({ ...commented, 'a.json': kettle }), 'kettle');
  expect([status, stderr]).toEqual([1, expect.stringContaining('b.json. Line 1 is a comment')]);
});

const CASES = [
  ['a comment first', { 'b.json': commented['b.json'] }, /^unreadable pot b.json. Line 1 is a comment/],
  ['a comment, in a file with no extension', { b: commented['b.json'] }, /^unreadable pot b. Line 1 is a comment/],
  ['a # comment', { 'b.json': `# mine\n${lines.join('\n')}` }, /^unreadable pot b.json. Line 1 is a comment/],
  [
    'a comment inside an object',
    { 'b.json': lines.join('\n').replace('"entries"', '// all\n"entries"') },
    /^unreadable pot b.json. Line 2 has a comment/,
  ],
  ['a title', { b: `My catalog\n${lines.join('\n')}` }, /^unreadable - b: it reads as one string/],
  ['a JSON list', { 'b.json': `[${lines.join()}]` }, /^unreadable - b.json: it is a list of objects/],
  [
    'YAML with no separators',
    { 'b.yaml': formatDocuments(pot).replaceAll('---\n', '') },
    /^unreadable pot b.yaml: one document has the key schema twice/,
  ],
  [
    'an object with no schema',
    { 'b.yaml': [...pot, { shema: 'olm.channel', package: 'pot', name: 'fast' }] },
    /^unreadable pot b.yaml: an object has no "schema"/,
  ],
  ['a broken first document', { b: `schema: olm.package\nname: pot\nx: [\n---\n` }, /^unreadable pot b, line/],
  ['a hidden file', { '.b.yaml': pot }, /^warning - .b.yaml: it is left out, since it is hidden/],
];

test.each(CASES)('%s is reported, whatever is beside it', async (_, files, problem) => {
  for (const beside of [{}, bundle(), { 'a.json': commented['a.json'] }])
    expect((await problemsIn({ ...beside, ...files }))[0]).toMatch(problem);
});

test('an error that affects several packages is attributed to none of them', async () => {
  const both = `// all\n${[...pot, ...packageOf('pan', ['1.0.0'])].map((one) => JSON.stringify(one)).join('\n')}`;
  expect(await problemsIn({ 'b.json': both })).toEqual([expect.stringMatching(/^unreadable - /)]);
});

test('a broken document beside a catalog ConfigMap is reported, whatever the file is called', async () => {
  const configMap = { kind: 'ConfigMap', data: { packages: '[]', clusterServiceVersions: '[]' } };
  const problems = await problemsIn({ catalog: `kind: [\n---\n${JSON.stringify(configMap)}\n` });
  expect(problems).toEqual([expect.stringMatching(/^unreadable - catalog, line/)]);
});

test('a package may be called ci', async () => {
  using catalog = await openCatalog(folderOf({ 'ci.yaml': packageOf('ci', ['1.0.0']) }));
  expect([...catalog.packages.keys()]).toEqual(['ci']);
});

test('a dead link is reported, though it has no extension', async () => {
  const problems = await problemsIn(bundle(), (root) => symlinkSync('absent', join(root, 'other')));
  expect(problems).toEqual([expect.stringMatching(/^unreadable - other: ENOENT/)]);
});

const gear = crdOf('Gear');

test.each([
  ['manifests/crd.yaml', [{ ...gear, apiVersion: undefined }], /^unreadable w .*crd.yaml: it lacks one of apiVersion/],
  [
    'manifests/crd.yaml',
    [{ apiVersion: 'v1', kind: 'List', items: [gear] }],
    /^unreadable w .*it is a list of objects/,
  ],
  ['manifests/crd.json', `// mine\n${JSON.stringify(gear)}`, /^unreadable w .*crd.json. Line 1 is a comment/],
  ['manifests/crd.yaml', formatDocuments([gear]).repeat(2), /^unreadable w .*has the key kind twice/],
  ['metadata/dependencies.yaml', [[needs('db', '1.x')]], /^unreadable w .*dependencies.yaml: it has none of the keys/],
  ['metadata/needs.yaml', 'dependancies: []', /^warning w w\/metadata\/needs.yaml: it is left out/],
  ['manifests/values.yaml', 'a: 1', /^warning w w\/manifests\/values.yaml: a document is left out/],
  ['manifests/crds/gear.yaml', [gear], /^warning w w\/manifests\/crds: it is left out/],
  ['catalog/index.yaml', pot, /^warning w w\/catalog: it is left out/],
  ['index.yaml', pot, /^warning w w\/index.yaml: it is left out/],
  ['../gear.yaml', [gear], /^warning - gear.yaml: it is left out/],
])('%s of a bundle is reported: %#', async (path, content, problem) => {
  expect(await problemsIn({ ...bundle(), [`w/${path}`]: content })).toEqual([expect.stringMatching(problem)]);
});

test('images that a CSV lists in the wrong way are reported', async () => {
  expect(await problemsIn(bundle({ relatedImages: [{ name: 'db' }] }))).toEqual([
    expect.stringContaining('spec.relatedImages is left out'),
  ]);
});

test('notes, scripts and tests beside bundles are no loss', async () => {
  const usual = { 'README.md': `Write:\n${lines[0]}`, Makefile: 'all: [', 'w/tests/scorecard/config.yaml': 'a: 1' };
  expect(await problemsIn({ ...bundle(), ...usual, 'w/bundle.Dockerfile': 'FROM scratch' })).toEqual([]);
});
