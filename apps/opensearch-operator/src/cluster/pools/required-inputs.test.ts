import { expect, test } from 'vitest';
import { contextFixture } from '../../context/cluster-context.fixture.ts';
import { requireInputs } from './required-inputs.ts';

const volume = (source) => ({ containers: [], volumes: [{ name: 'v', ...source }] });
const variable = (secretKeyRef) => ({ containers: [{ env: [{ name: 'A', valueFrom: { secretKeyRef } }] }] });

test.each([
  [volume({ secret: { secretName: 'keys' } }), undefined],
  [volume({ secret: { secretName: 'gone', optional: true } }), undefined],
  [volume({ secret: { secretName: 'gone' } }), 'Secret gone does not exist'],
  [volume({ projected: { sources: [{ configMap: { name: 'gone' } }] } }), 'ConfigMap gone does not exist'],
  [volume({ persistentVolumeClaim: { claimName: 'gone' } }), 'PersistentVolumeClaim gone does not exist'],
  [variable({ name: 'keys', key: 'a' }), undefined],
  [variable({ name: 'keys', key: 'b' }), 'Secret keys lacks b'],
  [{ containers: [], initContainers: [{ envFrom: [{ secretRef: { name: 'gone' } }] }] }, 'Secret gone does not exist'],
])('%j: %s', async (pod, words) => {
  const problem = await requireInputs(pod, 'spec', contextFixture({ secrets: { keys: { a: '1' } } })).catch(String);
  expect(problem).toEqual(words && expect.stringContaining(words));
});
