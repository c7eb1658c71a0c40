import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HotObjects } from './hot-objects.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const at = (generation, uid) => ({ metadata: { namespace: 'a', uid, generation } });

test.each([
  { title: 'ten edits a second', everyMs: 100, isHot: true },
  { title: 'four edits a second', everyMs: 250, isHot: false },
  { title: 'changes of status', everyMs: 100, step: 0, isHot: false },
  { title: 'one edit each of many objects', everyMs: 100, uidOf: String, isHot: false },
  { title: "another namespace's edits", everyMs: 100, key: 'b/one', isHot: false },
])('$title slow a key: $isHot', ({ everyMs, step = 1, uidOf = () => 'one', key = 'a/one', isHot }) => {
  const [hot, seen] = [new HotObjects(), new Set()];
  for (let turn = 1; turn <= 200; turn++, vi.advanceTimersByTime(everyMs)) {
    hot.note(key, { previous: at(1 + turn * step, uidOf(turn)), current: at(1 + (turn + 1) * step, uidOf(turn)) });
    if (turn > 30) seen.add(hot.debounceMsOf(key));
  }
  expect([...seen, hot.debounceMsOf('a/other')]).toEqual([isHot ? 5000 : 0, 0]);
  vi.advanceTimersByTime(10_000);
  expect(hot.debounceMsOf(key)).toBe(0);
});
