import { expect, test } from 'vitest';
import { cacheOf, crd, csv, plan } from '../testing/objects.fixture.ts';
import { owning } from '../testing/samples.fixture.ts';
import {
  cameWith,
  isAheadOf,
  isForeignCrd,
  isOnlyOf,
  markFor,
  MAX_MARKED,
  staleMarksOf,
  WRITTEN_BY,
} from './crd-marks.ts';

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

function markedBy(installed, operators) {
  const names = Array.from({ length: operators }, (_, index) => [`operators.coreos.com/app.${index}`, '']);
  const live = crd({ v1: [] }, { metadata: { labels: Object.fromEntries(names) } });
  return { ...live, metadata: { ...live.metadata, annotations: Object.fromEntries([markFor(installed, live)]) } };
}

test("a crowded CRD's mark holds for the same bundle in every namespace, and makes it no tenant's alone", () => {
  const [roomy, crowded] = [markedBy(app, MAX_MARKED - 1), markedBy(app, MAX_MARKED)];
  const twin = csv('app.v2.0.0', { ...owning('Widget'), namespace: 'elsewhere' });
  const namesake = csv('app.v2.0.0', { ...owning('Gadget'), namespace: 'elsewhere' });
  expect([app, twin, namesake].map((one) => cameWith(one, roomy))).toEqual([true, false, false]);
  expect([app, twin, namesake].map((one) => cameWith(one, crowded))).toEqual([true, true, false]);
  expect([roomy, crowded].map((live) => isOnlyOf('own', live))).toEqual([true, false]);
  expect(isAheadOf(csv('app.v1.0.0', owning('Widget')), crowded, cacheOf(twin))).toBe(true);
});

test.each([0, MAX_MARKED])(
  'with %i Operators, a mark is stale once no CSV has it and no plan is writing one',
  (count) => {
    const writing = { ...plan([]), spec: { approved: true, clusterServiceVersionNames: ['app.v2.0.0'] } };
    const stale = (...objects) => staleMarksOf(markedBy(app, count), cacheOf(...objects)).length;
    expect([stale(app), stale(writing), stale({ ...writing, status: { phase: 'Complete' } }), stale()]).toEqual([
      0, 0, 1, 1,
    ]);
  },
);
