// A secured cluster of three nodes as the original operator leaves it, made by hand from its documented layout.
import { createPrivateKey } from 'node:crypto';
import { objectPath, ownerReference } from '@ballast/framework';
import { ConfigMap, Secret, Service, StatefulSet } from '@ballast/framework/kinds';
import { createAuthority, dataOf, issueCertificate } from '@ballast/framework/pki';
import { hash } from 'bcryptjs';
import { kindOf, pool, SECURED, SHARED_MACHINE, SMALL, specOf } from './specs.ts';

export const LINES = {
  2.8: { group: 'opensearch.opster.io', family: 'opster.io', finalizer: 'Opster', password: 'admin' },
  '3.x': {
    group: 'opensearch.org',
    family: 'opensearch.org',
    finalizer: 'Opensearch',
    password: 'made by the original',
  },
};
const CONFIG = '/usr/share/opensearch/config';

async function withStatus({ client, namespace }, kind, draft, status) {
  const made = await client.create(kind, { ...draft, metadata: { ...draft.metadata, namespace } });
  return client.request({ method: 'PUT', path: objectPath(kind, made.metadata, 'status'), body: { ...made, status } });
}

export async function layOutCluster(site, line) {
  const { family, finalizer, password } = LINES[line];
  const status = { phase: 'RUNNING', initialized: true, version: '2.19.1', componentsStatus: [] };
  const resource = await withStatus(
    site,
    site.kind,
    { metadata: { name: 'search', finalizers: [finalizer] }, spec: specOf([pool('nodes', 3)], { security: SECURED }) },
    status,
  );
  const cluster = { [`${family}/opensearch-cluster`]: 'search' };
  const labels = { ...cluster, [`${family}/opensearch-nodepool`]: 'nodes' };
  const make = (kind, name, fields, own) =>
    site.client.create(kind, {
      metadata: { namespace: site.namespace, name, labels: own, ownerReferences: [ownerReference(resource)] },
      ...fields,
    });

  const authority = await createAuthority({ commonName: 'search', days: 3650 });
  const key = createPrivateKey(authority.key).export({ type: 'pkcs1', format: 'pem' });
  await make(Secret, 'search-ca', { data: dataOf({ ...authority, key }, 'ca') });
  const hosts = ['', `.${site.namespace}`, `.${site.namespace}.svc`, `.${site.namespace}.svc.cluster.local`].map(
    (end) => `search${end}`,
  );
  for (const [side, request] of Object.entries({
    transport: { hosts },
    http: { hosts },
    admin: { commonName: 'admin' },
  })) {
    const leaf = await issueCertificate(authority, { commonName: 'search', unit: 'search', days: 365, ...request });
    await make(Secret, `search-${side}-cert`, {
      type: 'kubernetes.io/tls',
      data: { ...dataOf(leaf), 'ca.crt': btoa(authority.cert) },
    });
  }
  const users = {
    _meta: { type: 'internalusers', config_version: 2 },
    admin: { hash: await hash(password, 4), reserved: true, backend_roles: ['admin'] },
  };
  await make(Secret, 'search-security-config-generated', {
    stringData: { 'internal_users.yml': JSON.stringify(users) },
  });
  await make(Secret, 'search-admin-password', { stringData: { username: 'admin', password } });

  const security = {
    ...Object.fromEntries(
      ['transport', 'http'].flatMap((side) =>
        Object.entries({ pemcert: 'tls.crt', pemkey: 'tls.key', pemtrustedcas: 'ca.crt' }).map(([what, file]) => [
          `ssl.${side}.${what}_filepath`,
          `tls-${side}/${file}`,
        ]),
      ),
    ),
    'ssl.http.enabled': true,
    'ssl.transport.enforce_hostname_verification': false,
    nodes_dn: ['CN=search,OU=search'],
    'authcz.admin_dn': ['CN=admin,OU=search'],
    'restapi.roles_enabled': ['all_access'],
    // In place of its Job.
    allow_default_init_securityindex: true,
  };
  const settings = Object.entries(security).map(
    ([name, value]) => `plugins.security.${name}: ${JSON.stringify(value)}\n`,
  );
  await make(ConfigMap, 'search-config', { data: { 'opensearch.yml': settings.join('') } });
  const [http, transport] = [
    { name: 'http', port: 9200 },
    { name: 'transport', port: 9300 },
  ];
  await make(Service, 'search', { spec: { selector: cluster, ports: [http, transport] } }, cluster);
  await make(
    Service,
    'search-nodes',
    { spec: { clusterIP: 'None', selector: labels, ports: [http, transport] } },
    labels,
  );
  await make(
    Service,
    'search-discovery',
    { spec: { clusterIP: 'None', publishNotReadyAddresses: true, selector: cluster, ports: [transport] } },
    cluster,
  );
  await make(StatefulSet, 'search-nodes', { spec: setSpec(labels, line) }, labels);
  return resource;
}

