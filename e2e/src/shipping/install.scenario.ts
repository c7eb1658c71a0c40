// One cluster goes through each way of installing and uninstalling, and its workloads outlive them all.
import { join } from 'node:path';
import { CustomResourceDefinition, Pod } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { PATIENCE } from '../opensearch/site.fixture.ts';
import { pool, SECURED, specOf } from '../opensearch/specs.ts';
import { writeInto } from '../project.fixture.ts';
import { APPS, commandsOf, useUsersCluster } from './site.fixture.ts';

describeUnless(whyNoRealPods(), 'installing as the docs say', () => {
  const { cluster, shell, podsOf, leaderOf, kill, runs, servePlugin, installPlugin, runSearch } = useUsersCluster();
  const throughOlm = [APPS['cli-manager'], { ...APPS['opensearch-operator'], namespace: 'operators' }];
  let site, before;

  async function workloads() {
    const servers = await cluster.client.list(Pod, { selector: { matchLabels: { app: 'openshift-cli-manager' } } });
    const all = [...servers, ...(await site.search.pods()), ...(await cluster.client.list(CustomResourceDefinition))];
    return all.map(({ metadata }) => `${metadata.name} ${metadata.uid} ${metadata.deletionTimestamp}`);
  }

  async function leavesWorkloads(apps) {
    for (const app of apps) await expect.poll(() => podsOf(app), PATIENCE).toEqual([]);
    expect(await workloads()).toEqual(before);
    expect(await installPlugin()).toContain('Hello');
    expect(await site.data.validate()).toEqual([]);
  }

  it("retires another operator's release and webhook, and keeps its CRD and objects", async () => {
    const metadata = { name: 'opensearchclusters.opensearch.org' };
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const names = { kind: 'OpenSearchCluster', plural: 'opensearchclusters' };
    const spec = {
      group: 'opensearch.org',
      scope: 'Namespaced',
      names,
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    };
    const webhook = {
      name: 'old.opensearch.org',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { service: { namespace: 'default', name: 'old' } },
      rules: [
        { apiGroups: ['opensearch.org'], apiVersions: ['v1'], operations: ['UPDATE', 'DELETE'], resources: ['*'] },
      ],
    };
    const chart = join(cluster.started.folder, 'old');
    writeInto(chart, 'Chart.yaml', 'apiVersion: v2\nname: old\nversion: 1.0.0\n');
    const objects = [
      { apiVersion: CustomResourceDefinition.apiVersion, kind: CustomResourceDefinition.kind, metadata, spec },
      {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata,
        webhooks: [webhook],
      },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'old' } },
    ];
    writeInto(chart, 'templates/all.yaml', formatDocuments(objects));
    await shell('helm install old ./old --wait');
    await cluster.apply({
      apiVersion: 'opensearch.org/v1',
      kind: names.kind,
      metadata: { namespace: 'default', name: 'kept' },
    });
    await shell(`RELEASE=old NAMESPACE=default\n${commandsOf('Retire')[0]}`);
    expect(await shell('helm list -q; kubectl get serviceaccounts -o name')).toBe('serviceaccount/default\n');
    expect(await shell(`kubectl delete ${metadata.name} kept`)).toContain('deleted');
  });

  it('by Helm', async () => {
    await shell(
      'ballast release --registry "$REGISTRY" --base-image "$BASE"; helm lint release/opensearch-operator-*.tgz',
    );
    const [install, upgrade] = commandsOf('With Helm');
    // The retired release has left one of the last chart's CRDs.
    await shell(`${upgrade.split('\n')[0]}\n${install.trim()} --skip-crds\n${upgrade}`);
    for (const app of Object.values(APPS)) await runs(app);
    await servePlugin();
    site = await runSearch(specOf([pool('nodes', 1)], { security: SECURED }));
    before = await workloads();
  });

  it("the standby takes over from a leader that dies, and serves the alerts' metrics", async () => {
    for (const [program, app] of Object.entries(APPS)) {
      const leader = await leaderOf(app);
      const { metadata } = leader;
      const standby = (await podsOf(app)).find((pod) => pod.metadata.name !== metadata.name);
      const began = performance.now();
      await kill(leader);
      await cluster.client.delete(Pod, metadata);
      await expect
        .poll(async () => (await leaderOf(app))?.metadata.name ?? metadata.name, PATIENCE)
        .not.toBe(metadata.name);
      console.log(`${program} had a new leader after ${Math.round((performance.now() - began) / 1000)} s`);
      expect(standby.status.containerStatuses[0]).toMatchObject({ ready: true, restartCount: 0 });
      const rules = await shell(`cat release/${program}/monitoring.yaml`);
      const scrape = `curl -sSk --noproxy '*' https://${(await leaderOf(app)).status.podIP}:8080/metrics`;
      expect(await shell(scrape)).toContain('Unauthorized');
      const account = `--serviceaccount=${app.namespace}:default`;
      await shell(
        `kubectl create clusterrolebinding scrape-${program} --clusterrole=${app.name}-metrics-reader ${account}`,
      );
      const metrics = await shell(
        `${scrape} -H "Authorization: Bearer $(kubectl create token default -n ${app.namespace})"`,
      );
      for (const [name] of rules.matchAll(/\b(leader|controller|csv|catalogsource|opensearch_operator)_\w+/g))
        expect(metrics).toContain(`# TYPE ${name} `);
    }
    await site.operations.edit((spec) => (spec.general.annotations = { seen: 'by the new leader' }));
    await site.operations.ready();
  });

  it('`helm uninstall` keeps CRDs and workloads', async () => {
    await shell(commandsOf('With Helm')[2]);
    await leavesWorkloads(Object.values(APPS));
  });

  it('by kubectl, and `kubectl delete -k` keeps them', async () => {
    const [install, uninstall] = commandsOf('With kubectl');
    await shell(install);
    for (const app of Object.values(APPS)) await runs(app);
    await shell(uninstall);
    await leavesWorkloads(Object.values(APPS));
  });

  it('through OLM, and `olm uninstall` keeps them', async () => {
    const [install, uninstall] = commandsOf('Through OLM');
    await shell(commandsOf('With kubectl')[0].replace(' cli-manager opensearch-operator', '') + install);
    for (const app of throughOlm) await runs(app);
    // Some of these reach the standby first.
    expect(
      (await shell('for _ in $(seq 10); do kubectl get packagemanifests -o name; done')).match(/\/cli-manager$/gm),
    ).toHaveLength(10);
    await shell(uninstall);
    await leavesWorkloads(throughOlm);
  });
});
