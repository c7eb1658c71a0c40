import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonPatch } from './json-patch.ts';

function applied(document, steps) {
  const root = { '': structuredClone(document) };
  for (const { op, path, value } of steps) {
    const keys = path.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const last = keys.pop();
    const parent = keys.reduce((object, key) => object[key], root);
    expect(Object.hasOwn(parent, last)).toBe(op !== 'add');
    if (op === 'remove' && Array.isArray(parent)) parent.splice(Number(last), 1);
    else if (op === 'remove') Reflect.deleteProperty(parent, last);
    else parent[Array.isArray(parent) && last === '-' ? parent.length : last] = value;
  }
  return root[''];
}

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, '', 'a', false),
    fc.array(tie('json'), { maxLength: 4 }),
    fc.dictionary(fc.constantFrom('a', '', 'a/b', '~1', '-', 'toString'), tie('json'), { noNullPrototype: true }),
  ),
}));

test('the patch turns any document into any other', async () => {
  await fc.assert(
    fc.property(json, json, (from, to) => void expect(applied(from, jsonPatch(from, to))).toEqual(to)),
    { seed: 1, numRuns: 1000 },
  );
});

test('it names only what differs, and takes undefined for absent', () => {
  expect(jsonPatch({ a: [1, { b: 2 }], c: 3 }, { a: [1, { b: 4 }], c: undefined, d: undefined })).toEqual([
    { op: 'replace', path: '/a/1/b', value: 4 },
    { op: 'remove', path: '/c' },
  ]);
});