function setSpec(labels, line) {
  const values = {
    ...SHARED_MACHINE,
    'cluster.name': 'search',
    'discovery.seed_hosts': 'search-discovery',
    // In place of its bootstrap pod.
    'cluster.initial_master_nodes': 'search-nodes-0',
    'network.bind_host': '0.0.0.0',
    'node.roles': 'cluster_manager,data',
    OPENSEARCH_JAVA_OPTS: SMALL.jvm,
  };
  const env = [
    ...Object.entries(values).map(([name, value]) => ({ name, value })),
    { name: 'network.publish_host', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ...(line === '2.8'
      ? []
      : [
          {
            name: 'OPENSEARCH_INITIAL_ADMIN_PASSWORD',
            valueFrom: { secretKeyRef: { name: 'search-admin-password', key: 'password' } },
          },
        ]),
  ];
  const container = {
    name: 'opensearch',
    image: 'docker.io/opensearchproject/opensearch:2.19.1',
    env,
    ports: [
      { name: 'http', containerPort: 9200 },
      { name: 'transport', containerPort: 9300 },
    ],
    readinessProbe: { tcpSocket: { port: 9200 }, periodSeconds: 1 },
    volumeMounts: [
      { name: 'data', mountPath: '/usr/share/opensearch/data' },
      { name: 'config', mountPath: `${CONFIG}/opensearch.yml`, subPath: 'opensearch.yml' },
      { name: 'users', mountPath: `${CONFIG}/opensearch-security/internal_users.yml`, subPath: 'internal_users.yml' },
      ...['transport', 'http'].map((side) => ({ name: `${side}-cert`, mountPath: `${CONFIG}/tls-${side}` })),
    ],
  };
  const volumes = [
    { name: 'config', configMap: { name: 'search-config' } },
    { name: 'users', secret: { secretName: 'search-security-config-generated' } },
    ...['transport', 'http'].map((side) => ({ name: `${side}-cert`, secret: { secretName: `search-${side}-cert` } })),
  ];
  return {
    replicas: 3,
    serviceName: 'search',
    selector: { matchLabels: labels },
    podManagementPolicy: 'OrderedReady',
    updateStrategy: { type: 'OnDelete' },
    template: { metadata: { labels }, spec: { securityContext: { fsGroup: 1000 }, containers: [container], volumes } },
    volumeClaimTemplates: [
      {
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      },
    ],
  };
}

/** One of the nine kinds, as the original has left it after making the thing. */
export function layOutObject(site, line, { kind, name, spec, status }) {
  const { group, family } = LINES[line];
  const draft = {
    metadata: { name, finalizers: [`${family}/opensearch-data`] },
    spec: { opensearchCluster: { name: 'search' }, ...spec },
  };
  return withStatus(site, kindOf(kind, group), draft, { state: 'CREATED', ...status });
}
