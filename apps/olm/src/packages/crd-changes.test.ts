import { expect, test } from 'vitest';
import { crdWith } from '../testing/samples.fixture.ts';
import { crdChange } from './crd-changes.ts';

const crd = (fields, version) => {
  const made = crdWith('Gear', 'example.com', fields);
  Object.assign(made.spec.versions[0], version);
  return made;
};
const size = { type: 'integer' };

test.each(
  [
    [crd({ size: { ...size, description: 'New words' } }), []],
    [crd({ size, disk: { type: 'object', properties: { size } } }), ['v1 adds spec.disk']],
    [crd({}), ['v1 removes spec.size']],
    [crd({ size: { ...size, maximum: 3 } }), ['v1 changes the rules of spec.size']],
    [crd({ size }, { served: false }), ['v1 is no longer served']],
    [crd({ size }, { name: 'v2' }), ['v1 is removed', 'v2 is added', 'v2 becomes the stored version']],
  ].map((row) => row.toReversed()),
)('an upgrade shows %j', (notes, next) => {
  expect(crdChange('gears', crd({ size }), next)).toEqual({
    name: 'gears',
    change: notes.length > 0 ? 'changed' : 'unchanged',
    notes,
  });
});
