import { expect, test } from 'vitest';
import { contextFixture, OURS, podFixture, setFixture } from '../../context/cluster-context.fixture.ts';
import { poolFixture } from '../../model/spec.fixture.ts';
import { desiredSet, mustRecreate } from './statefulsets.ts';

test.each([
  ['adds replicas at once', 5, {}, 5],
  ['never lowers them', 1, {}, 3],
  ['keeps the pods of a set that is being recreated', 1, { sets: [], pods: [podFixture(3)] }, 4],
  [
    'keeps the size that was stored for it',
    1,
    { sets: [], pods: [], status: { pools: [{ component: 'nodes', replicas: 3 }] } },
    3,
  ],
])('%s', (_, replicas, fields, expected) => {
  expect(desiredSet(poolFixture({ replicas }), '', contextFixture(fields)).spec.replicas).toBe(expected);
});

test('Kubernetes does not restart pods that still vote, though the spec takes the role away', () => {
  expect(desiredSet(poolFixture({ roles: ['ingest'] }), '', contextFixture()).spec.updateStrategy.type).toBe(
    'OnDelete',
  );
});

test.each([
  [false, 'a new template', { jvm: '-Xmx1g' }, OURS],
  [false, 'the same size, spelled otherwise', { diskSize: '30720Mi' }, OURS],
  [true, 'a larger disk', { diskSize: '40Gi' }, OURS],
  [true, 'new claim labels', { persistence: { pvc: { labels: { a: 'b' } } } }, OURS],
  [true, "the original's set", {}, {}],
])('recreating is %s for %s', (expected, _, pool, labels) => {
  expect(mustRecreate(setFixture({}, { labels }), setFixture({ pool }))).toBe(expected);
});
