import { expect, test } from 'vitest';
import { Pod } from '../core/api/kinds.ts';
import { WriteFights } from './write-fights.ts';

const ref = { namespace: 'a', name: 'web-0' };
const pod = (metadata) => ({ kind: 'Pod', metadata: { ...ref, ...metadata } });

/** The waits of a controller that answers each of 20 changes by deleting the pod. */
function waitsAfter(change) {
  const fights = new WriteFights('Pod');
  return Array.from({ length: 20 }, () => {
    const waitMs = fights.woken('a/web-0', change);
    fights.reconciled('a/web-0', fights.takeCauses('a/web-0'), [{ kind: Pod, ref }]);
    return waitMs;
  });
}

test('deleting what another writer keeps creating is a fight', () => {
  expect(waitsAfter({ current: pod() }).at(-1)).toBeGreaterThan(0);
});

test('finishing a deletion that another writer asked for is none, however often the name comes back', () => {
  const asked = { previous: pod(), current: pod({ deletionTimestamp: '2026-01-01T00:00:00Z' }) };
  expect(waitsAfter(asked)).toEqual(Array(20).fill(0));
});
