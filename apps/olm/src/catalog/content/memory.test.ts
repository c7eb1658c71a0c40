import { expect, test } from 'vitest';
import { ByteBudget } from './memory.ts';

const limited = (parent, bytes, name) => new ByteBudget(parent, { bytes, refusal: name });

test.each([
  [60, 0, undefined],
  [61, 0, 'own'],
  [60, 41, 'shared'],
])('reserving %i bytes of 60, beside %i of a shared 100, passes the limit %s', (bytes, others, limit) => {
  const shared = limited(undefined, 100, 'shared');
  shared.child().reserve(others);
  const reserve = () => limited(shared, 60, 'own').reserve(bytes);
  if (limit) expect(reserve).toThrow(limit);
  else expect(reserve).not.toThrow();
});

test('disposing gives bytes back once, in whichever order', () => {
  const shared = limited(undefined, 100, 'shared');
  const own = shared.child();
  const temporary = own.child();
  temporary.reserve(100);
  own[Symbol.dispose]();
  temporary[Symbol.dispose]();
  shared.reserve(100);
  expect(() => shared.reserve(1)).toThrow('shared');
});
