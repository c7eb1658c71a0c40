import { spawnSync } from 'node:child_process';
import { globSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatJson, parseJson } from '@ballast/framework';
import { formatDocuments, parseDocuments } from '@ballast/framework/yaml';
import { corpusPath, describeUnless, program, whyNoCorpus } from '@ballast/testkit';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { edgeCaseText, numberLike } from './edge-values.fixture.ts';

const REFUSED = Symbol('refused');
const HEAD = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: { name: NAME }\n';

/** The field `value` of each YAML text, as kubectl reads it. */
async function kubectlReads(texts) {
  const folder = mkdtempSync(join(tmpdir(), 'yaml-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  texts.forEach((text, index) =>
    writeFileSync(join(folder, `${index}.yaml`), HEAD.replace('NAME', `n${index}`) + text),
  );
  // It goes on past a file that it refuses.
  const { stdout } = spawnSync(await program('kubectl'), ['label', '--local', '-f', folder, 'a=b', '-o', 'json'], {
    env: { KUBECONFIG: join(folder, 'none') },
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  const objects = parseJson(`[${stdout.replaceAll('\n}\n{', '\n},{')}]`);
  const values = new Map(objects.map(({ metadata, value }) => [metadata.name, value]));
  return texts.map((_, index) => (values.has(`n${index}`) ? values.get(`n${index}`) : REFUSED));
}

function weRead(text) {
  try {
    return parseDocuments(HEAD + text, 'sample')[0].value;
  } catch {
    return REFUSED;
  }
}

const shown = (value) => (value === REFUSED ? value : parseJson(formatJson(value ?? null)));

async function expectSameReading(texts) {
  const theirs = await kubectlReads(texts);
  expect(texts.map((text) => [text, shown(weRead(text))])).toEqual(texts.map((text, at) => [text, shown(theirs[at])]));
  return theirs;
}

test('loose YAML reads as kubectl reads it', async () => {
  const theirs = await expectSameReading([
    `value:\n  single: 'first line\n  second line'\n  double: "abc\n"\n`,
    'value:\n  list: [a,\n  b\n  ]\n  map: {\n  a: 1,\nb: 2\n}\n',
    'value: "x"# c\n',
    'value: [a]# c\n',
    'value: |-# c\n  a\n',
    `value: ["it\\'s", "\\\\'", '\\', "\\'"]\n`,
    'value:\n  list: [one\n  item, and\nanother]\n',
    'value: !!binary aGVsbG8gw6k=\n',
    'value: !!binary |\n  aGVs\n  bG8=\n',
    'value: [!!timestamp 2030-01-02, !!timestamp "2030-1-2 3:04:05.10", !!timestamp 2030-01-02T03:04:05+02:00]\n',
    'value: [!!str 1, !!int "0x10", !!float 1, !!bool "yes", !!null "", !!str , ! 12]\n',
    'value: [!Ref 12, !Sub { a: 1 }, !!set { a }, !!omap [a: 1], !!python/name:x ""]\n',
    'value: [9007199254740993, -9223372036854775808, 0x7FFFFFFFFFFFFFFF, 18446744073709551615, 1e21]\n',
    'value: { 9007199254740993: a, 0x10: b, on: c, 1.5: d, __proto__: e }\n',
    'a: &a { p: 1, q: 1 }\nb: &b { p: 2, r: 2 }\nvalue: { q: 0, <<: [*a, *b], r: 3 }\n',
    'a: &a { p: 1 }\nvalue:\n  <<: *a\n  <<: { p: 2 }\n  "<<": <<\n',
    'value: "a\u0085  b \\e \\x41 \\_"\n',
    'value:\t[a,\tb]\t# c\n',
    'value: |+\n  a\n\n  \tb\n\n',
    'value: >\n  a\n  b\n\n   c\n  d',
    'value: |\r\n  a\r\n  b\r\n',
    'value: [http://a/b, a:b, {a:b}, {"a":b}]\n',
  ]);
  expect(theirs).not.toContain(REFUSED);
});

test('what is broken, or cannot be JSON, is refused, as kubectl refuses it', async () => {
  const theirs = await expectSameReading(
    ['.inf', '-.INF', '.nan', '!!int x', '!!binary "*"', '!!timestamp x', '{ <<: 1 }', '*none', '["a"\n"b"]'].map(
      (text) => `value: ${text}\n`,
    ),
  );
  expect(new Set(theirs)).toEqual(new Set([REFUSED]));
});

test('any plain scalar reads as kubectl reads it', async () => {
  const scalars = (await fc.sample(numberLike, { seed: 1, numRuns: 2000 })).filter((text) => !/^-$|:$/.test(text));
  await expectSameReading([...new Set(scalars)].map((text) => `value: ${text}\n`));
});

test('kubectl and we read back what we write', async () => {
  const scalar = fc.oneof(
    { arbitrary: edgeCaseText, weight: 6 },
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  );
  const samples = await fc.sample(fc.tuple(edgeCaseText, scalar, numberLike), { seed: 2, numRuns: 1500 });
  const values = samples.map(([key, value, item]) => shown({ [key]: value, list: [item, value] }));
  const texts = values.map((value) => formatDocuments([{ value }]));
  expect(await expectSameReading(texts)).toEqual(values);
});

describeUnless(whyNoCorpus(), 'published files', () => {
  test('each YAML document reads as kubectl reads it', async () => {
    const documents = globSync(corpusPath('**/*.{yaml,yml}'))
      .flatMap((path) => readFileSync(path, 'utf8').split(/^---.*\n/m))
      .map((text) => `value:\n${text.replace(/^\uFEFF/, '').replace(/(^|\n)(?=.)/g, '$1 ')}\n`);
    const theirs = await expectSameReading(documents);
    expect(theirs.filter((value) => value !== REFUSED).length).toBeGreaterThan(100);
  });
});
