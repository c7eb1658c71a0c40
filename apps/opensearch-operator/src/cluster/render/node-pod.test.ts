import { expect, it } from 'vitest';
import { SECURED, specFixture } from '../../model/spec.fixture.ts';
import { bootstrapPodOf, statefulSetOf } from './workloads.ts';

const setOf = (fields, state = {}) =>
  statefulSetOf(specFixture(fields), specFixture(fields).nodePools[0], { replicas: 3, inputs: '', ...state });
const templateOf = (fields, state) => setOf(fields, state).spec.template;
const valuesOf = ({ spec }, name) =>
  spec.containers[0].env.filter((each) => each.name === name).map((each) => each.value);
const CNAME = '-Dopensearch.transport.cname_in_publish_address=true';

it.each([
  ['cluster.name', 'logs', {}],
  ['discovery.seed_hosts', 'logs-discovery', {}],
  ['DISABLE_INSTALL_DEMO_CONFIG', 'true', {}],
  ['http.port', '9201', { general: { httpPort: 9201 } }],
  ['node.roles', 'data,master', { general: { version: '1.3.0' } }],
  ['node.roles', 'cluster_manager,search', { pool: { roles: ['warm', 'master'] } }],
  ['node.roles', 'warm', { general: { version: '3.5.0' }, pool: { roles: ['warm'] } }],
  ['OPENSEARCH_JAVA_OPTS', `-Xms512M -Xmx512M ${CNAME}`, {}],
  ['OPENSEARCH_JAVA_OPTS', `-Xms1536M -Xmx1536M ${CNAME}`, { pool: { resources: { requests: { memory: '3Gi' } } } }],
  ['OPENSEARCH_JAVA_OPTS', `-Xms1024M -Xmx1024M ${CNAME}`, { pool: { resources: { requests: { memory: 2 ** 31 } } } }],
  ['OPENSEARCH_JAVA_OPTS', `-Xms16384M -Xmx16384M ${CNAME}`, { pool: { resources: { limits: { memory: '32Gi' } } } }],
  ['OPENSEARCH_JAVA_OPTS', `-Xmx1g ${CNAME}`, { pool: { jvm: '-Xmx1g' } }],
  ['OPENSEARCH_JAVA_OPTS', 'mine', { pool: { env: [{ name: 'OPENSEARCH_JAVA_OPTS', value: 'mine' }] } }],
])('sets %s to %s', (name, value, fields) => {
  expect(valuesOf(templateOf(fields), name)).toEqual([value]);
});

it.each([
  ['1.3.0', 'cluster.initial_master_nodes'],
  ['2.19.1', 'cluster.initial_cluster_manager_nodes'],
])('on %s, only the bootstrap pod has %s', (version, name) => {
  expect(valuesOf(bootstrapPodOf(specFixture({ general: { version } })), name)).toEqual(['logs-bootstrap-0']);
  expect(valuesOf(templateOf({ general: { version } }), name)).toEqual([]);
});

it.each([
  [{}, 'docker.io/opensearchproject/opensearch:2.19.1'],
  [{ defaultRepo: 'mirror.example' }, 'mirror.example/opensearch:2.19.1'],
  [{ defaultRepo: 'mirror.example', image: 'mine:1' }, 'mine:1'],
])('with %j runs %s', (general, image) => {
  expect(templateOf({ general }).spec.containers[0].image).toBe(image);
});

it.each([
  [{ pool: { replicas: 9 } }, {}],
  [{ pool: { roles: ['data', 'master'] } }, {}],
  [{ pool: { diskSize: '50Gi', pdb: { enable: true, minAvailable: 1 } } }, {}],
  [
    { pool: { resources: { requests: { memory: '1Gi', cpu: 0.5 } } } },
    { pool: { resources: { requests: { memory: 2 ** 30, cpu: '500m' } } } },
  ],
  [
    { general: { additionalConfig: { a: 'TRUE', b: '[ "x" ]' } } },
    { general: { additionalConfig: { b: '["x"]', a: 'true' } } },
  ],
])('restarts nothing between %j and %j', (one, other) => {
  expect(templateOf(one)).toEqual(templateOf(other));
});

