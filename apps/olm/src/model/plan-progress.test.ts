import { expect, test } from 'vitest';
import { cacheOf, csv, plan, target } from '../testing/objects.fixture.ts';
import { isInProgress, supersedingCsvOf } from './plan-progress.ts';

const [v1, v2, v3] = ['app.v1.0.0', 'app.v2.0.0', 'app.v3.0.0'].map((name) => csv(name));
const upgrade = [target('app.v2.0.0', { replaces: 'app.v1.0.0' })];
const joint = [...upgrade, target('db.v1.0.0')];

test.each([
  ['that has not run', plan(upgrade), [v1], false, undefined],
  ['that has written its CSV', plan(upgrade), [v2], true, undefined],
  ['that is not approved', plan(upgrade, { approved: false }), [v2], false, undefined],
  ['that is complete', plan(upgrade, { status: { phase: 'Complete' } }), [v2], false, undefined],
  ['restored into a newer cluster', plan(upgrade), [v3], false, 'app.v3.0.0'],
  ['for a first install, restored after an upgrade', plan([target('app.v1.0.0')]), [v2], false, 'app.v2.0.0'],
  ['for two, that stopped halfway', plan(joint, { status: { startTime: 'then' } }), [v2], true, undefined],
  ['for two, restored while one is there', plan(joint), [v2], false, undefined],
])('a plan %s', (_, object, csvs, ...expected) => {
  const cache = cacheOf(...csvs);
  expect([isInProgress(object, cache), supersedingCsvOf(object, cache)]).toEqual(expected);
});
