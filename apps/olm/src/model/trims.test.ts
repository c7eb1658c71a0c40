import { expect, test } from 'vitest';
import { cacheOf, crd } from '../testing/objects.fixture.ts';
import { RULE } from '../testing/samples.fixture.ts';
import { TRIMS, wholeCrd } from './trims.ts';

const cached = (object) => TRIMS.find(({ kind }) => kind.kind === object.kind).keep(object);

test.each([
  [{ labels: { app: 'theirs' }, annotations: { note: 'long' } }, false],
  [{ labels: { 'olm.managed': 'true' } }, true],
  [{ labels: { 'operators.coreos.com/app.own': '' } }, true],
  [{ annotations: { 'ballast.dev/hand-over-to': 'own/app' } }, true],
  [
    { ownerReferences: [{ apiVersion: 'operators.coreos.com/v1alpha1', kind: 'ClusterServiceVersion', name: 'a' }] },
    true,
  ],
])('a Role with %j keeps its rules, and its metadata: %s', (more, isWhole) => {
  const metadata = { name: 'role', namespace: 'own', uid: 'uid', resourceVersion: '1' };
  const role = { kind: 'Role', metadata: { ...metadata, ...more }, rules: [RULE] };
  expect(cached(role)).toEqual(isWhole ? role : { ...role, metadata });
});

test("the schemas of someone else's CRD are not cached, and come from the server", async () => {
  const [ours, theirs] = [crd({ v1: ['size'] }), crd({ v1: ['size'] }, { metadata: { labels: {} } })];
  expect(cached(theirs).spec.versions).toEqual([{ name: 'v1', served: true, storage: true }]);
  const read = (live, client) => wholeCrd(live.metadata.name, { cache: cacheOf(cached(live)), client });
  expect(await read(theirs, { get: () => theirs })).toBe(theirs);
  expect(await read(ours, undefined)).toBe(ours);
});
