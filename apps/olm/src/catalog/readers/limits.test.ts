// Each case runs `olm` in a process with a small heap. Without the limits, it would die there.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { formatDocuments } from '@ballast/framework/yaml';
import { formatBundle } from '@ballast/olm-api';
import { expect, test } from 'vitest';
import { csvOf, folderOf, inline, packageOf } from '../../testing/samples.fixture.ts';
import { HEAP_CAP, OVERSIZED, textOf, times } from './oversized.fixture.ts';

function validate(files) {
  const root = folderOf(files);
  const args = [...HEAP_CAP, join(import.meta.dirname, '../../main.ts'), 'catalog', 'validate', root];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect(status, stderr).toBe(1);
  return (stdout + stderr).replaceAll(`${root}/`, '');
}

const jsonLines = (objects) => objects.map((one) => `${JSON.stringify(one)}\n`).join('');
const kettle = packageOf('kettle', ['1.0.0']);
const wide = `[${'{},'.repeat(900_000)}{}]`;
const bundle = (csv = csvOf('w', '1.0.0'), channel = 'stable') =>
  Object.fromEntries(formatBundle({ csv, others: [] }, { packageName: 'w', channel }));
const under = (folder, files) => Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]);

test.each(['.json', '.yaml'])(
  'each oversized %s is refused by its name and the limit, and costs only itself',
  { timeout: 180_000 },
  (type) => {
    const names = Object.keys(OVERSIZED).filter((name) => name.endsWith(type));
    const output = validate({
      ...Object.fromEntries(names.map((name) => [name, textOf(name)])),
      'kettle.yaml': kettle,
    });
    for (const name of names) expect(output).toMatch(new RegExp(`^error: ${name}: .*${OVERSIZED[name][1]}`, 'm'));
    expect(output).toContain(`1 package, 1 bundle: ${names.length} errors`);
  },
);

const inlined = (...texts) => {
  const properties = texts.map((text) => ({ type: 'olm.bundle.object', value: { data: btoa(text) } }));
  return {
    'a.json': jsonLines(
      packageOf('w', ['1.0.0'], () => ({ properties: [inline(csvOf('w', '1.0.0')), ...properties] })),
    ),
  };
};
const configMap = (data) => ({ 'a.yaml': [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'm' }, data }] });
const filler = (index) => `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"m${index}"},"v":${wide}}`;

test.each([
  [
    'a list in which every item is faulty',
    () => ({ 'a.json': `{"schema":"olm.channel","package":"w","name":"a","entries":${wide}}` }),
    /a.json: olm.channel a: entries\[0\].name: expected string/,
  ],
  [
    'a wide description',
    () => ({
      'a.json': jsonLines(
        packageOf('w', ['1.0.0'], () => ({
          properties: [{ type: 'olm.csv.metadata', value: { installModes: JSON.parse(wide) } }],
        })),
      ),
    }),
    /a.json: .*olm.csv.metadata: .*the limit of 100000 values/,
  ],
  ['a wide inline object', () => inlined(textOf('wide.json')), /w.v1.0.0, object 2: .*the limit of 1000000 values/],
  ['aliases in an inline object', () => inlined(textOf('alias-text.yaml')), /object 2: .*the limit of 32 MiB/],
  ['inline objects that add up', () => inlined(...times(10, filler)), /object 3: with what was read before/],
  [
    "a bundle's files that add up",
    () => ({ ...bundle(), ...Object.fromEntries(times(10, (index) => [`manifests/${index}.json`, filler(index)])) }),
    /manifests\/1.json: with what was read before/,
  ],
  [
    'JSON in an annotation',
    () => bundle({ ...csvOf('w', '1.0.0'), metadata: { name: 'w.v1.0.0', annotations: { 'olm.properties': wide } } }),
    /olm.properties .*the limit of 100000 values/,
  ],
  [
    'very many channels in an annotation',
    () => {
      const files = bundle(undefined, 'LIST');
      const path = 'metadata/annotations.yaml';
      return { ...files, [path]: files[path].replace('LIST', 'a,'.repeat(10_000_000)) };
    },
    /the limit of 1000 channels/,
  ],
  [
    'aliases in a ConfigMap',
    () => configMap({ packages: textOf('alias-text.yaml'), clusterServiceVersions: '' }),
    /a.yaml, key packages: .*the limit of 64 MiB/,
  ],
  [
    'channels that each reach a long chain',
    () =>
      configMap({
        packages: formatDocuments([
          { packageName: 'w', channels: times(1000, (n) => ({ name: `c${n}`, currentCSV: 'v0' })) },
        ]),
        clusterServiceVersions: formatDocuments(
          times(3000, (n) => ({ metadata: { name: `v${n}` }, spec: { version: `1.0.${n}`, replaces: `v${n + 1}` } })),
        ),
      }),
    /a.yaml: .*the limit of \d+ MiB of memory/,
  ],
  [
    'patches that each skip all the others',
    () => ({
      'ci.yaml': 'updateGraph: semver-skippatch',
      ...Object.fromEntries(times(1500, (n) => under(n, bundle(csvOf('w', `1.0.${n}`)))).flat()),
    }),
    /the limit of 1000000 skips/,
  ],
  [
    'long names that add up',
    () => ({
      'a.yaml': times(
        40,
        (n) =>
          `schema: olm.channel\npackage: w\nname: c${n}\nx: &x ${'x'.repeat(10_000)}\nentries: [${'{name: *x},'.repeat(1000)}]\n`,
      ).join('---\n'),
    }),
    /a.yaml: .*the limit of \d+ MiB of memory/,
  ],
  [
    'loose objects that add up',
    () => Object.fromEntries(times(10, (index) => [`${index}.json`, filler(index)])),
    /\d.json: .*the limit of \d+ MiB of memory/,
  ],
  [
    'channels that each show a large head',
    () => {
      const described = { type: 'olm.csv.metadata', value: { description: 'x'.repeat(2 ** 20) } };
      const [definition, channel, head] = packageOf('w', ['1.0.0'], () => ({ properties: [described] }));
      return { 'a.json': jsonLines([definition, head, ...times(100, (n) => ({ ...channel, name: `c${n}` }))]) };
    },
    /a.json: The description of the channels' heads of package w .*the limit of 64 MiB/,
  ],
  [
    'a pattern that never ends matching',
    () => ({ '.indexignore': `${'**/a/'.repeat(20)}b`, [`${'a/'.repeat(60)}c`]: '' }),
    /.indexignore, line 1: it has \*\* more than the limit/,
  ],
  ['very many documents', () => ({ 'a.json': '{}\n'.repeat(1_100_000) }), /a.json: .*the limit of 1000000 documents/],
  [
    'very many broken rules',
    () => ({ 'a.json': jsonLines([{ ...kettle[1], entries: times(20_000, (n) => ({ name: `v${n}` })) }]) }),
    /over 10000 problems, the first in a.json/,
  ],
])('%s is refused', (_, files, refusal) => {
  expect(validate(files())).toMatch(refusal);
});
