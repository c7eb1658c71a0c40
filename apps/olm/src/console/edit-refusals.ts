// The API server's refusals of an object, in words that say what to change.
import { ApiError, causesOf, hasStatus } from '@ballast/framework';
import type { Cause } from '../packages/contract.ts';

const TYPES = new Map([
  ['string', 'text. In YAML, put it in quotes'],
  ['integer', 'a whole number, with no quotes'],
  ['number', 'a number, with no quotes'],
  ['boolean', 'true or false, with no quotes'],
  ['array', 'a list'],
  ['object', 'a map of keys and values'],
  ['integer,string', 'a whole number or text'],
]);

function plainCause({ field, message }: Cause): Cause {
  const type = TYPES.get(/ in body must be of type ([\w,]+):/.exec(message)?.[1] ?? '');
  const rule = /^Invalid value: .* in body (.*)/s.exec(message)?.[1];
  const plain = rule ? `It ${rule}` : message.replace(/^Invalid value: (null|"object"|"array"): /, '');
  return { field: field === '<nil>' ? '' : field, message: type ? `Write ${type}` : plain };
}

function causesIn(error: unknown): Cause[] {
  if (!hasStatus(error, 400))
    return causesOf(error)
      .filter(({ message }) => !message.includes('some validation rules were not checked'))
      .map(plainCause);
  return [...error.message.matchAll(/unknown field "([^"]+)"/g)].map(([, field = '']) => ({
    field,
    message: 'There is no such field. Check its spelling and its indentation',
  }));
}

/** For `catch`. Another error, such as a webhook's own, stays as it is. */
export function rethrowWithFields(error: unknown): never {
  const causes = causesIn(error);
  if (causes.length === 0) throw error;
  const lines = causes.map(({ field, message }) => `${field && `${field}: `}${message.replace(/\.$/, '')}.`);
  throw new ApiError(422, { reason: 'Invalid', message: [...new Set(lines)].join(' '), details: { causes } });
}
