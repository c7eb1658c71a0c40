// One secured cluster's life, with certificates that last minutes. Each test begins where the last one ended.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { Deployment, Event, PersistentVolumeClaim, Pod, Secret } from '@ballast/framework/kinds';
import { createAuthority, dataOf, issueCertificate, splitCertificates } from '@ballast/framework/pki';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { beforeAll, expect, it } from 'vitest';
import { dashboardsImage } from './dashboards.fixture.ts';
import { useOpenSearch } from './pods.fixture.ts';
import { PATIENCE } from './site.fixture.ts';
import { pool, SECURED, SECURITY_API as API, specOf } from './specs.ts';

const PLUGINS = ['opensearch-security'];
const PASSWORD = 'made-by-API-9f!k2';
const roles = (permission) =>
  `\uFEFF_meta:\r\n  type: roles\r\n  config_version: 2\r\nfrom_file:\r\n  cluster_permissions: [${permission}]\r\n`;

describeUnless(whyNoRealPods(), 'a secured OpenSearch cluster', () => {
  const { open, push, startOperator } = useOpenSearch({ '2.19.1': PLUGINS });
  let operator, site, search, data, operations;

  beforeAll(async () => {
    await push('opensearchproject/opensearch-dashboards:2.19.1', await dashboardsImage());
    operator = await startOperator();
    site = await open();
    ({ search, data, operations } = site);
  });

  const statusAs = (username, password) =>
    site.statusOf('/_plugins/_security/authinfo', { login: { username, password } });

  /** The certificate that each node shows on a port. The transport port asks for one in return. */
  async function served(port) {
    const [cert, key] = await Promise.all(
      ['crt', 'key'].map((part) => search.secretText('search-transport-cert', `search-nodes-0.${part}`)),
    );
    const shown = (await search.pods()).map(async (pod) => {
      const { host, port: local } = await search.addressOf(pod, port);
      const socket = connect({
        host,
        port: local,
        rejectUnauthorized: false,
        ...(port === 'transport' && { cert, key }),
      });
      await once(socket, 'secureConnect').finally(() => socket.end());
      return new X509Certificate(socket.getPeerCertificate().raw);
    });
    return Promise.all(shown);
  }
  const allServed = async () => [...(await served('http')), ...(await served('transport'))];

  /** No pod or container restarts, and no request fails. */
  async function seamlessly(operation) {
    const runs = async () => (await search.pods()).map(({ status }) => status.containerStatuses[0].containerID);
    const before = await runs();
    const failures = data.failures.length;
    await site.underWrites(operation);
    expect(data.failures.slice(failures)).toEqual([]);
    expect(await runs()).toEqual(before);
  }

  it('forms with a random password, and lets nobody else in', async () => {
    await site.secret('config', { 'roles.yml': roles('cluster_monitor') });
    await site.apply(PersistentVolumeClaim, 'backups', {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    const lifetime = { generate: true, duration: '4m' };
    await site.create(
      specOf([pool('nodes', 3)], {
        security: {
          tls: { transport: { ...lifetime, perNode: true }, http: lifetime },
          config: { securityConfigSecret: { name: 'config' } },
        },
        general: {
          additionalConfig: { 'path.repo': '/backups' },
          additionalVolumes: [{ name: 'backups', path: '/backups', persistentVolumeClaim: { claimName: 'backups' } }],
          snapshotRepositories: [{ name: 'backups', type: 'fs', settings: { location: '/backups/all' } }],
        },
      }),
    );
    await operations.ready();
    expect([
      await statusAs('admin', 'admin'),
      await statusAs('kibanaserver', 'kibanaserver'),
      await statusAs('logstash', 'logstash'),
    ]).toEqual([401, 401, 401]);
    expect(Object.keys(await search.ask(`${API}/internalusers`)).sort()).toEqual(['admin', 'kibanaserver']);
    expect((await search.ask(`${API}/roles/from_file`)).from_file.cluster_permissions).toEqual(['cluster_monitor']);
    await data.import({ shards: 3, replicas: 1 });
  });

  it('serves renewed certificates from every node', async () => {
    const old = (await allServed()).map(({ serialNumber }) => serialNumber);
    const stale = async () => (await allServed()).filter(({ serialNumber }) => old.includes(serialNumber)).length;
    await seamlessly(() => expect.poll(stale, { ...PATIENCE, interval: 3000 }).toBe(0));
  });

  it("moves to a CA of the user's, laid out as cert-manager's, and then trusts no other", async () => {
    const authority = await createAuthority({ commonName: 'company' });
    await site.apply(Secret, 'company-ca', { data: dataOf(authority) });
    await seamlessly(async () => {
      await operations.change(({ security: { tls } }) => {
        for (const side of Object.values(tls))
          Object.assign(side, { caSecret: { name: 'company-ca' }, duration: '24h' });
      });
    });
    expect((await allServed()).map(({ issuer }) => issuer)).toEqual(Array(6).fill('CN=company'));
    for (const side of ['http', 'transport'])
      expect(splitCertificates(await search.secretText(`search-${side}-cert`, 'ca.crt'))).toEqual(
        splitCertificates(authority.cert),
      );
  });

  it('serves an HTTP certificate that the user supplies', async () => {
    const authority = await createAuthority({ commonName: 'public' });
    const leaf = await issueCertificate(authority, {
      commonName: 'supplied',
      hosts: ['search', `search.${site.namespace}.svc.cluster.local`],
    });
    await site.apply(Secret, 'supplied', { data: { ...dataOf(leaf), 'ca.crt': btoa(authority.cert) } });
    await seamlessly(() => operations.change(({ security: { tls } }) => (tls.http = { secret: { name: 'supplied' } })));
    expect((await served('http')).map(({ subject }) => subject)).toEqual(Array(3).fill('CN=supplied'));
  });

  it('applies only what changed in the security config, so that users and roles made by API stay', async () => {
    await site.put(`${API}/internalusers/ada`, { password: PASSWORD });
    await site.put(`${API}/roles/by_api`, { cluster_permissions: ['cluster_monitor'] });
    const users = `_meta: {type: internalusers, config_version: 2}\nfrom_file: {hash: "$2y$12$${'a'.repeat(53)}"}`;
    await site.secret('config', { 'roles.yml': roles('cluster_all'), 'internal_users.yml': users });
    await expect.poll(() => site.statusOf(`${API}/internalusers/from_file`)).toBe(200);
    expect((await search.ask(`${API}/roles/from_file`)).from_file.cluster_permissions).toEqual(['cluster_all']);
    expect([
      await statusAs('ada', PASSWORD),
      await site.statusOf(`${API}/roles/by_api`),
      await site.statusOf('/'),
    ]).toEqual([200, 200, 200]);
  });

  it('changes the admin password with one edit of a Secret, and shows it nowhere', async () => {
    const [passwords, before] = [
      [await search.secretText('search-admin-password', 'password'), 'chosen by the user'],
      await site.uids(),
    ];
    await site.client.patch(
      Secret,
      { namespace: site.namespace, name: 'search-admin-password' },
      { stringData: { password: passwords[1] } },
    );
    // The old one is tried first, so one of the two must work at every moment.
    const working = async () => {
      if ((await statusAs('admin', passwords[0])) === 200) return 'old';
      return (await statusAs('admin', passwords[1])) === 200 ? 'new' : 'neither';
    };
    const seen = new Set();
    await expect.poll(async () => seen.add(await working()).has('new'), { timeout: 60_000, interval: 100 }).toBe(true);
    expect(seen).not.toContain('neither');
    await operations.ready();
    expect([await site.uids(), await statusAs('ada', PASSWORD)]).toEqual([before, 200]);
    const shown = JSON.stringify([
      operator.logs,
      await operations.get(),
      await search.pods(),
      await site.client.list(Event, { namespace: site.namespace }),
      await site.logOf('search-nodes-0'),
    ]);
    for (const password of passwords) expect(shown).not.toContain(password);
  });

  it('takes a snapshot into its repository, and restores it', async () => {
    const [index] = data.indices;
    await site.put('/_snapshot/backups/one?wait_for_completion=true', { indices: index });
    await search.ask(`/${index}`, { method: 'DELETE' });
    await search.ask('/_snapshot/backups/one/_restore?wait_for_completion=true', {
      method: 'POST',
      body: { indices: index, include_global_state: false },
    });
    expect(await data.validate()).toEqual([]);
  });

  it('runs a fake for Dashboards, which logs in, and rolls for a new setting', async () => {
    const pods = () =>
      site.client.list(Pod, {
        namespace: site.namespace,
        selector: { matchLabels: { 'opensearch.cluster.dashboards': 'search' } },
      });
    const logs = async () => Promise.all((await pods()).map(({ metadata }) => site.logOf(metadata.name)));
    await operations.change(
      (spec) =>
        (spec.dashboards = {
          enable: true,
          basePath: '/logs',
          tls: { enable: true, generate: true },
          pluginsList: ['a b'],
        }),
    );
    expect(await logs()).toEqual([expect.stringContaining('plugin install a b')]);
    await operations.change(({ dashboards }) => (dashboards.additionalConfig = { 'logging.verbose': 'true' }));
    await expect.poll(logs).toEqual([expect.stringContaining('logging.verbose: true')]);
    await operations.change(({ dashboards }) => (dashboards.enable = false));
    await expect.poll(() => site.get(Deployment, 'search-dashboards')).toBeUndefined();
  });

  it('restarts and scales under writes', async () => {
    await site.underWrites(() => operations.restart());
    await site.underWrites(() => operations.scale('nodes', 4));
    expect(await site.nodes()).toHaveLength(4);
  });
});

const missing = process.env.BALLAST_ALL_PLUGINS
  ? whyNoRealPods()
  : 'BALLAST_ALL_PLUGINS does not say that Maven serves the security plugin for 3.5.0';

describeUnless(missing, 'a secured upgrade', () => {
  const { open, startOperator } = useOpenSearch({ '2.19.1': PLUGINS, '3.5.0': PLUGINS });

  it('goes from 2.19.1 to 3.5.0 under writes', async () => {
    await startOperator();
    const site = await open();
    await site.create(specOf([pool('nodes', 3)], { security: SECURED }));
    await site.operations.ready();
    await site.data.import({ shards: 3, replicas: 1 });
    await site.underWrites(() => site.operations.upgrade('3.5.0'));
    expect(await site.nodes('version')).toEqual(Array(3).fill({ version: '3.5.0' }));
  });
});
