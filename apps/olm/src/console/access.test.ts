import { ConnectionError } from '@ballast/framework';
import { expect, test } from 'vitest';
import { inPlainWords, rethrowPlainly } from './access.ts';

test.each([
  [
    'kettles.brew.example.com "a" is forbidden: User "ann" cannot delete resource "kettles" in API group "brew.example.com" in the namespace "team"',
    'You may not delete kettles in namespace team.',
  ],
  [
    'Cannot pull: secrets "login" is forbidden: User "ann" cannot get resource "secrets" in API group "" in the namespace "olm"',
    'Cannot pull: You may not read secrets in namespace olm.',
  ],
  [
    'namespaces is forbidden: User "ann" cannot list resource "namespaces" in API group "" at the cluster scope: RBAC: clusterrole "x" not found',
    'You may not list namespaces across the cluster.',
  ],
  [
    'packagemanifests.packages.operators.coreos.com is forbidden: User "ann" cannot list them in the namespace "olm"',
    'You may not list packages in namespace olm.',
  ],
  ['kettles "a" is forbidden: exceeded quota: small', 'kettles "a" is forbidden: exceeded quota: small'],
])('%s', (given, plain) => {
  expect(inPlainWords(given)).toBe(plain);
});

test.each([
  ['GET', "The cluster's API server does not answer (read ECONNRESET). Check your connection to it."],
  ['DELETE', 'The change may or may not have been made.'],
])('a %s that loses its connection says so in words', (method, words) => {
  const cause = new Error('read ECONNRESET');
  const error = new ConnectionError(`${method} http://127.0.0.1:1/apis: ${cause.message}`, { cause });
  expect(() => rethrowPlainly(error)).toThrow(words);
});
