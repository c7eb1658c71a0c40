import { expect, test } from 'vitest';
import { ApiError } from '../client/api-error.ts';
import { rejectedFields } from './rejected-fields.ts';

test.each([
  ['status.note', [{ field: 'note' }]],
  ['status.pools[2].size', [{ field: 'pools' }]],
  ['status.conditions[1].reason', [{ field: 'conditions', condition: 'Bad' }]],
  ['conditions[1].reason', [{ field: 'conditions', condition: 'Bad' }]],
  ['status', []],
  ['spec.size', []],
])('a refusal of %s leaves out %j', (field, expected) => {
  const error = new ApiError(422, { details: { causes: [{ field, message: 'invalid' }] } });
  expect(rejectedFields(error, { conditions: [{ type: 'Good' }, { type: 'Bad' }] })).toEqual(expected);
});
