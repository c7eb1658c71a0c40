// A rolling upgrade of three real nodes. Time counts against the operator from when a step is safe until it is taken.
import { isPodReady, pause, z } from '@ballast/framework';
import { DataManager } from '../integrity/data-manager.ts';
import type { Search } from '../integrity/search.ts';
import { pool, specOf } from '../opensearch/specs.ts';
import { formCluster } from './opensearch-setup.ts';
import type { Row } from './verdicts.ts';

const [NODES, LOOK_MS] = [3, 100];
const healthReply = z.object({ status: z.string(), number_of_nodes: z.number() });

/** What the operator could do now: lift its limit on allocation, or go on to the next pod. */
async function dueStep(search: Search): Promise<string | undefined> {
  const pods = await search.pods();
  if (pods.filter((pod) => isPodReady(pod) && !pod.metadata.deletionTimestamp).length < NODES) return undefined;
  const health = healthReply.safeParse(
    await search.ask('/_cluster/health?master_timeout=1s', { pod: pods[0] }).catch(() => undefined),
  ).data;
  if (health?.number_of_nodes !== NODES) return undefined;
  if (health.status === 'green') return 'go on';
  return JSON.stringify(await search.ask('/_cluster/settings')).includes('primaries') ? 'lift' : undefined;
}

export async function upgrade(stack: AsyncDisposableStack): Promise<Row[]> {
  const { search, operations } = await formCluster(
    specOf([pool('nodes', NODES)]),
    { '2.19.1': [], '3.5.0': [] },
    stack,
  );
  const data = new DataManager(search);
  await data.import({ shards: 3, replicas: 1 }, 10_000);
  await search.ask('/_cluster/health?wait_for_status=green');
  await operations.edit(({ general }) => (general.version = '3.5.0'));
  const began = performance.now();
  const waits: number[] = [];
  let due: { step?: string; since: number } = { step: 'go on', since: began };
  for (let done = false; !done;) {
    await pause(LOOK_MS);
    done = !(await operations.whyNotReady());
    const step = done ? undefined : await dueStep(search);
    if (step === due.step) continue;
    if (due.step) waits.push((performance.now() - due.since) / 1000);
    due = { step, since: performance.now() };
  }
  const [seconds, waited] = [(performance.now() - began) / 1000, waits.reduce((sum, wait) => sum + wait, 0)];
  const problems = await data.validate();
  if (problems.length > 0 || waits.length < NODES)
    throw new Error(`The upgrade went wrong: ${problems.join('; ') || 'too few steps were seen'}`);
  console.log(`Waits (s): ${waits.map((wait) => wait.toFixed(2)).join(', ')}`);
  return [
    ['Upgrade of three nodes (s)', seconds],
    ['Longest wait from safe to done (s)', Math.max(...waits), { atMost: 2 }],
    ['Added by the operator (%)', (100 * waited) / (seconds - waited), { atMost: 15 }],
  ];
}
