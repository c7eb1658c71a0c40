import { expect, test } from 'vitest';
import { cacheOf, csv } from '../testing/objects.fixture.ts';
import { exclusiveEntries } from './shares.ts';

const [ours, twin] = [csv('app.v1.0.0'), csv('app.v1.0.0', { namespace: 'elsewhere' })];
const share = (...rules) => ({ rules, subjects: [] });

test.each([
  ['it is the only install', {}, [], ['a', 'b']],
  ['another needs one rule', { 'elsewhere/app': share('b') }, [twin], ['a']],
  ['another has left no record', {}, [twin], []],
])('the rules that an uninstall removes when %s', (_, others, installed, expected) => {
  const shares = { 'own/app': share('a', 'b'), ...others };
  expect(exclusiveEntries(shares, { metadata: {} }, ours, cacheOf(ours, ...installed)).rules).toEqual(expected);
});
