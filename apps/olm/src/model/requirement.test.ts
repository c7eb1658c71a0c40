import { expect, test } from 'vitest';
import { provides } from '../testing/samples.fixture.ts';
import { CapabilityReader } from './capabilities.ts';
import { parseConstraint, testFor } from './requirement.ts';

const operator = new CapabilityReader().read('a.v1.2.0', [
  { type: 'olm.package', value: { packageName: 'a', version: '1.2.0' } },
  provides('Disk'),
]);
const api = (kind) => ({ gvk: provides(kind).value });
const version = (versionRange) => ({ package: { packageName: 'a', versionRange } });
const cel = (rule) => ({ cel: { rule } });

test.each([
  [api('Disk'), true],
  [api('Tape'), false],
  [version('1.x'), true],
  [version('>=2.0.0'), false],
  [{ all: { constraints: [api('Disk'), version('1.x')] } }, true],
  [{ all: { constraints: [api('Disk'), api('Tape')] } }, false],
  [{ any: { constraints: [api('Tape'), version('1.x')] } }, true],
  [{ not: { constraints: [api('Tape')] } }, true],
  [{ not: { constraints: [api('Tape'), api('Disk')] } }, false],
  [cel('properties.exists(p, p.type == "olm.package" && semver_compare(p.value.version, "1.1") > 0)'), true],
  [cel('properties.exists(p, p.type == "certified")'), false],
  [cel('properties[99].type == ""'), false],
])('an operator meets %j: %s', (constraint, expected) => {
  expect(testFor(parseConstraint(constraint))(operator)).toBe(expected);
});

test.each([
  ['nothing', {}, 'exactly one of'],
  ['two things', { ...api('Disk'), ...version('1.x') }, 'exactly one of'],
  ['a long rule', cel('1'.repeat(4097)), 'at most 4096 characters'],
  ['a deep rule', cel(`${'('.repeat(17)}1${')'.repeat(17)}`), 'at most 16 brackets'],
  ['a long message', { ...api('Disk'), failureMessage: 'x'.repeat(128 * 1024) }, '128 KiB'],
])('a constraint with %s is refused', (_, constraint, message) => {
  expect(() => testFor(parseConstraint(constraint))).toThrow(message);
});
