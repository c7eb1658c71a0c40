// Takes one OLM through the tenants benchmark, on a new control plane that grows from size to size.
import type { ChildProcess } from 'node:child_process';
import { type Cluster, exitOf, killTied, spawnTied, startControlPlane } from '@ballast/cluster';
import { abortable, type Client, type Draft, type KubeObject, pause, waitFor } from '@ballast/framework';
import { ConfigMap, Role, Secret } from '@ballast/framework/kinds';
import { InstallPlan } from '@ballast/olm-api';
import { namespaceOf, Tenants } from './olm-tenants-cluster.ts';
import type { Contender } from './olm-tenants-contenders.ts';
import { countWrites, cpuSeconds, mirror, peakMiB, serverMetrics, sumOf } from './probes.ts';

export interface Settings {
  sizes: number[];
  /** They are added at the last size. */
  roles: number;
  /** How many single installs are measured at each size. */
  installs: number;
  /** After this, the run ends with the figures that it has. */
  minutes: number;
}

/** By name. Those of one size end in `@SIZE`. */
export type Figures = Map<string, number>;

/** Longer than any of OLM's debounces, so that all of a change's work is counted. */
const QUIET_MS = 3500;
const QUIET_CPU = 0.1;
const BATCH = 50;
const REST_SECONDS = 30;
const TENANTS_KINDS =
  `clusterserviceversions subscriptions installplans operators operatorgroups operatorconditions roles rolebindings
  clusterroles clusterrolebindings customresourcedefinitions namespaces serviceaccounts deployments`
    .split(/\s+/)
    .map((plural) => ({ plural }));

/** An OLM's processes, measured together. */
class Processes {
  readonly #contender: Contender;
  readonly #signal: AbortSignal;
  #children: ChildProcess[] = [];

  constructor(contender: Contender, signal: AbortSignal) {
    this.#contender = contender;
    this.#signal = signal;
  }

  start(): void {
    const { commands, kubeconfig, metricsUrl } = this.#contender;
    const env = { ...process.env, KUBECONFIG: kubeconfig };
    const log = metricsUrl ? 'inherit' : 'ignore';
    this.#children = commands.map((command) => spawnTied(command, { stdio: ['ignore', log, log], env }));
  }

