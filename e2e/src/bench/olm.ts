// npm run bench -- olm [--namespaces 200]: OLM as a process beside a real cluster, seen from outside. It needs root.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import {
  contextOf,
  freePort,
  killTied,
  nodeImage,
  saveKubeconfig,
  spawnTied,
  startRealCluster,
} from '@ballast/cluster';
import { manifestsOf, readProgram } from '@ballast/devkit';
import { type Client, Discovery, pause, waitFor } from '@ballast/framework';
import { Deployment, Namespace } from '@ballast/framework/kinds';
import { pushImage } from '@ballast/oci';
import { CatalogSource, ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { catalogObjects, deploymentSpec, FLEET, HOPS } from './olm-catalog.ts';
import { describeNode, NODE } from './node.ts';
import { countWrites, cpuSeconds, mirror, peakMiB } from './probes.ts';
import { printVerdicts } from './verdicts.ts';

interface Phase {
  seconds: number;
  cpu: number;
  writes: number;
}

const OLM = join(import.meta.dirname, '../../../dist/olm.js');
const COUNTED =
  `clusterserviceversions subscriptions installplans operators operatorgroups operatorconditions catalogsources roles
  clusterroles rolebindings clusterrolebindings customresourcedefinitions subjectaccessreviews`
    .split(/\s+/)
    .map((plural) => ({ plural }));
const STANDARD_NAMESPACES = 200;

const { values } = parseArgs({
  strict: false,
  options: { namespaces: { type: 'string', default: String(STANDARD_NAMESPACES) } },
});
const namespaces = Number(values.namespaces);

async function run(): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const cluster = stack.adopt(await startRealCluster(), (started) => started.stop());
  const client = cluster.client.scoped({
    signal: stack.adopt(new AbortController(), (ending) => ending.abort()).signal,
  });
  const base = await nodeImage();
  await pushImage(`${cluster.registry.pushAddress}/idle:1`, {
    ...base,
    config: { ...base.config, Cmd: ['sleep', 'infinity'] },
  });
  const image = `${cluster.registry.pullAddress}/idle:1`;

  const { definition } = await readProgram(OLM);
  for (const manifest of [...definition.crds, ...manifestsOf(definition, image)].filter(
    ({ kind }) => kind !== Deployment.kind,
  )) {
    await client.apply(await waitFor(manifest.kind, () => new Discovery(client).find(manifest)), manifest, {
      fieldManager: 'bench',
    });
  }
  const [catalog, port] = [join(cluster.folder, 'catalog.json'), await freePort()];
  await writeFile(
    catalog,
    catalogObjects(image)
      .map((object) => JSON.stringify(object))
      .join('\n'),
  );
  const env = { ...process.env, KUBECONFIG: await saveKubeconfig(cluster.folder, await contextOf(client, definition)) };
  const start = (...args: string[]): number =>
    stack.adopt(spawnTied([...NODE, OLM, ...args], { stdio: ['ignore', 'ignore', 'inherit'], env }), killTied).pid ?? 0;
  start('catalog', 'serve', catalog, '--port', String(port));
  const pid = start('manager', '--log-level', 'warn');
  const source = { namespace: 'olm', name: 'bench' };
  await client.create(CatalogSource, { metadata: source, spec: { sourceType: 'grpc', address: `127.0.0.1:${port}` } });
  await waitFor(
    'the catalog',
    async () => (await client.get(CatalogSource, source))?.status?.connectionState?.lastObservedState === 'READY',
  );
  await pause(3000);
  report(await exercise(client, image, pid), peakMiB(pid));
}

