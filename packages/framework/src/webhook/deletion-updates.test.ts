import { expect, test } from 'vitest';
import { onlyUnblocksDeletion } from './deletion-updates.ts';

const held = { finalizers: ['a', 'b'], ownerReferences: [{ uid: '1' }] };
const deleting = { deletionTimestamp: '2030-01-01T00:00:00Z' };

test.each([
  ['removes a finalizer', {}, { finalizers: ['a'] }, 1, true],
  ['removes an owner', {}, { ownerReferences: [] }, 1, true],
  ['changes nothing', {}, {}, 1, false],
  ['replaces two finalizers with another', {}, { finalizers: ['c'] }, 1, false],
  ['removes a finalizer and edits the spec', deleting, { finalizers: [] }, 2, false],
  ['removes a finalizer and edits a label', {}, { finalizers: [], labels: { a: '1' } }, 1, false],
  ['does that during a deletion', deleting, { finalizers: [], labels: { a: '1' } }, 1, true],
])('whether an update that %s skips the handler', (...[, before, change, size, expected]) => {
  const previous = { metadata: { ...held, ...before }, spec: { size: 1 } };
  const current = { metadata: { ...previous.metadata, ...change }, spec: { size } };
  expect(onlyUnblocksDeletion(previous, current)).toBe(expected);
});
