import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HotObjects } from './hot-objects.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const at = (generation, uid) => ({ metadata: { namespace: 'a', uid, generation } });

test.each([
  { title: 'ten edits a second', everyMs: 100, admitted: 22 + 4 },
  { title: 'two edits a second', everyMs: 500, admitted: 39 + 17 },
  { title: 'one edit a second', everyMs: 1000 },
  { title: 'changes of status', everyMs: 100, step: 0 },
  { title: 'one edit each of many objects', everyMs: 100, uidOf: String },
  { title: "another namespace's edits", everyMs: 100, key: 'b/one' },
])(
  'how often a key runs for 200 wakes by $title',
  ({ everyMs, step = 1, uidOf = () => 'one', key = 'a/one', admitted = 200 }) => {
    const hot = new HotObjects();
    let runs = 0;
    for (let turn = 1; turn <= 200; turn++, vi.advanceTimersByTime(everyMs)) {
      hot.note(key, { previous: at(1 + turn * step, uidOf(turn)), current: at(1 + (turn + 1) * step, uidOf(turn)) });
      if (hot.admit(key) === 0) runs++;
    }
    expect([runs, hot.admit('a/other'), hot.admit('a/other')]).toEqual([admitted, 0, 0]);
    vi.advanceTimersByTime(10_000);
    expect([hot.admit(key), hot.admit(key)]).toEqual([0, 0]);
  },
);