async function exercise(client: Client, image: string, pid: number): Promise<Record<string, Phase>> {
  const measure = async (work: () => Promise<unknown>): Promise<Phase> => {
    const [writes, cpu, began] = [await countWrites(client, COUNTED), cpuSeconds(pid), performance.now()];
    await work();
    return {
      seconds: (performance.now() - began) / 1000,
      cpu: cpuSeconds(pid) - cpu,
      writes: (await countWrites(client, COUNTED)) - writes,
    };
  };
  const succeeded = await mirror(
    client,
    ClusterServiceVersion,
    undefined,
    ({ status }) => status?.phase === 'Succeeded' || undefined,
  );
  const install =
    (names: readonly string[], patch = 0) =>
    async (): Promise<void> => {
      for (const name of names) {
        const spec = {
          name,
          channel: 'stable',
          source: 'bench',
          sourceNamespace: 'olm',
          startingCSV: `${name}.v1.0.0`,
        };
        await client.create(Subscription, { metadata: { namespace: 'operators', name }, spec });
      }
      await succeeded((seen) => names.every((name) => seen.has(`operators/${name}.v1.0.${patch}`)));
    };
  const rolled = await mirror(client, Deployment, 'default', ({ status = {} }) =>
    [status.replicas, status.updatedReplicas, status.availableReplicas].every((count) => count === 1)
      ? status.observedGeneration
      : undefined,
  );
  const metadata = { namespace: 'default', name: 'bare' };
  await client.create(Deployment, { metadata, spec: deploymentSpec('bare', image, '0') });
  await rolled((seen) => seen.has('bare'));
  const bare = await measure(async () => {
    for (let hop = 1; hop <= HOPS; hop++) {
      await client.patch(Deployment, metadata, { spec: deploymentSpec('bare', image, String(hop)) });
      await rolled((seen) => seen.get('bare') === hop + 1);
    }
  });
  const [single, upgrades, fleet] = [
    await measure(install(['single'])),
    await measure(install(['chain'], HOPS)),
    await measure(install(FLEET)),
  ];
  const tenants = Array.from({ length: namespaces }, (_, index) => `tenant-${index}`);
  const csvs = [`chain.v1.0.${HOPS}`, ...['single', ...FLEET].map((name) => `${name}.v1.0.0`)];
  const copies = tenants.flatMap((tenant) => csvs.map((name) => `${tenant}/${name}`));
  const advertise = await measure(async () => {
    for (const name of tenants) await client.create(Namespace, { metadata: { name } });
    await succeeded((seen) => seen.size >= copies.length && copies.every((key) => seen.has(key)));
  });
  await pause(20_000);
  return { bare, single, upgrades, fleet, advertise, rest: await measure(() => pause(60_000)) };
}

function report(phases: Record<string, Phase>, peak: number): void {
  const of = (name: string): Phase => phases[name] ?? { seconds: Number.NaN, cpu: Number.NaN, writes: Number.NaN };
  const rollouts = (name: string): number => of(name).seconds / (of('bare').seconds / HOPS);
  const isStandard = namespaces === STANDARD_NAMESPACES;
  const rows: [string, number, number | false][] = [
    ['Ten bare rollouts (s)', of('bare').seconds, false],
    ['One install (rollouts)', rollouts('single'), 1.5],
    ['One install (writes)', of('single').writes, 50],
    ['Ten upgrades (rollouts)', rollouts('upgrades'), 15],
    ['Ten upgrades (writes)', of('upgrades').writes, 600],
    ['Ten installs (rollouts)', rollouts('fleet'), 7],
    ['Ten installs (writes)', of('fleet').writes, 500],
    [`Advertising to ${namespaces} namespaces (rollouts)`, rollouts('advertise'), isStandard && 24],
    ['Advertising (CPU s)', of('advertise').cpu, false],
    ['CPU over all phases (s)', Object.values(phases).reduce((sum, { cpu }) => sum + cpu, 0), isStandard && 15],
    ['Peak memory (MiB)', peak, isStandard ? 160 : 270],
    ['Writes in a minute at rest', of('rest').writes, 0],
  ];
  console.log(describeNode());
  printVerdicts(rows.map(([label, value, limit]) => [label, value, limit !== false && { atMost: limit }]));
}

await run();
