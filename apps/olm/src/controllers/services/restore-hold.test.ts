import { expect, test } from 'vitest';
import { cacheOf, csv, restored, subscription } from '../../testing/objects.fixture.ts';
import { holdingForRestore } from './restore-hold.ts';

const upgrade = { subscription: 'app', replaces: 'app.v1.0.0', bundle: { packageName: 'app' } };
const dependency = { bundle: { packageName: 'db' } };
const needed = restored('app.v1.0.0', { dependants: ['shop'] });

test.each([
  ['a new Subscription installs a dependency', [subscription('app')], dependency, false],
  ['a restored one waits for it', [restored('app.v1.0.0')], dependency, true],
  ['a restored one upgrades', [restored('app.v1.0.0')], upgrade, false],
  ['it does not while its dependant is missing', [needed], upgrade, true],
  ['it does once that has arrived', [needed, csv('shop.v1.0.0')], upgrade, false],
])('%s', (_, objects, step, isHeld) => {
  const resolution = { outcomes: new Map(), groups: [{ subscriptions: ['app'], steps: [step] }] };
  const { groups, outcomes } = holdingForRestore(resolution, 'own', cacheOf(...objects));
  expect([groups.length, outcomes.get('app')?.isUnknown]).toEqual(isHeld ? [0, true] : [1, undefined]);
});
