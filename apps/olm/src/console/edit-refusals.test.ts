import { ApiError } from '@ballast/framework';
import { expect, test } from 'vitest';
import { rethrowWithFields } from './edit-refusals.ts';

const invalid = (...causes) =>
  new ApiError(422, { message: 'raw', details: { causes: causes.map(([field, message]) => ({ field, message })) } });

test.each([
  [
    invalid(
      ['<nil>', 'Invalid value: null: some validation rules were not checked because the object was invalid'],
      ['spec.a.b', 'Invalid value: "boolean": spec.a.b in body must be of type string: "boolean"'],
      ['spec.n', 'Invalid value: 12: spec.n in body should be less than or equal to 9'],
    ),
    'spec.a.b: Write text. In YAML, put it in quotes. spec.n: It should be less than or equal to 9.',
  ],
  [invalid(['<nil>', 'Invalid value: "object": give a size or a class']), 'give a size or a class.'],
  [
    new ApiError(400, { message: 'strict decoding error: unknown field "spec.pools[0].disksize"' }),
    'spec.pools[0].disksize: There is no such field. Check its spelling and its indentation.',
  ],
  [new ApiError(400, { message: 'The webhook says no' }), 'The webhook says no'],
])('a refusal says what to change: %#', (error, message) => {
  expect(() => rethrowWithFields(error)).toThrow(expect.objectContaining({ message }));
});
