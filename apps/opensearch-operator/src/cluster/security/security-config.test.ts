import { expect, test } from 'vitest';
import { changedEntries } from './security-config.ts';

const APPLIED = '_meta: { v: 1 }\na: { x: 1 }\nb: { x: 1 }';

test.each([
  ['an unchanged file', APPLIED, undefined],
  ['a file that is taken out', undefined, undefined],
  ['another order and header', 'b: { x: 1 }\na: { x: 1 }\n_meta: { v: 2 }', []],
  ['an edited entry', 'a: { x: 2 }\nb: { x: 1 }', [['a', { x: 2 }]]],
  ['a new entry', `${APPLIED}\nc: {}`, [['c', {}]]],
  ['a removed entry', 'a: { x: 1 }', [['b', undefined]]],
])('sends only what has changed in %s', (_, text, expected) => {
  expect(changedEntries('roles.yml', APPLIED, text)).toEqual(expected);
});
