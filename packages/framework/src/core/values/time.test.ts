import { expect, test } from 'vitest';
import { parseDuration } from './time.ts';

test.each([
  ['1h30m', 5_400_000],
  ['1.5s', 1500],
  ['250ms', 250],
  ['0', 0],
  ['10', undefined],
  ['1d', undefined],
  ['5m later', undefined],
  ['', undefined],
])('the duration %j is %s ms', (text, ms) => expect(parseDuration(text)).toBe(ms));