it.each([
  [{ general: { additionalConfig: { a: 'b' } } }, {}],
  [{ pool: { additionalConfig: { a: 'b' } } }, {}],
  [{}, { inputs: 'a volume with restartPods' }],
])('has another SHA1 in its annotation for %j and %j', (fields, state) => {
  const [before, after] = [templateOf({}), templateOf(fields, state)].map(
    ({ metadata }) => metadata.annotations['opensearch.org/config'],
  );
  expect(after).toMatch(/^[\da-f]{40}$/);
  expect(after).not.toBe(before);
});

it.each([
  [['data'], false, 'OnDelete'],
  [['search'], false, 'OnDelete'],
  [['master'], false, 'OnDelete'],
  [['ingest'], true, 'OnDelete'],
  [['ingest'], false, 'RollingUpdate'],
  [['data_hot'], false, 'RollingUpdate'],
  [[], false, 'RollingUpdate'],
])(
  'with roles %j and a pod that votes (%s), is updated by %s, and starts all pods together',
  (roles, hasStatefulPod, type) => {
    expect(setOf({ pool: { roles } }, { hasStatefulPod }).spec).toMatchObject({
      updateStrategy: { type },
      podManagementPolicy: 'Parallel',
    });
  },
);

it("keeps plugins' names out of the script", () => {
  const { command } = templateOf({ general: { pluginsList: ['a; reboot', '$(HOME)', 'a; reboot'] } }).spec
    .containers[0];
  expect(command.slice(4)).toEqual(['a; reboot', '$$(HOME)']);
  expect(command[2]).not.toContain('reboot');
});

it('gives the bootstrap pod its own plugins, or else the general ones', () => {
  const pluginsWith = (bootstrap) =>
    bootstrapPodOf(specFixture({ general: { pluginsList: ['a'] }, bootstrap })).spec.containers[0].command.slice(4);
  expect([pluginsWith({}), pluginsWith({ pluginsList: ['b'] })]).toEqual([['a'], ['b']]);
});

const HARDENED = {
  runAsNonRoot: true,
  runAsUser: 1000,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
};

it.each([
  [{}, {}],
  [{ readOnlyRootFilesystem: true }, { readOnlyRootFilesystem: true }],
  [{ runAsUser: 0 }, { runAsUser: 0, runAsNonRoot: false }],
  [{ capabilities: { add: ['IPC_LOCK'] } }, { capabilities: { add: ['IPC_LOCK'], drop: ['ALL'] } }],
  [{ privileged: true }, { privileged: true, allowPrivilegeEscalation: undefined }],
])('lays the security context %j over the hardened one', (securityContext, differences) => {
  const { containers, initContainers } = templateOf({ general: { securityContext } }).spec;
  for (const container of [...containers, ...initContainers])
    expect(container.securityContext).toEqual({ ...HARDENED, ...differences });
});

it.each([
  [undefined, 'docker.io/opensearchproject/opensearch:2.19.1'],
  [{ version: '1.36' }, 'docker.io/busybox:1.36'],
  [{ image: 'mine:1' }, 'mine:1'],
])('with initHelper %j, runs the privileged helper on %s', (initHelper, image) => {
  const { initContainers } = templateOf({ general: { setVMMaxMapCount: true }, initHelper }).spec;
  expect(initContainers.filter(({ securityContext }) => securityContext.privileged)).toMatchObject([{ image }]);
});

it.each([
  [{}, { httpGet: { scheme: 'HTTP', path: expect.stringContaining('/_count') } }],
  [{ security: SECURED }, { httpGet: { scheme: 'HTTPS', path: '/_plugins/_security/health' } }],
  [
    { security: SECURED, general: { additionalConfig: { 'plugins.security.ssl.http.clientauth_mode': 'REQUIRE' } } },
    { tcpSocket: { port: 9200 } },
  ],
  [{ pool: { probes: { readiness: { command: ['mine'] } } } }, { exec: { command: ['mine'] } }],
])('with %j, is ready by %j', (fields, probe) => {
  expect(templateOf(fields).spec.containers[0].readinessProbe).toMatchObject(probe);
});
