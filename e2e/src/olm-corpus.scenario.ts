// Installs the oldest version of each real package's default channel, and follows it to the head. Pods are simulated.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { catalogImage, manifestsOf, readProgram } from '@ballast/devkit';
import { findCondition, waitFor } from '@ballast/framework';
import { CustomResourceDefinition, Deployment, Namespace } from '@ballast/framework/kinds';
import { pushImage } from '@ballast/oci';
import { CatalogSource, ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { corpusPath, describeUnless, run, useControlPlane, whyNoCorpus } from '@ballast/testkit';
import { contextOf } from '@ballast/cluster';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT } from './machine.fixture.ts';

const OLM = join(ROOT, 'dist/olm.js');
const ORIGINALS = { selector: { matchExpressions: [{ key: 'olm.copiedFrom', operator: 'DoesNotExist' }] } };
const olm = (...args) => run([process.execPath, OLM, ...args]);

/** Why some do not get there. Each is a fault of the data, or of a cluster with no real pods. */
const REFUSED = {
  'community couchdb-operator': /^nothing: Channel v1.4 .* has several heads/,
  'community enmasse': /APIService \S+ is not available/,
  'configmap packageserver': /APIService \S+ is not available/,
  // The corpus has no bundle images.
  'fbc gatekeeper-operator-product': /^nothing: Cannot read the bundle image/,
  'fbc kueue-operator': /^nothing: Cannot read the bundle image/,
  // These are older than install modes, and the original refuses them too.
  'configmap etcd': /^nothing: \S+ supports no install mode/,
  'configmap prometheus': /^nothing: \S+ supports no install mode/,
  'configmap vault': /^nothing: \S+ supports no install mode/,
};

const within = (folder) => readdirSync(corpusPath('olm', folder)).map((name) => `${folder}/${name}`);
const roots = whyNoCorpus()
  ? []
  : ['community/kubernetes', 'community/openshift', 'bundles', ...within('fbc'), ...within('configmap')];
const catalogs = [];
for (const root of roots) {
  const objects = (await olm('catalog', 'render', corpusPath('olm', root)))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const graphs = JSON.parse(await olm('catalog', 'graph', corpusPath('olm', root), '-o', 'json'));
  catalogs.push({
    root,
    source: `catalog-${catalogs.length}`,
    objects,
    graphs: graphs.filter((graph) => graph.default),
  });
}
const packages = catalogs.flatMap((catalog) =>
  catalog.graphs.map((graph) => ({ ...catalog, graph, id: `${catalog.root.split('/')[0]} ${graph.package}` })),
);

/** The CSV, or what the catalog says of it. */
function specOf({ objects }, name) {
  const { properties } = objects.find((object) => object.schema === 'olm.bundle' && object.name === name);
  const inline = properties
    .filter(({ type }) => type === 'olm.bundle.object')
    .map(({ value }) => JSON.parse(Buffer.from(value.data, 'base64')));
  return (
    inline.find(({ kind }) => kind === ClusterServiceVersion.kind)?.spec ??
    properties.find(({ type }) => type === 'olm.csv.metadata')?.value
  );
}

