import { expect, test } from 'vitest';
import { cacheOf, csv, plan, restored, subscription, target } from '../../testing/objects.fixture.ts';
import { stalePlanAction } from './stale-plans.ts';

const upgrade = plan([target('app.v2.0.0', { replaces: 'app.v1.0.0' })]);
const source = { kind: 'CatalogSource', metadata: { name: 'main', namespace: 'olm' } };
const offering = (...names) => ({
  content: { catalog: { problems: [], packages: new Map([['app', { bundles: new Set(names) }]]) } },
});

test.each([
  ['something else is wanted', {}, 'delete'],
  ['the catalog has dropped its bundle', { health: offering() }, 'delete'],
  ['the catalog cannot be read', { health: {} }, 'keep'],
  ['the resolution is unknown', { outcomes: new Map([['app', { isUnknown: true }]]) }, 'keep'],
  [
    'the channel has changed, whatever the catalog',
    { health: {}, owner: subscription('app', { channel: 'fast' }) },
    'delete',
  ],
  ['it has written its CSV', { installed: 'app.v2.0.0' }, 'keep'],
  ['a later version is installed', { installed: 'app.v3.0.0' }, 'ignore'],
  ['it came with a restored Subscription', { owner: restored('app.v1.0.0') }, 'ignore'],
])('a plan that nothing resolves to, when %s', (_, facts, expected) => {
  const {
    health = offering('app.v2.0.0'),
    outcomes = new Map(),
    owner = subscription('app'),
    installed = 'app.v1.0.0',
  } = facts;
  const cache = cacheOf(source, owner, csv(installed));
  expect(stalePlanAction(upgrade, { cache, outcomes, store: { healthOf: () => health } })).toBe(expected);
});
