import { expect, it } from 'vitest';
import { poolFixture, specFixture } from '../../model/spec.fixture.ts';
import { bootstrapPodOf, statefulSetOf } from './workloads.ts';

const [HOST, ZONE] = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'];
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

function templateOf(fields) {
  const cluster = specFixture(fields);
  return statefulSetOf(cluster, cluster.nodePools[0], { replicas: 3, inputs: '' }).spec.template;
}
const near = (topologyKey) => ({ topologyKey, labelSelector: { matchLabels: { app: 'other' } } });
const onDisks = (...values) => ({ matchExpressions: [{ key: 'disk', operator: 'In', values }] });
const ofNodes = { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [onDisks('ssd'), onDisks('nvme')] } } };

it.each([
  ['no affinity', undefined, true],
  ["a chart's empty default", {}, true],
  ['an affinity to nodes', ofNodes, true],
  [
    'a distance from another app',
    { podAntiAffinity: { [PREFERRED]: [{ weight: 1, podAffinityTerm: near(HOST) }] } },
    true,
  ],
  ['an affinity to a zone', { podAffinity: { [REQUIRED]: [near(ZONE)] } }, true],
  ['a need to share a host', { podAffinity: { [REQUIRED]: [near(HOST)] } }, false],
  ['a wish to share a host', { podAffinity: { [PREFERRED]: [{ weight: 1, podAffinityTerm: near(HOST) }] } }, false],
  ['an empty podAntiAffinity', { ...ofNodes, podAntiAffinity: {} }, false],
])('with %s, keeps that, and adds the spread over hosts unless that is unwanted', (_, affinity, isSpread) => {
  const rendered = templateOf({ pool: { affinity } }).spec.affinity;
  const ours = { weight: 100, podAffinityTerm: expect.objectContaining({ topologyKey: HOST }) };
  const podAntiAffinity = { [PREFERRED]: [...(affinity?.podAntiAffinity?.[PREFERRED] ?? []), ours] };
  expect(rendered).toEqual({ ...affinity, ...(isSpread && { podAntiAffinity }) });
});

it("leaves a user's affinity alone in the first format, so that upgrading the operator restarts nothing", () => {
  expect(templateOf({ pool: { affinity: ofNodes }, templateFormat: 1 }).spec.affinity).toEqual(ofNodes);
});

it('lets the bootstrap pod neither keep a pool off its host nor wait for a zone', () => {
  const { spec } = bootstrapPodOf(specFixture({ pool: { zoneAwareness: {} } }));
  expect(spec.affinity).toBeUndefined();
  expect(JSON.stringify(spec)).not.toContain('zone');
  expect(templateOf({}).spec.affinity.podAntiAffinity[PREFERRED][0].podAffinityTerm.labelSelector).toMatchObject({
    matchExpressions: [{ key: 'opensearch.org/opensearch-nodepool', operator: 'Exists' }],
  });
});

it.each([
  [undefined, [[ZONE, 'ScheduleAnyway']]],
  [
    [{ topologyKey: HOST, whenUnsatisfiable: 'DoNotSchedule' }],
    [
      [HOST, 'DoNotSchedule'],
      [ZONE, 'ScheduleAnyway'],
    ],
  ],
  [[{ topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' }], [[ZONE, 'DoNotSchedule']]],
])('with the constraints %j, spreads by %j', (topologySpreadConstraints, expected) => {
  const { spec } = templateOf({ pool: { zoneAwareness: {}, topologySpreadConstraints } });
  expect(spec.topologySpreadConstraints.map((one) => [one.topologyKey, one.whenUnsatisfiable])).toEqual(expected);
});

it("asks for the label in each of the user's terms, and takes it out of the pool's own labels", () => {
  const pool = { zoneAwareness: { topologyKey: 'rack' }, affinity: ofNodes, labels: { rack: 'one', team: 'a' } };
  const { metadata, spec } = templateOf({ pool });
  expect(
    spec.affinity.nodeAffinity[REQUIRED].nodeSelectorTerms.map(({ matchExpressions }) => matchExpressions),
  ).toEqual(['ssd', 'nvme'].map((disk) => [...onDisks(disk).matchExpressions, { key: 'rack', operator: 'Exists' }]));
  expect([metadata.labels.rack, metadata.labels.team]).toEqual([undefined, 'a']);
});

const aware = (roles) => poolFixture({ component: 'aware', roles, zoneAwareness: {} });
const [inFile, inEnv] = [
  { additionalConfig: { 'node.attr.zone': 'x' } },
  { env: [{ name: 'node.attr.zone', value: 'x' }] },
];
it.each([
  ['asks for it', { zoneAwareness: {} }, undefined, true],
  ['asks for it, and names a zone in its file', { zoneAwareness: {}, ...inFile }, undefined, true],
  ['asks for it, and names a zone in its env', { zoneAwareness: {}, ...inEnv }, undefined, false],
  ['holds shards beside one that asks', {}, aware(['data']), true],
  ['has its own, beside one that asks', inFile, aware(['data']), false],
  ['only manages, beside one that asks', { roles: ['cluster_manager'] }, aware(['data']), false],
  ['holds shards beside managers that ask', {}, aware(['cluster_manager']), false],
])('whether a pool waits for its zone, if it %s', (_, fields, other, waits) => {
  const { spec } = templateOf({ nodePools: [poolFixture(fields), ...(other ? [other] : [])] });
  const variable = spec.containers[0].env.find(({ name }) => name === 'node.attr.zone');
  expect(variable?.valueFrom?.fieldRef.fieldPath).toBe(waits ? `metadata.labels['${ZONE}']` : undefined);
  expect(spec.initContainers[0].command[2].includes('until [ -s /mnt/zone/zone ]')).toBe(waits);
  expect(spec.topologySpreadConstraints !== undefined).toBe('zoneAwareness' in fields);
});

it('reads a null podAntiAffinity as none', () => {
  expect(templateOf({ pool: { affinity: { podAntiAffinity: null } } })).toEqual(templateOf({}));
});
