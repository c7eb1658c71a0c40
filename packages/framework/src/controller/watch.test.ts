import { expect, test } from 'vitest';
import { generationChanged } from './watch.ts';

test.each([
  ['the spec', { metadata: { generation: 1 } }, { metadata: { generation: 2 } }, true],
  ['the status', { metadata: { generation: 1 } }, { metadata: { generation: 1 }, status: {} }, false],
  ["a ConfigMap's data", { metadata: {}, data: { a: '1' } }, { metadata: {}, data: { a: '2' } }, true],
  ["a ConfigMap's labels", { metadata: {}, data: {} }, { metadata: { labels: { a: '1' } }, data: {} }, false],
  ['an object of which only metadata is cached', { metadata: {} }, { metadata: {} }, true],
])('generationChanged, for a change to %s', (_, previous, current, expected) => {
  expect(generationChanged(previous, current)).toBe(expected);
});
