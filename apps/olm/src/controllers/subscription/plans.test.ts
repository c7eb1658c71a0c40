import { expect, test } from 'vitest';
import { cacheOf, csv, plan, target } from '../../testing/objects.fixture.ts';
import { mayStart } from './plans.ts';

const pending = (lastTransitionTime) => ({ phase: 'Pending', reason: 'RequirementsNotMet', lastTransitionTime });

test.each([
  ['runs', { phase: 'Succeeded' }, [], true],
  ['has failed', { phase: 'Failed' }, [], true],
  ['is installing', { phase: 'Installing' }, [], false],
  ['has no status', undefined, [], false],
  ['has just found a requirement missing', pending(new Date().toISOString()), [], false],
  ['has long lacked a requirement', pending('2020-01-01T00:00:00Z'), [], true],
  ['runs, but its plan has not finished', { phase: 'Succeeded' }, [plan([target('app.v1.0.0')])], false],
])('whether an upgrade may start when the installed version %s', (_, status, plans, expected) => {
  const context = { cache: cacheOf(csv('app.v1.0.0', { status }), ...plans), requeueAfter() {} };
  expect(mayStart(target('app.v2.0.0', { replaces: 'app.v1.0.0' }), 'own', context)).toBe(expected);
});
