import { expect, test } from 'vitest';
import { cacheOf, csv, plan, restored, subscription, target } from '../../testing/objects.fixture.ts';
import { restoreTargetsOf } from './restore.ts';

const key = { createdAt: '', sign: () => 'valid' };
const catalog = { packages: new Map([['app', { bundles: new Set(['app.v1.0.0', 'app.v2.0.0']) }]]) };
const [v1, v2] = [csv('app.v1.0.0'), csv('app.v2.0.0', { replaces: 'app.v1.0.0' })];
const hold = {
  kind: 'OperatorCondition',
  metadata: v1.metadata,
  spec: { conditions: [{ type: 'Upgradeable', status: 'False' }] },
};

test.each([
  ['an unsigned CSV', subscription('app'), [v1], ['app.v1.0.0']],
  ['a signed one', subscription('app'), [{ ...v1, status: { grant: 'g', grantSignature: 'valid' } }], []],
  ['one that the catalog lacks', subscription('app'), [csv('app.v0.1.0')], []],
  ['one whose plan is still writing', subscription('app'), [v1, plan([target('app.v1.0.0')])], []],
  ['one whose successor is yet to arrive', restored('app.v2.0.0'), [v1], []],
  ['both ends of an upgrade', restored('app.v2.0.0'), [v1, v2], ['app.v2.0.0']],
  ['both ends of a held upgrade', restored('app.v2.0.0'), [v1, v2, hold], ['app.v1.0.0', 'app.v2.0.0']],
])('what is restored for %s', (_, owner, objects, expected) => {
  const targets = restoreTargetsOf(owner, { catalog, key, membership: { targets: ['own'] } }, cacheOf(...objects));
  expect(targets.map((one) => one.csv)).toEqual(expected);
});
