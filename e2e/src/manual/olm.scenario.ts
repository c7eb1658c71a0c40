// OLM's pages, on a cluster where it is installed. manual.test.ts and air-gap.scenario.ts follow the others.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { busyboxImage } from '@ballast/cluster';
import { isConditionTrue, waitFor } from '@ballast/framework';
import { APIService, Deployment, NetworkPolicy, Secret, Service } from '@ballast/framework/kinds';
import { formatDocuments, parseDocuments } from '@ballast/framework/yaml';
import { formatBundle, InstallPlan, Subscription } from '@ballast/olm-api';
import { describeUnless, useControlPlane, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { pushCatalog, pushPackage } from '../bench/mirror-source.ts';
import { deploymentSpec } from '../bench/olm-catalog.ts';
import { ROOT, scratchFolder } from '../machine.fixture.ts';
import { runOperatorPod } from '../operator-pod.fixture.ts';
import { writeInto } from '../project.fixture.ts';
import { followPage } from '../walkthrough.fixture.ts';

const IMAGE = 'docker.io/team/sleeper:1';
const object = ({ apiVersion, kind }, namespace, name, { labels, ...fields } = {}) => ({
  apiVersion,
  kind,
  metadata: { namespace, name, labels },
  ...fields,
});
const namespaceOf = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
const deployment = (namespace, name) => object(Deployment, namespace, name, { spec: deploymentSpec(name, IMAGE, '1') });

describeUnless(whyNoRealPods(), 'with OLM in pods', () => {
  const cluster = useRealCluster();
  const follow = (page, options) => followPage(page, { env: { KUBECONFIG: cluster.started.kubeconfig }, ...options });
  let catalog;

  beforeAll(async () => {
    const { push } = await runOperatorPod(cluster, 'olm');
    const busybox = await busyboxImage();
    await push('team/sleeper:1', { ...busybox, config: { ...busybox.config, Cmd: ['sleep', 'infinity'] } });
    const releases = ['1.0.0', '1.1.0'].map((version) => ({ version, image: IMAGE }));
    catalog = await pushPackage(cluster.started.registry.pushAddress, 'widgets', releases);
    // The pages begin once OLM is installed.
    const packageServer = () => cluster.client.get(APIService, { name: 'v1.packages.operators.coreos.com' });
    await waitFor('OLM', async () => isConditionTrue(await packageServer(), 'Available'), { timeoutMs: 120_000 });
  });

  test('a catalog image is added, and its packages are listed', async () => {
    const { pushAddress, pullAddress } = cluster.started.registry;
    await pushCatalog(`${pushAddress}/catalog:latest`, catalog);
    const outputs = await follow('olm/catalogs.md', { replace: { 'registry.example.com': pullAddress } });
    expect(outputs[0]).toContain('catalogsource.operators.coreos.com/mine condition met');
  });

  test('the first page installs an operator, and a refused plan can be unblocked', async () => {
    await follow('olm/README.md', { replace: { 'docs/olm/': `${ROOT}/docs/olm/` } });
    await cluster.apply(namespaceOf('team'), deployment('team', 'widgets'));
    await follow('olm/safety.md');
    const { metadata } = await cluster.client.get(Subscription, { namespace: 'demo', name: 'widgets' });
    expect(metadata.annotations).toMatchObject({ 'ballast.dev/accept-crd-changes': 'widgets.v2.0.0' });

    // The Deployment has been handed over, so an install may take it.
    const fields = { name: 'widgets', source: 'sample', sourceNamespace: 'olm' };
    const group = { apiVersion: 'operators.coreos.com/v1', kind: 'OperatorGroup' };
    await cluster.apply(
      object(group, 'team', 'team', { spec: { targetNamespaces: ['team'] } }),
      object(Subscription, 'team', 'widgets', { spec: fields }),
    );
    const owners = async () =>
      (await cluster.client.get(Deployment, { namespace: 'team', name: 'widgets' }))?.metadata.ownerReferences;
    await expect.poll(owners, { timeout: 180_000, interval: 500 }).toMatchObject([{ name: 'widgets.v2.0.0' }]);
  });

  test('a template is rendered, and one bundle is installed, upgraded and removed', async () => {
    const folder = scratchFolder();
    const csv = {
      apiVersion: 'operators.coreos.com/v1alpha1',
      kind: 'ClusterServiceVersion',
      metadata: { name: 'widgets.v1.0.0' },
      spec: {
        displayName: 'Widgets',
        version: '1.0.0',
        installModes: [{ type: 'OwnNamespace', supported: true }],
        install: {
          strategy: 'deployment',
          spec: { deployments: [{ name: 'widgets', spec: deploymentSpec('widgets', IMAGE, '1.0.0') }] },
        },
      },
    };
    for (const [path, text] of formatBundle({ csv, others: [] }, { packageName: 'widgets', channel: 'stable' }))
      writeInto(folder, join('bundle', path), text);
    const replace = { 'registry.example.com': cluster.started.registry.pushAddress };
    await follow('olm/templates.md', { folder, replace });
    expect(await cluster.client.list(Subscription, { namespace: 'trial' })).toEqual([]);
  });
});

// Neither OLM runs here. Objects with their names show what each command changes, and what it spares.
describe('with stand-ins for the original', () => {
  const cluster = useControlPlane();

  test('the commands of both moves work', async () => {
    const { client } = cluster;
    const folder = scratchFolder();
    cpSync(join(ROOT, 'deploy/olm'), join(folder, 'release/olm'), { recursive: true });
    const original = [deployment('olm', 'olm-operator'), deployment('olm', 'catalog-operator')];
    writeInto(folder, 'olm.yaml', formatDocuments(original));
    writeInto(folder, 'crds.yaml', readFileSync(join(ROOT, 'deploy/olm/crds/installplans.operators.coreos.com.yaml')));
    await cluster.install(InstallPlan);
    await cluster.apply(
      namespaceOf('olm'),
      ...original,
      object(NetworkPolicy, 'olm', 'default-deny-all-traffic', { spec: { podSelector: {} } }),
      object(Secret, 'olm', 'release', { labels: { owner: 'helm', name: 'olm' } }),
      object(Secret, 'olm', 'other-release', { labels: { owner: 'helm', name: 'other' } }),
    );
    const inOlm = (kind) => client.list(kind, { namespace: 'olm' });
    const names = async (kind) => (await inOlm(kind)).map(({ metadata }) => metadata.name);
    const replicas = async () => (await inOlm(Deployment)).map(({ spec }) => spec.replicas);

    await followPage('olm/migrate.md', {
      folder,
      env: { KUBECONFIG: cluster.started.kubeconfig },
      async before(script) {
        if (!script.includes('release/olm')) return;
        expect([await replicas(), await names(NetworkPolicy), await names(Secret)]).toEqual([
          [0, 0],
          [],
          ['other-release'],
        ]);
        const spec = { approval: 'Manual', approved: false, clusterServiceVersionNames: [] };
        await cluster.apply(
          ...parseDocuments(readFileSync(join(folder, 'release/olm/operator.yaml')), 'operator.yaml'),
          object(Secret, 'kube-system', 'olm-grant-key'),
          object(Service, 'olm', 'mine', {
            labels: { 'ballast.dev/catalog-api': 'x' },
            spec: { ports: [{ port: 50_051 }] },
          }),
        );
        for (const phase of ['Complete', 'RequiresApproval']) {
          const metadata = { namespace: 'olm', name: phase.toLowerCase() };
          await client.create(InstallPlan, { metadata, spec });
          await client.patch(
            InstallPlan,
            metadata,
            { status: { phase, catalogSources: [] } },
            { subresource: 'status' },
          );
        }
      },
    });
    expect([await names(Deployment), await names(InstallPlan), await names(Service)]).toEqual([
      ['catalog-operator', 'olm-operator'],
      ['complete'],
      [],
    ]);
    expect(await replicas()).toEqual([1, 1]);
  });
});
