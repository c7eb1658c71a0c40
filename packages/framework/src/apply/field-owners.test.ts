import { expect, test } from 'vitest';
import { ConfigMap } from '../core/api/kinds.ts';
import { ownersFor } from './field-owners.ts';

const draft = { metadata: { name: 'a', labels: { 'config.openshift.io/inject-trusted-cabundle': 'true' } } };

test.each([
  [{}, 'user', 'key', undefined],
  [{ exact: ['data'] }, 'user', 'key', 'us'],
  [{ exact: ['binaryData'] }, 'user', 'key', undefined],
  [{ exact: ['data'] }, 'injector', 'ca-bundle.crt', undefined],
  [{ takeOverFrom: ['go'] }, 'go', 'key', 'us'],
  [{ takeOverFrom: ['go'] }, 'user', 'key', undefined],
  [{ handOver: ['data.key'] }, 'us', 'key', 'us-handover'],
  [{ handOver: ['data.key'], exact: ['data'] }, 'user', 'key', undefined],
])("with %j, %s's data.%s moves to %s", (options, manager, key, owner) => {
  expect(ownersFor(ConfigMap, draft, 'us', options)({ manager, steps: ['f:data', `f:${key}`] })).toBe(owner);
});
