import { expect, test } from 'vitest';
import { needs, provides, requires } from '../testing/samples.fixture.ts';
import { CapabilityReader, dependsOn } from './capabilities.ts';

const operator = (...properties) => new CapabilityReader().read('name', properties);
const provider = operator({ type: 'olm.package', value: { packageName: 'a', version: '1.0.0' } }, provides('Disk'));
const list = `[${Array(200).fill(1).join()}]`;

test.each([
  ['its API', requires('Disk'), true],
  ['another API', requires('Tape'), false],
  ['its package', needs('a', '1.x'), true],
  ['another version', needs('a', '2.x'), false],
  [
    'a rule past the step limit',
    { type: 'olm.constraint', value: { cel: { rule: `${list}.exists(x, ${list}.exists(y, false))` } } },
    true,
  ],
])('an operator that requires %s depends on it: %#', (_, property, expected) => {
  expect(dependsOn(operator(property), provider)).toBe(expected);
});
