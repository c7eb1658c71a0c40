import { expect, it } from 'vitest';
import { configFor } from '../cluster/render/config.ts';
import { statefulSetOf } from '../cluster/render/workloads.ts';
import { invalidFields } from '../cluster/validation/invalid-fields.ts';
import { unsafeChanges } from '../cluster/validation/unsafe-changes.ts';
import { effectiveSpec } from './effective-spec.ts';
import { OPEN, poolFixture, SECURED, specFixture } from './spec.fixture.ts';
import { tlsOf } from './tls.ts';

function effective(fields, { sets = [], identity, status = sets.length > 0 ? { initialized: true } : {} } = {}) {
  const { name, namespace, ...spec } = specFixture(fields);
  return effectiveSpec(
    { metadata: { name, namespace }, spec, status },
    { live: { sets, pods: [] }, identity, claimOf: () => undefined },
  );
}
const setOf = ({ cluster }) => statefulSetOf(cluster, cluster.nodePools[0], { replicas: 3, inputs: '' });
const variables = (result) =>
  Object.fromEntries(setOf(result).spec.template.spec.containers[0].env.map(({ name, value }) => [name, value]));

/** A StatefulSet of the original's, which mounts these below `config`. */
function original(mounted, { env = {}, initContainers, storageClassName, more = [] } = {}) {
  const container = {
    name: 'opensearch',
    image: 'opensearch:2.19.1',
    env: [
      ...Object.entries({ 'node.roles': 'cluster_manager,data', ...env }).map(([name, value]) => ({ name, value })),
      ...more,
    ],
    volumeMounts: mounted.map((path) => ({ mountPath: `/usr/share/opensearch/config/${path}` })),
  };
  const claim = { spec: { storageClassName, accessModes: ['ReadWriteOnce'] } };
  const spec = { template: { spec: { containers: [container], initContainers } }, volumeClaimTemplates: [claim] };
  return { metadata: { labels: { 'opster.io/opensearch-nodepool': 'nodes' } }, spec };
}
const WITH_TLS = ['opensearch.yml', 'tls-transport', 'tls-http'];
const THIRD_LINE = { more: [{ name: 'OPENSEARCH_INITIAL_ADMIN_PASSWORD', valueFrom: {} }] };
const TRANSPORT = { tls: { transport: { generate: true } } };

it.each([
  [true, {}],
  [true, { security: {} }],
  [true, { security: TRANSPORT }],
  [true, { security: { config: { adminCredentialsSecret: { name: 'mine' } } } }],
  [true, { general: { version: '1.3.0' } }],
  [true, { general: { additionalConfig: { 'plugins.security.disabled': 'false' } } }],
  [false, { security: OPEN }],
  [false, { security: { tls: { transport: { enabled: false } } } }],
  [false, { general: { additionalConfig: { 'plugins.security.disabled': 'true' } } }],
  [false, { general: { additionalConfig: { DISABLE_SECURITY_PLUGIN: 'true' } } }],
  [false, { pool: { env: [{ name: 'DISABLE_SECURITY_PLUGIN', value: 'true' }] } }],
])('a new cluster has security (%s) with %j', (isSecured, fields) => {
  expect(tlsOf(effective(fields).cluster)?.http !== undefined).toBe(isSecured);
});

it.each(
  [
    ['TLS', original(WITH_TLS), undefined, true, false],
    ['TLS', original(WITH_TLS), TRANSPORT, true, false],
    ['TLS', original(WITH_TLS), OPEN, true, true],
    ['no TLS', original(['opensearch.yml']), undefined, false, false],
    ['no TLS', original(['opensearch.yml']), SECURED, false, true],
    ['no settings', original([]), SECURED, false, true],
    ['the plugin off', original(WITH_TLS, { env: { 'plugins.security.disabled': 'true' } }), SECURED, false, true],
    ['transport TLS under 3.x', original(WITH_TLS.slice(0, 2), THIRD_LINE), TRANSPORT, false, false],
    ['transport TLS under 2.8', original(WITH_TLS.slice(0, 2)), TRANSPORT, false, true],
  ].map(([nodes, set, security, isSecured, isRefused]) => [nodes, security, isSecured, isRefused, set]),
)(
  "the original's nodes with %s, under %j, keep their mode: secured is %s and refused is %s",
  (_, security, ...[isSecured, isRefused, set]) => {
    const { cluster, problems } = effective({ security }, { sets: [set] });
    expect([tlsOf(cluster) !== undefined, problems.length > 0]).toEqual([isSecured, isRefused]);
  },
);

