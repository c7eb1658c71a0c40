import { expect, test } from 'vitest';
import { cacheOf, csv, subscription } from '../../testing/objects.fixture.ts';
import { affectedByCsv, affectedByGroup } from './neighbours.ts';

const group = (namespace, targets = [namespace]) => ({
  kind: 'OperatorGroup',
  metadata: { name: 'group', namespace },
  spec: { targetNamespaces: targets.filter(Boolean) },
  status: { namespaces: targets },
});
const subscriber = (namespace, targets) => [group(namespace, targets), subscription('sub', {}, { namespace })];
const app = (namespace, year, more) =>
  csv('app.v1.0.0', { namespace, metadata: { creationTimestamp: `${year}` }, ...more });
const namespacesOf = (refs) => [...new Set(refs.map(({ namespace }) => namespace))].sort();

const ours = app('own', 2021);
const around = [group('own'), ...subscriber('apart'), ...subscriber('beside', ['own']), ...subscriber('global', [''])];
const failing = {
  ...subscription('failing', {}, { namespace: 'global' }),
  status: { conditions: [{ type: 'ResolutionFailed' }] },
};

test.each([
  ['is the first of its bundle', [ours], true],
  ['comes after the same in another tenant', [ours, app('apart', 2020)], false],
  ['comes with the same in another tenant', [ours, app('apart', 2021)], true],
  ['comes after one that its group rejects', [ours, app('apart', 2020, { installModes: [] })], true],
  [
    'replaces the last of another bundle',
    [app('own', 2021, { replaces: 'app.v0.9.0' }), csv('app.v0.9.0'), app('apart', 2020)],
    true,
  ],
  ['goes as the last of its bundle', [], true],
  ['goes and leaves the same in another tenant', [app('apart', 2022)], false],
  ['goes while a message may name it', [app('apart', 2022), failing], true],
])("a tenant's CSV that %s wakes a global group: %s", (_, objects, wakes) => {
  const woken = affectedByCsv(ours, cacheOf(...around, ...objects));
  expect(namespacesOf(woken)).toEqual(wakes ? ['beside', 'global'] : ['beside']);
});

test('a group wakes those that it overlaps, once it has a CSV', () => {
  expect(affectedByGroup(group('own'), cacheOf(...around))).toEqual([]);
  expect(namespacesOf(affectedByGroup(group('own', ['']), cacheOf(...around, ours)))).toEqual([
    'apart',
    'beside',
    'global',
  ]);
});
