import { expect, test } from 'vitest';
import { ownsFinalizer } from './selector-exits.ts';

const controller = {
  fieldManager: 'op/selector-00000001',
  filter: { selector: { matchLabels: { shard: 'a' } } },
  finalizer: 'example.com/f',
};
const fieldsV1 = { 'f:metadata': { 'f:finalizers': { 'v:"example.com/f"': {} } } };

test.each([
  ['op/selector-00000001', { shard: 'b' }, true],
  ['op/selector-00000002', {}, false],
  ['velero', {}, true],
  ['velero', { shard: 'b' }, false],
])('a finalizer added by %s, on an object labelled %j, is ours: %s', (manager, labels, expected) => {
  const live = { object: { metadata: { labels } }, managedFields: [{ manager, fieldsV1 }] };
  expect(ownsFinalizer(controller, live)).toBe(expected);
});
