import { expect, it } from 'vitest';
import { poolFixture, specFixture } from '../../model/spec.fixture.ts';
import { invalidFields } from './invalid-fields.ts';

const refusals = (fields) => invalidFields(specFixture(fields));

it.each([
  {},
  { general: { version: '3' } },
  { general: { version: '3.0.0-beta1' }, pool: { roles: ['master'], diskSize: 1_000_000_000 } },
  { security: { tls: { http: { enabled: false } }, config: { adminSecret: { name: '' } } } },
  { general: { pluginsList: [], command: '', monitoring: { enable: false } }, dashboards: { enable: false } },
  { pool: { probes: {}, pdb: { enable: false }, persistence: { pvc: {} } } },
  { general: { additionalConfig: { 'plugins.security.disabled': 'true' } } },
])('accepts %j', (fields) => {
  expect(refusals(fields)).toEqual([]);
});

it.each(
  [
    ['metadata.name: write', { name: 'a'.repeat(52) }, 2],
    ['spec.general.version: write', { general: { version: 'latest' } }],
    ['spec.general.version: the exporter', { general: { version: '3', monitoring: { enable: true } } }],
    ['spec.general.serviceName: write', { general: { serviceName: 'Search' } }, 2],
    ['spec.general.serviceName: two Services', { general: { serviceName: 'logs-discovery' } }],
    ['spec.general.httpPort', { general: { httpPort: 9300 } }],
    ['spec.general.httpPort', { general: { httpPort: 0 } }],
    ['spec.bootstrap.diskSize', { bootstrap: { diskSize: '1GB' } }],
    ['spec.nodePools: give', { pool: { roles: ['data'] } }],
    ['spec.nodePools: give', { pool: { replicas: 0 } }],
    ['spec.nodePools[1].component: two pools', { nodePools: [poolFixture(), poolFixture()] }],
    ['spec.nodePools[0].component: that name', { pool: { component: 'bootstrap' } }],
    ['spec.nodePools[0].component: logs-a', { pool: { component: 'a'.repeat(48) } }],
    ['spec.nodePools[0].replicas', { pool: { replicas: 1001 } }],
    ['spec.nodePools[0].diskSize', { pool: { diskSize: '30 GB' } }],
    [
      'spec.general.additionalConfig: discovery',
      { general: { additionalConfig: { 'discovery.type': 'single-node' } } },
    ],
    ['spec.nodePools[0].env: cluster', { pool: { env: [{ name: 'cluster.initial_master_nodes', value: 'a' }] } }],
    [
      'spec.security.tls.transport.nodesDn',
      { security: { tls: { http: {}, transport: { secret: { name: 'mine' } } } } },
    ],
    ['spec.security.tls.http.adminDn', { security: { tls: { http: {} }, config: { adminSecret: { name: 'admin' } } } }],
    ['spec.security.tls.http.duration', { security: { tls: { http: { duration: '1 year' } } } }],
    ['spec.general.operatorClusterURL', { general: { operatorClusterURL: 'https://search.example' } }],
    ['spec.general.additionalVolumes[0]: give', { general: { additionalVolumes: [{ name: 'a', path: '/a' }] } }],
    [
      'spec.general.additionalVolumes[0].name',
      { general: { additionalVolumes: [{ name: 'data', path: '/a', emptyDir: {} }] } },
    ],
    ['spec.nodePools[0].persistence', { pool: { persistence: { emptyDir: {}, pvc: {} } } }],
    ['spec.nodePools[0].pdb', { pool: { pdb: { enable: true } } }],
  ].map(([line, fields, count = 1]) => [line, fields, count]),
)('refuses with "%s": %j', (line, fields, count) => {
  expect(refusals(fields)).toContainEqual(expect.stringContaining(line));
  expect(refusals(fields)).toHaveLength(count);
});
