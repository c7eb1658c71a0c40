import { expect, test } from 'vitest';
import { restored, subscription } from '../testing/objects.fixture.ts';
import { recordOf, restoreTimeLeftMs } from './installed-record.ts';

test.each([
  ['a restored Subscription', restored('app.v1.0.0'), '1.0.0', true],
  ['one restored long ago', restored('app.v1.0.0', { creationTimestamp: '2020-01-01T00:00:00Z' }), '1.0.0', false],
  ['one that wrote its own record', restored('app.v1.0.0', { uid: 'uid-own-app' }), '1.0.0', false],
  ['one that now names another package', restored('app.v1.0.0', { spec: { name: 'other' } }), undefined, false],
  ['a damaged record', subscription('app', {}, { annotations: { 'ballast.dev/installed': '{' } }), undefined, false],
  ['a new Subscription', subscription('app'), undefined, false],
])('%s', (_, object, version, isRestoring) => {
  expect([recordOf(object)?.version, restoreTimeLeftMs(object) > 0]).toEqual([version, isRestoring]);
});