it('reads the zero values that Go stores as unset', () => {
  const side = { generate: true, duration: '0s', rotateDaysBeforeExpiry: -1, caSecret: { name: '' } };
  const result = effective({
    general: { httpPort: 0 },
    pool: { diskSize: '0' },
    bootstrap: { diskSize: 0 },
    security: { tls: { transport: side, http: side } },
    dashboards: { tls: { duration: '0s' } },
  });
  expect(invalidFields(result.cluster)).toEqual([]);
  expect(setOf(result).spec.volumeClaimTemplates[0].spec.resources.requests.storage).toBe('30Gi');
  expect(variables(result)['http.port']).toBe('9200');
  expect(invalidFields(effective({ pool: { diskSize: '30 GB' } }).cluster)).toHaveLength(1);
});

it.each([
  [undefined, [], true],
  [undefined, [original(WITH_TLS)], false],
  [undefined, [original(WITH_TLS, { initContainers: [{ name: 'init-sysctl' }] })], true],
  [true, [original(WITH_TLS)], true],
])('setVMMaxMapCount %s follows the pods only when it is unset (%#)', (setVMMaxMapCount, sets, expected) => {
  expect(effective({ general: { setVMMaxMapCount } }, { sets }).cluster.general.setVMMaxMapCount).toBe(expected);
});

it("gives additionalConfig's variables to the environment, and keeps one that overrode the original's own", () => {
  const additionalConfig = {
    DISABLE_INSTALL_DEMO_CONFIG: 'true',
    TZ: 'UTC',
    'cluster.name': 'theirs',
    'node.attr.a': 'b',
  };
  const result = effective(
    { general: { additionalConfig } },
    { sets: [original(WITH_TLS, { env: additionalConfig })] },
  );
  expect(variables(result)).toMatchObject({ TZ: 'UTC', 'cluster.name': 'theirs' });
  expect(configFor(result.cluster).text).toContain('node.attr.a');
  expect(configFor(result.cluster).text).not.toMatch(/TZ|DISABLE/);
  expect(variables(effective({ general: { additionalConfig } }))['cluster.name']).toBe('logs');
});

it.each([
  ['', [], ''],
  [undefined, [], undefined],
  ['', [original(WITH_TLS)], undefined],
  [undefined, [original(WITH_TLS, { storageClassName: '' })], ''],
])('the storage class %j reaches the claim as the set has it (%#)', (storageClass, sets, expected) => {
  const result = effective({ pool: { persistence: { pvc: { storageClass } } } }, { sets });
  expect(setOf(result).spec.volumeClaimTemplates[0].spec.storageClassName).toBe(expected);
});

it("refuses to take the data role from the original's pool without roles, which has the default ones", () => {
  const sets = [original(WITH_TLS, { env: { 'node.roles': '' } })];
  expect(unsafeChanges(specFixture({ pool: { roles: [] } }), sets)).toEqual([
    expect.stringContaining('without a data role'),
  ]);
});

const at = (path) => ({ persistence: { hostPath: { path } } });

it.each([
  ['fewer nodes', [poolFixture({ replicas: 1 })], {}, ['nodes 3']],
  ['another name', [poolFixture({ component: 'fresh', replicas: 2 })], {}, ['fresh 2', 'nodes 3']],
  ["another name on the same host's folder", [poolFixture({ component: 'fresh', ...at('/a') })], at('/a'), ['fresh 3']],
])('runs the recorded pools until a manager is elected, under a spec with %s', (_, nodePools, recorded, expected) => {
  const identity = { secured: false, pools: [poolFixture(recorded)] };
  const shape = (status) =>
    effective({ nodePools }, { identity, status }).cluster.nodePools.map(
      ({ component, replicas }) => `${component} ${replicas}`,
    );
  expect(shape({})).toEqual(expected);
  expect(shape({ clusterUUID: 'u' })).toEqual([`${nodePools[0].component} ${nodePools[0].replicas}`]);
  expect(tlsOf(effective({ nodePools }, { identity }).cluster)).toBeUndefined();
});

it.each([
  ['made again', { identity: { secured: true, pools: [] } }],
  ['whose StatefulSets were deleted', { status: { initialized: true } }],
])('never opens a secured cluster %s', (_, existing) => {
  const { cluster, problems } = effective({ security: OPEN }, existing);
  expect([tlsOf(cluster) !== undefined, problems.length]).toEqual([true, 1]);
});

it('secures an open cluster that is made again with TLS', () => {
  const { cluster, problems } = effective({ security: SECURED }, { identity: { secured: false, pools: [] } });
  expect([tlsOf(cluster) !== undefined, problems]).toEqual([true, []]);
});

it('lets no single pool open the whole cluster', () => {
  const front = poolFixture({ component: 'front', env: [{ name: 'DISABLE_SECURITY_PLUGIN', value: 'true' }] });
  expect(invalidFields(effective({ nodePools: [poolFixture(), front] }).cluster)).toEqual([
    expect.stringContaining('spec.nodePools[1].env: one pool'),
  ]);
});
