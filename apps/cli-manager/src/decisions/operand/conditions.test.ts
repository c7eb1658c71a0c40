import { expect, test } from 'vitest';
import { healthConditions, upgradeableCondition } from './conditions.ts';

const rolledOut = {
  observedGeneration: 1,
  replicas: 2,
  updatedReplicas: 2,
  readyReplicas: 2,
  availableReplicas: 2,
  conditions: [{ type: 'Available', status: 'True' }],
};
const stalled = { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' };
const refused = { type: 'ReplicaFailure', status: 'True', message: 'over quota' };

test.each([
  [{}, ['Available']],
  [{ updatedReplicas: 1 }, ['Available', 'Progressing']],
  [{ readyReplicas: 0, availableReplicas: 0 }, ['Progressing']],
  [{ updatedReplicas: 1, conditions: [stalled] }, ['Available', 'Degraded']],
  [{ updatedReplicas: 1, conditions: [refused] }, ['Available', 'Progressing', 'Degraded']],
])('a Deployment with %j is %j', (status, expected) => {
  const metadata = { name: 'x', generation: 1 };
  const conditions = healthConditions(
    { metadata, spec: { replicas: 2, template: {} }, status: { ...rolledOut, ...status } },
    [],
  );
  expect(conditions.filter((one) => one.status).map(({ type }) => type)).toEqual(expected);
});

test.each([
  [{}, true],
  [{ unsupportedConfigOverrides: {} }, true],
  [{ unsupportedConfigOverrides: { replicas: 1 } }, false],
  [{ unsupportedConfigOverrides: { replicas: 1 }, managementState: 'Force' }, true],
])('%j is Upgradeable: %s', (spec, expected) => {
  expect(upgradeableCondition({ spec }, []).status).toBe(expected);
});
