import { expect, test } from 'vitest';
import { cacheOf } from '../testing/objects.fixture.ts';
import { apiConflict, PROVIDED_APIS } from './provided-apis.ts';

const API = 'Widget.v1.example.com';
const [CONFLICT, STATIC] = ['InterOperatorGroupOwnerConflict', 'CannotModifyStaticOperatorGroupProvidedAPIs'];

const group = (namespace, targets, { claims = API, year = 2020, ...spec } = {}) => ({
  kind: 'OperatorGroup',
  metadata: { name: 'group', namespace, creationTimestamp: `${year}`, annotations: { [PROVIDED_APIS]: claims } },
  spec,
  status: { namespaces: targets },
});

test.each([
  ['has it elsewhere', { claims: '' }, group('b', ['b']), undefined],
  ['has it here', { claims: '' }, group('b', ['a']), CONFLICT],
  ['has it everywhere', { claims: '' }, group('b', ['']), CONFLICT],
  ['has another API here', { claims: '' }, group('b', ['a'], { claims: 'Other.v1.example.com' }), undefined],
  ['came to overlap, and is older', {}, group('b', ['a'], { year: 2019 }), CONFLICT],
  ['came to overlap, and is younger', {}, group('b', ['a'], { year: 2021 }), undefined],
  ['is younger but static', {}, group('b', ['a'], { year: 2021, staticProvidedAPIs: true }), CONFLICT],
  ['is elsewhere, and ours is static', { claims: '', staticProvidedAPIs: true }, group('b', ['b']), STATIC],
])('claiming an API when another group %s', (_, terms, other, reason) => {
  const ours = group('a', ['a'], terms);
  expect(apiConflict([API], { group: ours, targets: ['a'] }, cacheOf(ours, other))?.reason).toBe(reason);
});
