// Our own cluster plays the user's. Commands run on its node, where the registry has one name for all.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { nodeImage, opensearchImage } from '@ballast/cluster';
import { findCondition, isPodReady } from '@ballast/framework';
import { Lease, Pod, Service } from '@ballast/framework/kinds';
import { createLayer, pushImage } from '@ballast/oci';
import { krewClient, program, useRealCluster } from '@ballast/testkit';
import { beforeAll, expect } from 'vitest';
import { CliManager, Plugin } from '../kinds.fixture.ts';
import { ROOT, startCommand } from '../machine.fixture.ts';
import { PATIENCE, siteOf } from '../opensearch/site.fixture.ts';
import { userEnv } from '../project.fixture.ts';

const CLI = 'openshift-cli-manager-operator';
export const APPS = {
  olm: { name: 'olm', namespace: 'olm', lease: 'olm-lock' },
  'cli-manager': { name: CLI, namespace: CLI, lease: `${CLI}-lock` },
  'opensearch-operator': {
    name: 'opensearch-operator',
    namespace: 'opensearch-operator',
    lease: 'a867c7dc.opensearch.org',
  },
};

/** The shell blocks under a heading of the page on installing. */
export function commandsOf(heading) {
  const section = readFileSync(join(ROOT, 'docs', 'install/README.md'), 'utf8')
    .split(/^## /m)
    .find((text) => text.startsWith(heading));
  return [...section.matchAll(/```sh\n([^]*?)```/g)].map(([, script]) => script);
}

export function useUsersCluster(options = {}) {
  const cluster = useRealCluster(options);
  const push = (name, recipes) => pushImage(`${cluster.started.registry.pushAddress}/${name}`, recipes);
  let env;

  beforeAll(async () => {
    const { registry, folder, innerKubeconfig } = cluster.started;
    // Only this machine's architecture runs. The other is there to be built on.
    const node = await nodeImage();
    await push(
      'node:24',
      ['amd64', 'arm64'].map((architecture) => ({ ...node, platform: { os: 'linux', architecture } })),
    );
    const krew = (await krewClient(join(folder, 'krew'))).env;
    const PATH = [join(ROOT, 'bin/shell'), dirname(await program('helm')), krew.PATH, userEnv().PATH]
      .filter(Boolean)
      .join(':');
    const caches = { KUBECACHEDIR: join(folder, 'kube-cache'), HELM_CACHE_HOME: join(folder, 'helm-cache') };
    const images = { REGISTRY: `${registry.pullAddress}/team`, BASE: `${registry.pullAddress}/node:24` };
    env = userEnv({ ...krew, ...caches, ...images, PATH, KUBECONFIG: innerKubeconfig, NX_DAEMON: 'false' });
  });

  const shell = (script, cwd = cluster.started.folder) =>
    startCommand(cluster.started.onNode(['bash', '-euo', 'pipefail', '-c', `cd "$0"\n${script}`, cwd]), {
      env,
    }).succeeds();
  const podsOf = ({ namespace, name }) => cluster.client.list(Pod, { namespace, selector: { matchLabels: { name } } });
  const readyIn = (pods) => pods.filter((pod) => isPodReady(pod) && !pod.metadata.deletionTimestamp);
  async function leaderOf(app) {
    const holder = (await cluster.client.get(Lease, { namespace: app.namespace, name: app.lease }))?.spec
      .holderIdentity;
    return readyIn(await podsOf(app)).find(({ metadata }) => holder?.startsWith(metadata.name));
  }

  return {
    cluster,
    shell,
    podsOf,
    leaderOf,
    /** Sends SIGKILL to a pod's process, by the id that containerd has recorded for it. */
    kill: ({ status }) =>
      shell(
        `kill -9 "$(cat "$(find /run/containerd -path '*/${status.containerStatuses[0].containerID.split('//')[1]}/init.pid')")"`,
      ),
    /** Waits for two ready replicas, one of which leads. */
    runs: (app) =>
      expect
        .poll(async () => [readyIn(await podsOf(app)).length, Boolean(await leaderOf(app))], PATIENCE)
        .toEqual([2, true]),

    /** Has the operator serve the plugin `hello`, and adds its index to krew. */
    async servePlugin() {
      const { client } = cluster;
      const manager = { namespace: CLI, name: 'cluster' };
      await client.create(CliManager, { metadata: manager, spec: {} });
      await expect.poll(async () => (await client.get(CliManager, manager)).status?.readyReplicas, PATIENCE).toBe(2);
      const { clusterIP } = (await client.get(Service, { namespace: CLI, name: 'openshift-cli-manager' })).spec;
      await client.patch(CliManager, manager, { spec: { externalURL: `http://${clusterIP}:9449` } });
      await push('hello:1', { layers: [await createLayer([{ path: 'hello', content: '#!/bin/sh\necho Hello\n' }])] });
      const image = `${cluster.started.registry.pullAddress}/hello:1`;
      const platforms = ['linux/amd64', 'linux/arm64'].map((platform) => ({
        platform,
        image,
        files: [{ from: '/hello' }],
      }));
      const { metadata } = await client.create(Plugin, {
        metadata: { name: 'hello' },
        spec: { shortDescription: 'Greets', version: 'v1.0.0', platforms },
      });
      await expect
        .poll(async () => findCondition(await client.get(Plugin, metadata), 'PluginInstalled')?.status, PATIENCE)
        .toBe('True');
      await shell(`kubectl krew index add default http://${clusterIP}:9449/cli-manager`);
    },
    installPlugin: () => shell('kubectl krew install hello && kubectl hello && kubectl krew uninstall hello'),

    async runSearch(spec) {
      await push('opensearchproject/opensearch:2.19.1', await opensearchImage('2.19.1', ['opensearch-security']));
      const site = siteOf(cluster.client, await cluster.namespace());
      await site.create(spec);
      await site.operations.ready();
      await site.data.import({ shards: 2, replicas: 0 });
      return site;
    },
  };
}
