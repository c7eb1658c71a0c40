import { expect, test } from 'vitest';
import { parseQuantity } from './quantity.ts';

test.each([
  ['100m', 0.1],
  ['.5', 0.5],
  ['1Gi', 2 ** 30],
  ['1G', 1e9],
  ['1e3', 1000],
  ['1E', 1e18],
  [2, 2],
  ['1GB', undefined],
  ['', undefined],
])('the quantity %j is %s', (text, value) => expect(parseQuantity(text)).toBe(value));
