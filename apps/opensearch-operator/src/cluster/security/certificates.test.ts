import { DAY_MS } from '@ballast/framework';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rotationStep } from './certificates.ts';

const [oldCa, newCa] = await Promise.all(['old', 'new'].map((commonName) => createAuthority({ commonName })));
const [oldLeaf, newLeaf] = await Promise.all(
  [oldCa, newCa].map((ca) => issueCertificate(ca, { commonName: 'node', days: 1 })),
);
const both = [oldCa.cert, newCa.cert];

test.each([
  [undefined, 'the Secret is new', [], []],
  [undefined, 'the CA is unchanged', [newCa.cert], [newLeaf]],
  ['trust', 'the CA has just changed', [oldCa.cert], [oldLeaf]],
  ['trust', 'one leaf is still from the old CA', both, [newLeaf, oldLeaf]],
  ['drop', 'every leaf is from the new CA', both, [newLeaf]],
])('the step is %s when %s', (step, _, stored, inUse) => {
  expect(rotationStep(stored, [newCa.cert], inUse)).toBe(step);
});

test('an expired leaf is renewed without waiting for trust', () => {
  vi.setSystemTime(Date.now() + 2 * DAY_MS);
  onTestFinished(() => void vi.useRealTimers());
  expect(rotationStep(both, [newCa.cert], [oldLeaf])).toBe('renew');
});
