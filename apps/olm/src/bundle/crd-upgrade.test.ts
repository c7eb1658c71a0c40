import { expect, test } from 'vitest';
import { crd } from '../testing/objects.fixture.ts';
import { droppedStoredVersions, riskyMovesOf } from './crd-upgrade.ts';

const [small, large] = [['size'], ['size', 'backup']];

test.each([
  ['adds a field', crd({ v1: small }), crd({ v1: large }), false, []],
  ['drops a field', crd({ v1: large }), crd({ v1: small }), false, ['v1 to v1']],
  ['stores a poorer version', crd({ v1: large }), crd({ v1: large, v2: small }), false, ['v1 to v2']],
  ['converts to a poorer version', crd({ v1: large }), crd({ v1: large, v2: small }), true, []],
  ['converts, but narrows what is stored', crd({ v1: large }), crd({ v1: small, v2: large }), true, ['v1 to v1']],
  [
    'stops keeping unknown fields',
    crd({ v1: small }, { preserveUnknownFields: true }),
    crd({ v1: small }),
    false,
    ['v1 to v1'],
  ],
])('an upgrade that %s', (_, live, next, ...[isConverted, expected]) => {
  const moves = riskyMovesOf({ live, next, isConverted, losesConversion: false });
  expect(moves.map(({ old, version }) => `${old.name} to ${version.name}`)).toEqual(expected);
});

test.each([
  [['v2'], []],
  [['v1', 'v2'], ['v1']],
])('with objects stored in %j, a CRD that has only v2 would lose %j', (stored, expected) => {
  expect(droppedStoredVersions(crd({ v1: [], v2: [] }, { stored }), [{ name: 'v2' }])).toEqual(expected);
});
