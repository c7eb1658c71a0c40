import { expect, test } from 'vitest';
import { requiredInputsOf } from './pod-inputs.ts';

test('a null list of items is none, as Kubernetes reads it', () => {
  const volumes = [{ name: 'v', projected: { sources: [{ secret: { name: 's', items: null } }] } }];
  expect(requiredInputsOf({ volumes, containers: [] })).toEqual([
    { kind: 'Secret', name: 's', usedBy: 'volume v', keys: [] },
  ]);
});
