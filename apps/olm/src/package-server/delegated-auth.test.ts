import { expect, test } from 'vitest';
import { proxiedUser } from './delegated-auth.ts';

const PROXY = {
  ca: 'pem',
  names: ['front-proxy'],
  headers: { username: ['x-user'], group: ['x-group'], extra: ['x-extra-'] },
};
const HEADERS = { 'x-user': ['ann'], 'x-group': ['a', 'b'], 'x-extra-example.com%2fscope': ['all'] };
const ANN = { username: 'ann', groups: ['a', 'b'], extra: { 'example.com/scope': ['all'] } };

test.each([
  ['the API server', 'front-proxy', {}, ANN],
  ['any name of its CA, if none is listed', 'other', { names: [] }, ANN],
  ['a name that is not listed', 'other', {}, undefined],
  ['a caller with no verified certificate', undefined, { names: [] }, undefined],
  ['a cluster with no front proxy CA', 'front-proxy', { ca: '' }, undefined],
])('whether headers count from %s', (_, peer, settings, user) => {
  expect(proxiedUser(peer, HEADERS, { ...PROXY, ...settings })).toEqual(user);
});

test('the API server must name a user', () => {
  expect(proxiedUser('front-proxy', { 'x-group': ['a'] }, PROXY)).toBeUndefined();
});
