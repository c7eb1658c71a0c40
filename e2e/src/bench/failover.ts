// npm run bench -- failover [--megabytes 300]: from a killed leader to the first list of packages, and the first install.
// `--program FILE` runs another build of OLM.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { killTied } from '@ballast/cluster';
import { pause, secretText, waitFor, z } from '@ballast/framework';
import { HttpClient } from '@ballast/framework/http';
import { Lease, Secret } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { describeNode } from './node.ts';
import { LEASE, OlmSite, PROGRAM, type Replica } from './olm-site.ts';
import { mirror, peakMiB } from './probes.ts';
import { printVerdicts } from './verdicts.ts';

const { values } = parseArgs({
  strict: false,
  options: { megabytes: { type: 'string', default: '300' }, program: { type: 'string', default: PROGRAM } },
});
const PATIENCE = { timeoutMs: 180_000 };

await using stack = new AsyncDisposableStack();
const site = await OlmSite.start(stack, String(values.program));
const { client, cluster } = site;
const source = { namespace: 'olm', name: 'main' };
const image = await site.pushCatalog('main', await site.publish('healthy'), Number(values.megabytes));
await client.create(CatalogSource, { metadata: source, spec: { sourceType: 'grpc', image } });
await site.addTenant('team');
const leader = await site.startReplica({ servesPackages: true });
const isRead = async (): Promise<boolean> =>
  (await client.get(CatalogSource, source))?.status?.connectionState?.lastObservedState === 'READY';
await waitFor('the catalog', isRead, PATIENCE);

// The API server cannot reach a Service here, so we stand in for its proxy, and ask for the table that kubectl does.
const keys = await waitFor('a certificate', () => client.get(Secret, { namespace: 'olm', name: 'olm-packages-cert' }));
const [cert, key] = await Promise.all(
  ['crt', 'key'].map((type) => readFile(join(cluster.folder, 'pki', `front-proxy.${type}`), 'utf8')),
);
const proxy = new HttpClient({
  tls: { ca: secretText(keys, 'olmCAKey'), cert, key, servername: 'olm-packages.olm.svc' },
});
stack.defer(() => proxy.close());

async function countPackages({ packagePort: port }: Replica): Promise<number> {
  const path = '/apis/packages.operators.coreos.com/v1/namespaces/team/packagemanifests';
  const headers = { accept: 'application/json;as=Table', 'x-remote-user': 'bench', 'x-remote-group': 'system:masters' };
  const reply = await json(await proxy.send({ host: '127.0.0.1', port, path, headers }));
  return z.object({ rows: z.array(z.unknown()).default([]) }).parse(reply).rows.length;
}

const packages = await waitFor("the leader's packages", () => countPackages(leader));
const started = performance.now();
const standby = await site.startReplica({ servesPackages: true });
const readyMs = performance.now() - started;

/** When each holder of the lease was first and last seen to renew it, and for how long. */
const holders = new Map<string | undefined, { first: number; endsAt: number }>();
await mirror(client, Lease, LEASE.namespace, ({ spec: { holderIdentity, leaseDurationSeconds = 0 } = {} }) => {
  const now = performance.now();
  const first = holders.get(holderIdentity)?.first ?? now;
  holders.set(holderIdentity, { first, endsAt: now + leaseDurationSeconds * 1000 });
});
const succeeded = await mirror(client, ClusterServiceVersion, 'team', ({ status }) => status?.phase);
await pause(3000 + 2000 * Math.random());

killTied(leader.process);
const killed = performance.now();
const spec = { name: 'healthy', source: source.name, sourceNamespace: source.namespace };
await client.create(Subscription, { metadata: { namespace: 'team', name: 'healthy' }, spec });
const times = { listed: Infinity, installed: Infinity };
void succeeded((seen) => seen.get('healthy.v1.0.0') === 'Succeeded').then(() => (times.installed = performance.now()));
const answers: boolean[] = [];
while (Math.max(times.listed, times.installed) === Infinity && performance.now() - killed < PATIENCE.timeoutMs) {
  answers.push((await countPackages(standby).catch(() => 0)) === packages);
  if (answers.at(-1)) times.listed = Math.min(times.listed, performance.now());
  await pause(1000);
}
const [old, next] = holders.values();
const sinceLeaseEnd = (at = Infinity): number => (at - (old?.endsAt ?? Number.NaN)) / 1000;

console.log(`${describeNode()}\nA catalog of ${String(values.megabytes)} MB, with ${packages} packages`);
printVerdicts([
  ["From a standby's start until it is ready (s)", readyMs / 1000],
  ['From the kill to the first list of packages (s)', (times.listed - killed) / 1000],
  [`Lists that failed or lacked a package, of ${answers.length}`, answers.filter((ok) => !ok).length, { atMost: 0 }],
  ['From the kill to a finished install (s)', (times.installed - killed) / 1000],
  ["From the lease's end to a new leader (s)", sinceLeaseEnd(next?.first)],
  ["From the lease's end to a finished install (s)", sinceLeaseEnd(times.installed), { atMost: 5 }],
  ["The standby's peak memory (MiB)", peakMiB(standby.process.pid ?? 0)],
]);
