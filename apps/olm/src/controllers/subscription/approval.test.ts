import { expect, test } from 'vitest';
import { restored, subscription, target } from '../../testing/objects.fixture.ts';
import { approvalFor } from './approval.ts';

const spec = { installPlanApproval: 'Manual' };
const [automatic, manual] = [subscription('db'), restored('app.v2.0.0', { spec, replaces: 'app.v1.0.0' })];
const restoring = (name) => target(name, { restores: true });

test.each([
  ['only Automatic owners', [automatic], [target('db.v1.0.0')], 'Automatic', true],
  ['one Manual owner', [automatic, manual], [target('db.v1.0.0')], 'Manual', false],
  ['the recorded CSV to restore', [manual], [restoring('app.v2.0.0')], 'Manual', true],
  ['its predecessor to restore too', [manual], [restoring('app.v1.0.0'), restoring('app.v2.0.0')], 'Manual', true],
  ['a planted CSV to restore', [manual], [restoring('app.v3.0.0')], 'Manual', false],
  ['the recorded CSV to install again', [manual], [target('app.v2.0.0')], 'Manual', false],
])('a plan with %s', (_, owners, targets, ...[approval, approved]) => {
  expect(approvalFor(owners, targets)).toEqual({ approval, approved });
});
