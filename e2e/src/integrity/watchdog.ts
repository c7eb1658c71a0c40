// Watches a cluster for red health, a lost quorum and another UUID, and checks what an operation has left behind.
import { pause, z } from '@ballast/framework';
import type { Search, SearchCall } from './search.ts';

export type Incident = 'red health' | 'lost quorum' | 'changed UUID';

type Answer = [health: unknown, uuid: string];

/** An election may take this long. Only a longer silence counts as a lost quorum. */
const ELECTION_MS = 15_000;
const INTERVAL_MS = 250;

const stateReply = z.object({ cluster_uuid: z.string() });
const healthReply = z.object({ status: z.string() });
const flat = z.record(z.string(), z.unknown());
const settingsReply = z.object({ persistent: flat, transient: flat });
const exclusionsReply = z.object({
  metadata: z.object({ cluster_coordination: z.object({ voting_config_exclusions: z.array(z.unknown()) }) }).optional(),
});

export async function uuidOf(search: Search, call?: SearchCall): Promise<string> {
  return stateReply.parse(await search.ask('/_cluster/state/version?master_timeout=1s', call)).cluster_uuid;
}

/** Health and the UUID, which only an elected manager tells. */
function check(search: Search, call?: SearchCall): Promise<Answer> {
  return Promise.all([search.ask('/_cluster/health?master_timeout=1s', call), uuidOf(search, call)]);
}

/** A pod whose machine was cut off can be ready and have no manager, while the other pods have one. */
async function checkEveryPod(search: Search): Promise<Answer> {
  return Promise.any((await search.readyPods()).map((pod) => check(search, { pod })));
}

/** Returns each kind of incident that it saw before `signal` aborted. */
export async function watchIncidents(search: Search, uuid: string, signal: AbortSignal): Promise<Set<Incident>> {
  const incidents = new Set<Incident>();
  let lastAnswer = performance.now();
  let wasAnswered = true;
  // One more check is made after the abort.
  for (let isLast = false; !isLast;) {
    await pause(INTERVAL_MS, signal);
    isLast = signal.aborted;
    const checks: Promise<Answer> = wasAnswered ? check(search) : checkEveryPod(search);
    const timeout = pause(ELECTION_MS / 3, signal.aborted ? undefined : signal);
    const [health, seen] = (await Promise.race([checks.catch(() => undefined), timeout])) ?? [];
    wasAnswered = seen !== undefined;
    if (seen) lastAnswer = performance.now();
    if (seen && seen !== uuid) incidents.add('changed UUID');
    if (healthReply.safeParse(health).data?.status === 'red') incidents.add('red health');
    if (performance.now() - lastAnswer > ELECTION_MS) incidents.add('lost quorum');
  }
  return incidents;
}

/** The allocation limits and the exclusions that are in force, one line each. */
export async function restrictionsIn(search: Search): Promise<string[]> {
  const settings = settingsReply.parse(await search.ask('/_cluster/settings?flat_settings=true'));
  const { metadata } = exclusionsReply.parse(
    await search.ask('/_cluster/state/metadata?filter_path=metadata.cluster_coordination'),
  );
  return [
    ...Object.entries(settings).flatMap(([scope, values]) =>
      Object.entries(values)
        .filter(([key]) => /^cluster\.routing\.(allocation\.(enable|exclude)|rebalance\.enable)/.test(key))
        .map(([key, value]) => `${scope} ${key}=${String(value)}`),
    ),
    ...(metadata?.cluster_coordination.voting_config_exclusions ?? []).map(
      (entry) => `voting exclusion ${JSON.stringify(entry)}`,
    ),
  ];
}
