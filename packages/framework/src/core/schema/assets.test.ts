import { expect, test } from 'vitest';
import { ConfigMap } from '../api/kinds.ts';
import { defineAsset } from './assets.ts';

const HEAD = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: one }\n';
const asset = (data) => defineAsset(ConfigMap, `${HEAD}data: ${data}\n`);

test.each(['true', '007', '', 'a: b\nkind: Secret\n---', '"} # \'', '*alias', '${B}', '$&', '\uE000B\uE001'])(
  'the value %j stays that text',
  (A) => {
    const { data } = asset('{ plain: ${A}, quoted: "${A}", inside: x${A}y }')({ A, B: 'wrong' });
    expect(data).toEqual({ plain: A, quoted: A, inside: `x${A}y` });
  },
);

test('a number stays one where it is the whole value', () => {
  expect(asset('[${PORT}, ":${PORT}"]')({ PORT: 80 }).data).toEqual([80, ':80']);
});

test("a script keeps its own variables, and a comment's name needs no value", () => {
  expect(asset('\n  run: |\n    echo $${HOME:-/} $(POD) $1 ${A}\n# ${B}')({ A: 'a' }).data.run).toBe(
    'echo ${HOME:-/} $(POD) $1 a\n',
  );
});

test('a byte order mark, CRLF and empty documents change nothing', () => {
  const text = `\uFEFF---\n${HEAD}data:\n  a: \${A}\n---\n`.replaceAll('\n', '\r\n');
  expect(defineAsset(ConfigMap, text)({ A: 'a' }).data).toEqual({ a: 'a' });
});

test('each draft is a new object', () => {
  const make = asset('{ a: b }');
  make({}).data.a = 'changed';
  expect(make({}).data.a).toBe('b');
});

test.each([
  ['a missing name', () => asset('{ a: ${A} }')({}), 'needs text or a number for ${A}'],
  ['an inherited name', () => asset('{ a: ${constructor} }')({}), 'for ${constructor}'],
  ['an object as a value', () => asset('${A}')({ A: { b: 'c' } }), 'for ${A}'],
  ['a placeholder in a key', () => asset('{ ${A}: b }')({ A: 'a' }), 'the key ${A} has a placeholder'],
  ['a misspelt placeholder', () => asset('${A B}'), 'write $${A B}'],
  ['another kind', () => defineAsset(ConfigMap, HEAD.replace('ConfigMap', 'Secret')), 'kind ConfigMap'],
  ['two objects', () => defineAsset(ConfigMap, `${HEAD}---\n${HEAD}`), 'must be one object'],
  ['broken YAML', () => asset('a: b: c'), 'The ConfigMap asset, line 4'],
])('%s is an error', (_, act, message) => {
  expect(act).toThrow(message);
});
