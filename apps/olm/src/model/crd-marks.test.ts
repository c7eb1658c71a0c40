import { expect, test } from 'vitest';
import { cacheOf, crd, csv } from '../testing/objects.fixture.ts';
import { owning } from '../testing/samples.fixture.ts';
import { isAheadOf, isForeignCrd, isOnlyOf, WRITTEN_BY } from './crd-marks.ts';

const app = csv('app.v2.0.0', { ...owning('Widget'), replaces: 'app.v9.0.0' });
const writtenBy = (mark, versions = { v1: [] }) => crd(versions, { metadata: { annotations: { [WRITTEN_BY]: mark } } });

test.each([
  ['an earlier version', writtenBy('app 1.0.0'), false],
  ['a later version', writtenBy('app 3.0.0'), true],
  ['a later version that lacks our API', writtenBy('app 3.0.0', { v2: [] }), false],
  ['the higher version that we replace', writtenBy('app 9.0.0'), false],
  ['another package', writtenBy('other 3.0.0'), false],
])('whether to keep a CRD written by %s', (_, live, expected) => {
  expect(isAheadOf(app, live, cacheOf(csv('app.v9.0.0')))).toBe(expected);
});

test.each([
  [{}, true],
  [{ labels: { 'olm.managed': 'true' } }, false],
  [{ annotations: { 'operatorframework.io/installed-alongside-1': 'own/other.v1.0.0' } }, false],
  [{ annotations: { 'ballast.dev/hand-over-to': 'own/app' } }, false],
  [{ annotations: { 'ballast.dev/hand-over-to': 'own/other' } }, true],
])('a CRD with %j is foreign: %s', (metadata, expected) => {
  expect(isForeignCrd({ metadata }, app)).toBe(expected);
});

test.each([
  [[], false],
  [['own/app.v1.0.0', 'own/other.v1.0.0'], true],
  [['own/app.v1.0.0', 'elsewhere/app.v1.0.0'], false],
])("a CRD that came with %j is the tenant's alone: %s", (csvs, expected) => {
  const marks = csvs.map((ref, index) => [`operatorframework.io/installed-alongside-${index}`, ref]);
  expect(isOnlyOf('own', { metadata: { annotations: Object.fromEntries(marks) } })).toBe(expected);
});
