import { waitFor } from '@ballast/framework';
import type { DataManager } from './data-manager.ts';
import type { Search } from './search.ts';
import { type Incident, restrictionsIn, uuidOf, watchIncidents } from './watchdog.ts';

export interface TrialResult {
  /** The writes that were acknowledged during the operation. */
  acknowledged: number;
  /** The requests that failed, which a client would send again. */
  failedRequests: number;
  seconds: number;
  /** It has passed if this is empty. */
  problems: string[];
}

/** Writes and watches while `operation` runs, and then checks the data. `tolerated` are incidents that it cannot avoid. */
export async function trial(
  { search, data }: { search: Search; data: DataManager },
  operation: () => Promise<unknown>,
  tolerated: readonly Incident[] = [],
): Promise<TrialResult> {
  const [uuid, restrictions] = [await uuidOf(search), await restrictionsIn(search)];
  const before = { acknowledged: data.acknowledged, failures: data.failures.length, time: performance.now() };
  const end = new AbortController();
  const background = Promise.all([watchIncidents(search, uuid, end.signal), data.writeUntil(end.signal)]);
  await operation().finally(() => {
    end.abort();
    return background;
  });
  const seconds = (performance.now() - before.time) / 1000;
  const [incidents] = await background;
  const acknowledged = data.acknowledged - before.acknowledged;
  const left = await waitFor('the cluster to answer', () => restrictionsIn(search));
  const problems = [
    ...(await data.validate()),
    ...[...incidents].filter((incident) => !tolerated.includes(incident)),
    ...left.filter((line) => !restrictions.includes(line)).map((line) => `left behind: ${line}`),
    ...restrictions.filter((line) => !left.includes(line)).map((line) => `taken away: ${line}`),
    ...(acknowledged === 0 ? ['no write was acknowledged, so nothing is proven'] : []),
  ];
  return { acknowledged, failedRequests: data.failures.length - before.failures, seconds, problems };
}
