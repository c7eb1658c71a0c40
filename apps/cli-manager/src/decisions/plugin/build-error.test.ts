import { RegistryError } from '@ballast/oci';
import { expect, test } from 'vitest';
import { BuildError, isUnreproducible } from './build-error.ts';

const answer = (status) => new RegistryError(status, '');
const pull = (cause) => new BuildError('ImagePullError', '', { cause });

test.each([
  ['a digest that the registry lacks', pull(answer(404)), true],
  ['a digest that every mirror lacks', pull(new AggregateError([answer(404), answer(404)])), true],
  ['another checksum', new BuildError('Sha256ChecksumError', ''), true],
  ['an outage', pull(answer(503)), false],
  ['a refused login', pull(answer(401)), false],
  ['one mirror that is down', pull(new AggregateError([answer(404), new Error('refused')])), false],
  ['a mirror rule that leaves nowhere to ask', pull(new AggregateError([])), false],
  ['an unknown error', new Error('404'), false],
])('after %s, the tag is resolved again: %#', (_, error, expected) => {
  expect(isUnreproducible(error)).toBe(expected);
});
