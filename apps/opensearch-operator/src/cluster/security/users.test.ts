import { expect, test } from 'vitest';
import { revocationOf } from './users.ts';

const user = (attributes) => ({
  backend_roles: ['admin', 'team'],
  opendistro_security_roles: [],
  attributes: { 'credentials-version': '1', ...attributes },
});
const kept = (backend_roles) => ({
  method: 'PUT',
  body: { backend_roles, opendistro_security_roles: [], attributes: {} },
});

test.each([
  ["the operator's own user is deleted", {}, { method: 'DELETE', accept: [404] }],
  ["a user's own loses only what was added", { 'credentials-lent': 'admin' }, kept(['team'])],
  ['one that had every grant keeps them', { 'credentials-lent': 'nothing' }, kept(['admin', 'team'])],
])('%s', (_, attributes, call) => {
  expect(revocationOf(user(attributes))).toEqual(call);
});
