import { expect, test } from 'vitest';
import { FieldManagers } from './field-managers.ts';

test.each([
  ['nobody', {}, 'op', false],
  ['this controller', { 'ballast.dev/applied-by': 'a' }, 'op', false],
  ['another controller', { 'ballast.dev/applied-by': 'b' }, 'op/a', true],
  ['this controller, then another', { 'ballast.dev/applied-by': 'a', 'applied-hash.ballast.dev/b': 'x' }, 'op', true],
  ['a controller that no longer exists', { 'ballast.dev/applied-by': 'old' }, 'op', false],
])('a child applied by %s', (_, annotations, fieldManager, isShared) => {
  const [managers, child] = [new FieldManagers('op', 'a', ['a', 'b']), { metadata: { annotations } }];
  expect([managers.identityFor(child).fieldManager, managers.isShared(child)]).toEqual([fieldManager, isShared]);
});