describeUnless(whyNoCorpus(), 'real packages', () => {
  const cluster = useControlPlane();
  const counts = { reached: 0, refused: 0, hops: 0 };

  beforeAll(async () => {
    const { definition } = await readProgram(OLM);
    const foreign = ['ServiceMonitor', 'PrometheusRule'].map((kind) => {
      const [group, plural] = ['monitoring.coreos.com', `${kind.toLowerCase()}s`];
      const versions = [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ];
      return {
        apiVersion: CustomResourceDefinition.apiVersion,
        kind: CustomResourceDefinition.kind,
        metadata: { name: `${plural}.${group}` },
        spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
      };
    });
    await cluster.apply(
      ...foreign,
      ...definition.crds,
      ...manifestsOf(definition, 'unused').filter(
        ({ kind }) => kind !== Deployment.kind && kind !== OperatorGroup.kind,
      ),
    );
    // Bundle images are not part of the corpus, so every registry is sent to one that has none.
    const { pushAddress } = await cluster.started.registry();
    const hosts = new Set(
      catalogs.flatMap(({ objects }) => objects.flatMap(({ image }) => (image ? [image.split('/')[0]] : []))),
    );
    const mirrors = JSON.stringify(
      [...hosts].map((source) => ({ source, mirrors: [`${pushAddress}/none`], neverContactSource: true })),
    );
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'olm', name: 'olm-registries' },
      data: { mirrors },
    });
    // OLM uses a catalog's own manifests only for a bundle that names no image.
    const offline = (object) =>
      object.properties?.some(({ type }) => type === 'olm.bundle.object') ? { ...object, image: '' } : object;
    for (const { source, objects } of catalogs)
      await pushImage(`${pushAddress}/${source}`, await catalogImage(objects.map(offline)));
    await cluster.spawn([OLM, 'manager'], await contextOf(cluster.client, definition));
    for (const { source } of catalogs) {
      const metadata = { namespace: 'olm', name: source };
      await cluster.client.create(CatalogSource, {
        metadata,
        spec: { sourceType: 'grpc', image: `${pushAddress}/${source}` },
      });
      await waitFor(
        source,
        async () =>
          (await cluster.client.get(CatalogSource, metadata)).status?.connectionState.lastObservedState === 'READY',
      );
    }
  });

  afterAll(() =>
    process.stderr.write(
      `${counts.reached} packages reached their head in ${counts.hops} plans, and ${counts.refused} were refused\n`,
    ),
  );

  test.each(packages)('$id', { timeout: 180_000 }, async (one) => {
    const { client } = cluster;
    const { source, graph, id } = one;
    const namespace = await cluster.namespace();
    const metadata = { namespace, name: graph.package };
    const members = graph.nodes.filter(({ version, skipped }) => version && !skipped);
    const [head, oldest] = [members[0].name, members.at(-1).name];
    const groupFor = (name) => {
      const isGlobal = specOf(one, name)?.installModes?.some((mode) => mode.type === 'AllNamespaces' && mode.supported);
      return { metadata, spec: { targetNamespaces: isGlobal ? [] : [namespace] } };
    };
    await client.create(OperatorGroup, groupFor(oldest));
    await client.create(Subscription, {
      metadata,
      spec: { name: graph.package, channel: graph.channel, source, sourceNamespace: 'olm', startingCSV: oldest },
    });

    let [said, since] = ['', 0];
    const outcome = await waitFor(
      id,
      async () => {
        const subscription = await client.get(Subscription, metadata);
        const { status } =
          (await client.get(ClusterServiceVersion, { namespace, name: subscription.status?.installedCSV ?? 'none' })) ??
          {};
        if (subscription.status?.installedCSV === head && status?.phase === 'Succeeded') return 'reached';
        // Where the install modes change along the way, this does as the message says.
        if (findCondition(subscription, 'UpgradeHeldBack')?.message.includes('install mode'))
          await client.patch(OperatorGroup, metadata, groupFor(head));
        const types = ['ResolutionFailed', 'InstallPlanFailed', 'InstallPlanPending', 'UpgradeHeldBack'];
        const stuck = status?.phase !== 'Succeeded' && status?.message;
        const podProblem = types.map((type) => findCondition(subscription, type)?.message).find(Boolean) ?? stuck;
        const now = `${subscription.status?.installedCSV ?? 'nothing'}: ${podProblem}`;
        if (now !== said) [said, since] = [now, performance.now()];
        return podProblem && performance.now() - since > (REFUSED[id]?.test(now) ? 0 : 8000) && now;
      },
      { timeoutMs: 150_000 },
    );
    counts.hops += (await client.get(Subscription, metadata)).status.installPlanGeneration ?? 0;
    counts[outcome === 'reached' ? 'reached' : 'refused']++;

    // Packages share CRDs and APIs, so each starts from a clean cluster.
    const own = (crd) => crd.metadata.labels?.['olm.managed'];
    for (const kind of [Subscription, ClusterServiceVersion]) {
      for (const object of await client.list(kind, { ...ORIGINALS, namespace }))
        await client.delete(kind, object.metadata);
    }
    await expect.poll(() => client.list(ClusterServiceVersion, { ...ORIGINALS, namespace })).toEqual([]);
    await client.delete(OperatorGroup, metadata);
    for (const crd of (await client.list(CustomResourceDefinition)).filter(own))
      await client.delete(CustomResourceDefinition, crd.metadata);
    await expect.poll(async () => (await client.list(CustomResourceDefinition)).filter(own).length).toBe(0);
    await client.delete(Namespace, { name: namespace });
    if (outcome !== 'reached') process.stderr.write(`${id} stops at ${outcome}\n`);
    expect(outcome).toMatch(REFUSED[id] ?? /^reached$/);
  });
});