  async kill(): Promise<void> {
    this.#children.forEach(killTied);
    await Promise.all(this.#children.map(exitOf));
  }

  sum(probe: (pid: number) => number): number {
    return this.#children.reduce((sum, { pid = 0 }) => sum + probe(pid), 0);
  }

  async metric(pattern: RegExp): Promise<number> {
    return sumOf(await (await fetch(this.#contender.metricsUrl ?? '')).text(), pattern);
  }

  /** Resolves once they have used next to no CPU for a while, and gives the seconds that they have used in all. */
  async quiet(): Promise<number> {
    for (let before = this.sum(cpuSeconds); ;) {
      await pause(QUIET_MS, this.#signal);
      this.#signal.throwIfAborted();
      const now = this.sum(cpuSeconds);
      if (now - before <= QUIET_CPU) return now;
      before = now;
    }
  }
}

interface Scene {
  client: Client;
  olm: Processes;
  tenants: Tenants;
  signal: AbortSignal;
  note: (name: string, value: number) => void;
}

export async function runTenants(
  prepare: (cluster: Cluster) => Promise<Contender>,
  { sizes, roles, installs, minutes }: Settings,
): Promise<Figures> {
  await using stack = new AsyncDisposableStack();
  const cluster = stack.adopt(await startControlPlane(), (started) => started.stop());
  const contender = await prepare(cluster);
  // A running garbage collector looks for new kinds only every 30 s.
  await cluster.restart('kube-controller-manager');
  const ending = stack.adopt(new AbortController(), (controller) => controller.abort());
  const signal = AbortSignal.any([ending.signal, AbortSignal.timeout(minutes * 60_000)]);
  const client = cluster.client.scoped({ signal });
  const olm = stack.adopt(new Processes(contender, signal), (processes) => processes.kill());
  const [tenants, figures, began] = [await Tenants.on(client), new Map<string, number>(), performance.now()];
  const note = (name: string, value: number): void => {
    figures.set(name, value);
    console.error(`${secondsSince(began).toFixed(0)} s: ${name} ${Number(value.toFixed(3))}`);
  };
  const scene = { client, olm, tenants, signal, note };

  async function exercise(): Promise<void> {
    await (
      await tenants.nextCatalog(cluster.folder, stack)
    )();
    olm.start();
    for (const size of sizes) {
      while (tenants.count < size) {
        await tenants.add(Math.min(BATCH, size - tenants.count));
        await tenants.installed();
      }
      if (size === sizes.at(-1)) await tenants.addRoles(roles);
      const sized = { ...scene, note: (name: string, value: number) => note(`${name}@${size}`, value) };
      sized.note('memory', olm.sum(peakMiB));
      await measureUpgrade(sized, await tenants.nextCatalog(cluster.folder, stack));
      await measureInstalls(sized, installs);
      sized.note('peak', olm.sum(peakMiB));
    }
    await measureRest(scene);
    if (!contender.metricsUrl) return;
    await measureUnrelated(scene);
    await measureRestarts(scene);
  }

  try {
    await abortable(exercise(), signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    console.log(
      `Stopped after ${minutes} minutes, at ${Math.round(olm.sum(peakMiB))} MiB. ` +
        `The first ${tenants.running} of ${tenants.count} tenants ran the latest version.`,
    );
  }
  return figures;
}

const secondsSince = (began: number): number => (performance.now() - began) / 1000;

async function measureUpgrade(
  { client, olm, tenants, signal, note }: Scene,
  publish: () => Promise<void>,
): Promise<void> {
  const serverCpu = async (): Promise<number> => sumOf(await serverMetrics(client), /^process_cpu_seconds_total/);
  const [cpu, server, began] = [await olm.quiet(), await serverCpu(), performance.now()];
  await publish();
  await tenants.installed();
  await tenants.retired(signal);
  note('upgradeSeconds', secondsSince(began));
  note('upgradeCpu', (await olm.quiet()) - cpu);
  note('upgradeServerCpu', (await serverCpu()) - server);
}

async function measureInstalls({ olm, tenants, note }: Scene, installs: number): Promise<void> {
  const cpu = olm.sum(cpuSeconds);
  for (let done = 0; done < installs; done++) {
    await tenants.add(1);
    await tenants.installed();
  }
  note('installCpu', ((await olm.quiet()) - cpu) / installs);
}

async function measureRest({ client, olm, signal, note }: Scene): Promise<void> {
  const [writes, cpu] = [await countWrites(client, TENANTS_KINDS), olm.sum(cpuSeconds)];
  await pause(REST_SECONDS * 1000, signal);
  note('restPercent', ((olm.sum(cpuSeconds) - cpu) / REST_SECONDS) * 100);
  note('restWrites', (await countWrites(client, TENANTS_KINDS)) - writes);
}

async function measureUnrelated({ client, olm, note }: Scene): Promise<void> {
  const reconciles = (): Promise<number> => olm.metric(/^controller_runtime_reconcile_total/);
  const [before, metadata] = [await reconciles(), { namespace: namespaceOf(0), name: 'bystander' }];
  for (const kind of [Role, Secret, ConfigMap]) {
    await client.create<KubeObject, Draft>(kind, { metadata });
    await client.patch<KubeObject>(kind, metadata, { metadata: { labels: { edited: 'true' } } });
    await client.delete(kind, metadata);
  }
  await olm.quiet();
  note('unrelatedReconciles', (await reconciles()) - before);
}

/** Twice, since the new tenant's writes could not be told from the others'. */
async function measureRestarts({ client, olm, tenants, note }: Scene): Promise<void> {
  const writes = await countWrites(client, TENANTS_KINDS);
  await olm.kill();
  olm.start();
  await waitFor('the controllers', () => olm.metric(/^controller_runtime_reconcile_total/), { timeoutMs: 300_000 });
  note('restartCpu', await olm.quiet());
  note('restartMemory', olm.sum(peakMiB));
  note('restartWrites', (await countWrites(client, TENANTS_KINDS)) - writes);

  await olm.kill();
  await tenants.add(1);
  const planned = await mirror(client, InstallPlan, namespaceOf(tenants.count - 1), () => true);
  const began = performance.now();
  olm.start();
  await planned((seen) => seen.size > 0);
  note('restartPlanSeconds', secondsSince(began));
  note('restartBacklog', await olm.metric(/^workqueue_depth\{controller="subscription"/));
  await tenants.installed();
  note('restartInstallSeconds', secondsSince(began));
}
