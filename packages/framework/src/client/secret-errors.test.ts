import { expect, test } from 'vitest';
import { ApiError } from './api-error.ts';
import { withoutSecretValues } from './secret-errors.ts';

test.each([
  ['secrets', 500, undefined, false],
  ['secrets', 422, 'patch', false],
  ['secrets', 422, 'metadata.name', true],
  ['secrets', 403, undefined, true],
  ['configmaps', 500, undefined, true],
])('a refused write to %s, with HTTP %d for %s, keeps its text: %s', (plural, status, field, isKept) => {
  const error = new ApiError(status, { message: 'hunter2', details: { causes: field && [{ field }] } });
  expect(withoutSecretValues(`/api/v1/namespaces/a/${plural}/b`, error).message.includes('hunter2')).toBe(isKept);
});
