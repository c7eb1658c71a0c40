import { expect, test } from 'vitest';
import { cacheOf, csv } from '../testing/objects.fixture.ts';
import { upgradeHold } from './upgrade-hold.ts';

const upgradeable = (status) => [{ type: 'Upgradeable', status }];

test.each([
  ['says nothing', {}, 'Pending', false],
  ['says False', { conditions: upgradeable('False') }, 'Pending', true],
  ['says False too late', { conditions: upgradeable('False') }, 'Installing', false],
  ['says True', { conditions: upgradeable('True') }, 'Pending', false],
  ['is overridden to True', { conditions: upgradeable('False'), overrides: upgradeable('True') }, 'Pending', false],
  ['is overridden to False', { conditions: upgradeable('True'), overrides: upgradeable('False') }, 'Pending', true],
])('an upgrade of an operator that %s', (_, spec, phase, isHeld) => {
  const condition = { kind: 'OperatorCondition', metadata: { name: 'app.v1.0.0', namespace: 'own' }, spec };
  const next = csv('app.v2.0.0', { replaces: 'app.v1.0.0', status: { phase } });
  expect(upgradeHold(next, cacheOf(condition)) !== undefined).toBe(isHeld);
});

test.each([
  ['True', undefined, false],
  ['True', 2, false],
  ['True', 1, true],
  ['False', 2, true],
])('Upgradeable=%s in the status of generation 2, observed at %s, holds: %s', (status, observedGeneration, isHeld) => {
  const condition = {
    kind: 'OperatorCondition',
    metadata: { name: 'app.v1.0.0', namespace: 'own', generation: 2 },
    status: { conditions: [{ type: 'Upgradeable', status, observedGeneration }] },
  };
  expect(upgradeHold(csv('app.v2.0.0', { replaces: 'app.v1.0.0' }), cacheOf(condition)) !== undefined).toBe(isHeld);
});
