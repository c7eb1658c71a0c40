import { expect, it } from 'vitest';
import { newestOf, upgradeRefusal } from './versions.ts';

it.each([
  [['2.19.1'], '3.5.0', undefined],
  [['2.9.0'], '2.11.0', undefined],
  [['2.19.1', '3.5.0'], '3.6.0', undefined],
  [['3.1.0', '3.5.0'], '3', undefined],
  [['2.19.1'], '3', undefined],
  [['2.11.0'], '3', 'upgrade to 2.19 first'],
  [['3.5.0'], '2', 'cannot go back'],
  [[], '1.3.0', undefined],
  [['2.19.1'], '2.19.0', 'cannot go back'],
  [['2.19.1', '3.5.0'], '2.19.1', 'a node has run 3.5.0'],
  [['1.3.16'], '3.5.0', 'upgrade to 2.x first'],
  [['2.11.0'], '3.5.0', 'upgrade to 2.19 first'],
])('from nodes on %j to %s: %s', (seen, target, words) => {
  const refusal = upgradeRefusal(target, { seen, templates: seen.slice(-1), initialized: true });
  expect(refusal).toEqual(words && expect.stringContaining(words));
});

it('lets a version that no node has run be taken back', () => {
  expect(upgradeRefusal('2.19.1', { seen: ['2.19.1'], templates: ['3.55.0'], initialized: true })).toBeUndefined();
});

it('waits for the cluster to be initialized', () => {
  expect(upgradeRefusal('3.5.0', { seen: ['2.19.1'], templates: ['2.19.1'], initialized: false })).toContain(
    'not initialized',
  );
});

it.each([
  [['3.5.0', '3', '3.1.0'], '3.5.0'],
  [['3.5.0', '3'], '3.5.0'],
  [['3', '2.19.1'], '3'],
])('the newest of %j is %s', (versions, newest) => {
  expect(newestOf(versions)).toBe(newest);
});
