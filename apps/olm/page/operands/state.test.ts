import { expect, test } from 'vitest';
import { describedValues } from './described.ts';
import { stateOf } from './state.ts';

const ready = (status, more) => ({ type: 'Ready', status, ...more });
const is = (type, status, message) => ({ type, status, message });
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
  [{ observedGeneration: '1', conditions: [ready('True')] }, 'Out of date', 'blue', BEFORE],
  [{ conditions: [is('Installed', 'True'), is('Available', 'False', '0 of 3')] }, 'Not ready', 'red', '0 of 3'],
  [{ conditions: [is('Installed', 'True'), is('Available', 'Unknown')] }, 'Unknown', 'gray', ''],
  [{ conditions: [is('Available', 'True'), is('Healthy', 'false', 'Sick')] }, 'Not ready', 'red', 'Sick'],
  [{ conditions: [ready('True'), is('Synced', 'False', 'Denied')] }, 'Degraded', 'orange', 'Synced is False. Denied'],
  [{ phase: 'Running', conditions: [null, is('PodsReady', 'False')] }, 'Degraded', 'red', 'PodsReady is False.'],
  [{ phase: 'Failed', conditions: [is('Available', 'True')] }, 'Failed', 'red', ''],
  [{ phase: 'Failed', conditions: [ready('True'), is('Synced', 'False')] }, 'Failed', 'red', 'Synced is False.'],
  [{ phase: 'Running', ready: false, message: 'Waiting' }, 'Not ready', 'red', 'Waiting'],
  [{ phase: 'RUNNING', health: 'red' }, 'Unhealthy', 'red', 'Its health is red.'],
  [{ health: 'yellow', conditions: [ready('True')] }, 'Degraded', 'orange', 'Its health is yellow.'],
  [{ phase: 'Running', health: { status: 'Degraded' } }, 'Unhealthy', 'red', 'Its health is Degraded.'],
  [{ phase: 'Running', health: 'green', conditions: [is('FailoverReady', 'True')] }, 'Running', 'teal', ''],
  [{ conditions: [ready('True'), ready('False', { message: 'Down' })] }, 'Not ready', 'red', 'Down'],
  [
    {
      conditions: [
        ready('True', { lastTransitionTime: '2026-01-01T00:00:00Z' }),
        ready('False', { lastTransitionTime: '2020-01-01T00:00:00Z' }),
      ],
    },
    'Ready',
    'teal',
    '',
  ],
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
