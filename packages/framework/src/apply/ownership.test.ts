import { expect, test } from 'vitest';
import { ConfigMap } from '../core/api/kinds.ts';
import { checkOwnership } from './ownership.ts';

const wrote = (manager, operation = 'Update', subresource) => ({ manager, operation, subresource });
const controlled = { controller: 'Widget other' };

test.each([
  ['our child', 'ours', [wrote('user')], {}, 'write'],
  ['one that we applied, and that lost its labels', undefined, [wrote('us', 'Apply'), wrote('user')], {}, 'write'],
  ['one that we created', undefined, [wrote('us'), wrote('kubelet', 'Update', 'status')], {}, 'write'],
  ["a user's", undefined, [wrote('user')], {}, 'ResourceExists'],
  ["a user's that we have patched", undefined, [wrote('user'), wrote('us')], {}, 'ResourceExists'],
  ['one with no managedFields', undefined, [], {}, 'ResourceExists'],
  ["a user's that has our fields", 'theirs', [wrote('us', 'Apply')], {}, 'ResourceExists'],
  ["a user's, with adopt", undefined, [wrote('user')], { adopt: true }, 'adopt'],
  [
    "a user's, with an adopt function that declines",
    undefined,
    [wrote('user')],
    { adopt: () => false },
    'ResourceExists',
  ],
  ["a Go operator's, with takeOverFrom", undefined, [wrote('go')], { takeOverFrom: ['go'] }, 'write'],
  ["another parent's", controlled, [wrote('us', 'Apply')], {}, 'AlreadyOwned'],
  ["another parent's, with adopt", controlled, [], { adopt: true }, 'AlreadyOwned'],
  ["another parent's, with takeOverFrom", controlled, [wrote('go')], { takeOverFrom: ['go'] }, 'AlreadyOwned'],
  ["another parent's, with an adopt function", controlled, [], { adopt: () => true }, 'adopt'],
])('%s', (...[, ownership, managedFields, options, expected]) => {
  const policy = { ownershipOf: () => ownership, identityFor: () => ({ fieldManager: 'us' }) };
  const check = () =>
    checkOwnership(policy, ConfigMap, { object: { metadata: { name: 'a' } }, managedFields }, options);
  if (['write', 'adopt'].includes(expected)) expect(check()).toBe(expected === 'adopt');
  else expect(check).toThrow(expect.objectContaining({ reason: expected }));
});
