import { expect, test } from 'vitest';
import { targetOf } from './writes.ts';

const version = (resourceVersion) => ({ metadata: { resourceVersion } });

test.each([
  ['POST /api/v1/namespaces/a/secrets', { metadata: { generateName: 'x-' } }, ['create', 'secrets', 'a', 'x-*', false]],
  ['POST /api/v1/namespaces', { metadata: { name: 'a' } }, ['create', 'namespaces', undefined, 'a', false]],
  ['PATCH /api/v1/namespaces/a', version('7'), ['patch', 'namespaces', undefined, 'a', true]],
  ['PUT /api/v1/namespaces/a/status', {}, ['update the status of', 'namespaces', undefined, 'a', false]],
  ['PATCH /apis/g.io/v1/namespaces/a/dbs/b/status', version('1'), ['patch the status of', 'dbs', 'a', 'b', false]],
  [
    'DELETE /apis/g.io/v1/roles/a%3Ab',
    { preconditions: { resourceVersion: '7' } },
    ['delete', 'roles', undefined, 'a:b', true],
  ],
  ['DELETE /api/v1/namespaces/a/pods', {}, ['delete', 'pods', 'a', '*', false]],
  ['DELETE /api/v1/namespaces/a/pods/b', { dryRun: ['All'] }, undefined],
  ['GET /api/v1/namespaces/a/pods/b', undefined, undefined],
  ['POST /api/v1/namespaces/a/events', {}, undefined],
  ['POST /apis/authorization.k8s.io/v1/subjectaccessreviews', {}, undefined],
])('%s', (line, body, expected) => {
  const [method, path] = line.split(' ');
  const target = targetOf({ method, path, body });
  expect(target && [target.verb, target.plural, target.namespace, target.name, target.isConditional]).toEqual(expected);
});
