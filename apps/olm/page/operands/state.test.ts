import { expect, test } from 'vitest';
import { describedValues } from './described.ts';
import { stateOf } from './state.ts';

const ready = (status, more) => ({ type: 'Ready', status, ...more });
const BEFORE = expect.stringContaining('not yet reported');

test.each([
  [{ conditions: [ready('True', { observedGeneration: 2 })] }, 'Ready', 'teal', ''],
  [{ conditions: [ready('True', { observedGeneration: 1 })] }, 'Out of date', 'blue', BEFORE],
  [{ observedGeneration: 1, conditions: [ready('True')] }, 'Out of date', 'blue', BEFORE],
  [{ observedGeneration: 1, phase: 'Running' }, 'Out of date', 'blue', BEFORE],
  [
    { conditions: [ready('False', { reason: 'Available', message: '1 of 3' })] },
    'Not ready',
    'red',
    'Available: 1 of 3',
  ],
  [{ phase: 'Running', conditions: [ready(false)] }, 'Not ready', 'red', ''],
  [{ conditions: [ready('Unknown', { reason: 'Running' })] }, 'Unknown', 'gray', 'Running'],
  [
    { conditions: [ready('True'), { type: 'Degraded', status: 'True', message: 'Slow' }] },
    'Degraded',
    'orange',
    'Slow',
  ],
  [
    {
      conditions: [
        { type: 'Available', status: 'True' },
        { type: 'Degraded', status: 'False' },
      ],
    },
    'Available',
    'teal',
    '',
  ],
  [{ phase: 'Failed', message: 'No disk' }, 'Failed', 'red', 'No disk'],
  [{ state: 'NotReady', reason: 'No cluster' }, 'NotReady', 'red', 'No cluster'],
  [{ observedGeneration: -1 }, 'No status', 'gray', 'Its operator has not reported on it yet.'],
  [undefined, 'No status', 'gray', ''],
])('%j is %s', (status, label, tone, message) => {
  const state = stateOf({ metadata: { generation: 2 }, status }, { statusDescriptors: [] });
  expect(state).toMatchObject({ label, tone, message });
});

test('an object that is being deleted is not ready, and says what it waits for', () => {
  const metadata = { deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: ['example.com/drain'] };
  expect(stateOf({ metadata, status: { conditions: [ready('True')] } }, { statusDescriptors: [] })).toMatchObject({
    label: 'Deleting',
    message: expect.stringContaining('example.com/drain'),
  });
});

test("one item's descriptors show every item, of inner lists too", () => {
  const descriptors = ['pools[0].name', 'pools[1].name', 'pools[0].size', 'pools[0].disks[0].gb', 'pools[0].unset'].map(
    (path) => ({ path, 'x-descriptors': [] }),
  );
  const pools = [{ name: 'a' }, { name: 'b', size: 2, disks: [{ gb: 1 }, { gb: 5 }] }];
  const [{ rows }] = describedValues(descriptors, { pools }).lists;
  expect(rows.map((cells) => cells.map(({ value }) => value))).toEqual([
    ['a', undefined, undefined],
    ['b', 2, [1, 5]],
  ]);
});
