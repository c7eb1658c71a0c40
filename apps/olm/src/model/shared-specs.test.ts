import { expect, test } from 'vitest';
import { csv } from '../testing/objects.fixture.ts';
import { withSharedSpec } from './shared-specs.ts';

test('CSVs share a spec only if it is equal, and keep all else', () => {
  const given = [
    csv('app.v1.0.0'),
    csv('app.v1.0.0', { namespace: 'second', metadata: { annotations: { own: 'text' } } }),
    csv('app.v1.0.0', { namespace: 'third', displayName: 'Edited' }),
  ];
  const [first, second, third] = given.map(withSharedSpec);
  expect([first, second, third]).toEqual(given);
  expect(second.spec).toBe(first.spec);
});
