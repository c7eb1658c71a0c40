import { expect, test } from 'vitest';
import { isConditionTrue, withCondition } from './conditions.ts';
import { lastGenerationOf, withGeneration } from './generations.ts';
import { Deployment } from './kinds.ts';

const [noon, later] = [new Date('2030-01-01T12:00:00Z'), new Date('2030-01-01T13:00:00Z')];
const ready = withCondition([{ type: 'Theirs' }], { type: 'Ready', status: true, reason: 'A' }, noon);

test('a new type is appended, and others keep their content and order', () => {
  expect(ready).toEqual([
    { type: 'Theirs' },
    { type: 'Ready', status: 'True', reason: 'A', message: '', lastTransitionTime: '2030-01-01T12:00:00Z' },
  ]);
});

test('the time moves only with the status', () => {
  const reworded = withCondition(ready, { type: 'Ready', status: true, reason: 'B', message: 'new' }, later);
  expect(reworded[1]).toMatchObject({ reason: 'B', message: 'new', lastTransitionTime: '2030-01-01T12:00:00Z' });
  const flipped = withCondition(ready, { type: 'Ready', status: 'Unknown', reason: 'B' }, later);
  expect(flipped[1]).toMatchObject({ status: 'Unknown', lastTransitionTime: '2030-01-01T13:00:00Z' });
});

test('an absent condition is not true', () => {
  const object = { status: { conditions: ready } };
  expect(['Ready', 'Theirs', 'Absent'].map((type) => isConditionTrue(object, type))).toEqual([true, false, false]);
});

test('a generation is updated in place, and is -1 without an entry', () => {
  const at = (name, generation) => ({ metadata: { name, namespace: 'n', generation } });
  const generations = [at('a', 1), at('b', 1), at('a', 2)].reduce(
    (all, one) => withGeneration(all, Deployment, one),
    [],
  );
  expect(generations).toEqual([
    { group: 'apps', resource: 'deployments', namespace: 'n', name: 'a', lastGeneration: 2 },
    { group: 'apps', resource: 'deployments', namespace: 'n', name: 'b', lastGeneration: 1 },
  ]);
  expect(lastGenerationOf(generations, Deployment, { name: 'a', namespace: 'n' })).toBe(2);
  expect(lastGenerationOf(generations, Deployment, { name: 'a', namespace: 'other' })).toBe(-1);
});
