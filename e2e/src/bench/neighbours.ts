// npm run bench -- neighbours [--tenants 50] [--kinds registry,large,...] [--installs 15] [--megabytes 720]: a healthy
// tenant's install, alone and among tenants that misbehave. `--program FILE` runs another build of OLM.
import { parseArgs } from 'node:util';
import { pause } from '@ballast/framework';
import { Deployment, Lease } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { MISBEHAVIOURS, subscribeToOwn } from './misbehaviour.ts';
import { describeNode } from './node.ts';
import { deploymentSpec } from './olm-catalog.ts';
import { LEASE, OlmSite, PROGRAM } from './olm-site.ts';
import { cpuSeconds, mirror, peakMiB } from './probes.ts';
import { median, printVerdicts } from './verdicts.ts';

const { values } = parseArgs({
  strict: false,
  options: {
    tenants: { type: 'string', default: '50' },
    kinds: { type: 'string', default: Object.keys(MISBEHAVIOURS).join() },
    installs: { type: 'string', default: '15' },
    megabytes: { type: 'string', default: '720' },
    program: { type: 'string', default: PROGRAM },
  },
});
const WARM_UPS = 3;
/** For the neighbours' own first installs, which are no misbehaviour. */
const SETTLE_MS = 10_000;
const WATCH_MS = 10_000;
/** An install that takes longer counts as this, and is the last. */
const GIVE_UP_MS = 20_000;

await using stack = new AsyncDisposableStack();
const site = await OlmSite.start(stack, String(values.program));
const { client, signal } = site;
const olm = await site.startReplica();
const pid = olm.process.pid ?? 0;
const catalog = await site.pushCatalog('healthy', await site.publish('healthy'));
const kinds = [];
for (const name of String(values.kinds).split(',')) {
  const prepare = MISBEHAVIOURS[name];
  if (!prepare) throw new Error(`--kinds has "${name}". Choose from ${Object.keys(MISBEHAVIOURS).join()}.`);
  kinds.push(await prepare(site, Number(values.megabytes)));
}
const succeeded = await mirror(client, ClusterServiceVersion, undefined, ({ status }) =>
  status?.phase === 'Succeeded' ? true : undefined,
);
const available = await mirror(client, Deployment, 'default', ({ status }) => status?.availableReplicas);

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await Promise.race([work(), pause(GIVE_UP_MS, signal)]);
  return performance.now() - began;
}

/** Each install is followed by a Deployment without OLM, which shows how much slower the control plane itself is. */
async function measure(phase: string, count: number): Promise<{ installs: number[]; bare: number[] }> {
  const [installs, bare]: [number[], number[]] = [[], []];
  while (installs.length < count && (installs.at(-1) ?? 0) < GIVE_UP_MS) {
    const name = `${phase}-${installs.length}`;
    await site.addTenant(name);
    await pause(500);
    const install = async (): Promise<void> => {
      await subscribeToOwn(site, name, catalog, ['healthy']);
      await succeeded((seen) => seen.has(`${name}/healthy.v1.0.0`));
    };
    const rollOut = async (): Promise<void> => {
      const spec = deploymentSpec(name, 'localhost/idle', '1');
      await client.create(Deployment, { metadata: { namespace: 'default', name }, spec });
      await available((seen) => seen.has(name));
    };
    installs.push(await timed(install));
    await pause(300);
    bare.push(await timed(rollOut));
  }
  return { installs, bare };
}

/** What OLM has used so far, and when. */
async function usage(): Promise<Record<'seconds' | 'cpu' | 'reconciles' | 'requests', number>> {
  const lines = (await (await fetch(olm.metrics)).text()).split('\n');
  const sum = (name: string): number =>
    lines.filter((line) => line.startsWith(name)).reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
  const [reconciles, requests] = [sum('controller_runtime_reconcile_total'), sum('rest_client_requests_total')];
  return { seconds: performance.now() / 1000, cpu: cpuSeconds(pid), reconciles, requests };
}

const neighbours = Array.from({ length: Number(values.tenants) }, (_, index) => `neighbour-${index}`);
for (const name of neighbours) await site.addTenant(name);
await measure('warm', WARM_UPS);
const alone = await measure('alone', Number(values.installs));

const renewals: number[] = [];
await mirror(client, Lease, LEASE.namespace, () => void renewals.push(performance.now()));
const probes: number[] = [];
const probing = setInterval(() => {
  timed(() => fetch(`${olm.probes}/healthz`)).then(
    (ms) => probes.push(ms),
    () => probes.push(Infinity),
  );
}, 250);
stack.defer(() => clearInterval(probing));
for (const [index, name] of neighbours.entries()) await kinds[index % kinds.length]?.(name);
await pause(SETTLE_MS);
const before = await usage();
await pause(WATCH_MS);
const after = await usage();
const rateOf = (name: keyof typeof after): number => (after[name] - before[name]) / (after.seconds - before.seconds);
const among = await measure('among', Number(values.installs));
const gaps = renewals.map((at, index) => (renewals[index + 1] ?? performance.now()) - at);
const hasExited = (olm.process.exitCode ?? olm.process.signalCode) !== null;

console.log(`${describeNode()}\n${neighbours.length} neighbours: ${String(values.kinds)}`);
printVerdicts([
  ['An install alone, median (ms)', median(alone.installs)],
  ['Among the neighbours, median (ms)', median(among.installs)],
  ['Among the neighbours, against alone', median(among.installs) / median(alone.installs), { atMost: 2 }],
  ['The slowest alone (ms)', Math.max(...alone.installs)],
  ['The slowest among the neighbours (ms)', Math.max(...among.installs)],
  ['A Deployment without OLM, against alone', median(among.bare) / median(alone.bare)],
  ['The slowest probe (ms)', Math.max(...probes), { atMost: 1000 }],
  ['The longest gap between renewals of the lease (s)', Math.max(...gaps) / 1000, { atMost: 5 }],
  ["The neighbours' cost to OLM: cores", rateOf('cpu')],
  ['Reconciles a second', rateOf('reconciles')],
  ['Requests a second', rateOf('requests')],
  ['Peak memory (MiB)', hasExited ? Number.NaN : peakMiB(pid)],
  ['Exits of OLM, whose reason is printed above', Number(hasExited), { atMost: 0 }],
]);
