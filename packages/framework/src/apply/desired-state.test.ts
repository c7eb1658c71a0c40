import { expect, test } from 'vitest';
import { ConfigMap, Secret } from '../core/api/kinds.ts';
import { desiredOf, fingerprintOf } from './desired-state.ts';

test.each([
  ["a ConfigMap's value", ConfigMap, { a: '2' }, {}, true, true],
  ["a Secret's value", Secret, { a: '2' }, {}, false, true],
  ["a Secret's key", Secret, { b: '1' }, {}, true, true],
  ['a field that is handed over', ConfigMap, { a: '2' }, { handOver: ['data.a'] }, false, false],
])('whether %s changes the stored hash, and the one in memory', (...[, kind, data, options, stored, inMemory]) => {
  const [before, after] = [{ a: '1' }, data].map((one) =>
    desiredOf(kind, { metadata: { name: 'a' }, data: one }, options),
  );
  expect([before.hash !== after.hash, fingerprintOf(before) !== fingerprintOf(after)]).toEqual([stored, inMemory]);
});
