// What is measured from outside: a process's CPU and memory, the API server's counts, and a mirror of a kind.
import { readFileSync } from 'node:fs';
import { type Client, hasStatus, keyOf, type Kind, type KubeObject, pause } from '@ballast/framework';

const TICKS_PER_SECOND = 100;

export function cpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

export function peakMiB(pid: number): number {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** The sum of the samples whose line matches, in Prometheus's text format. */
export function sumOf(metrics: string, pattern: RegExp): number {
  return metrics
    .split('\n')
    .filter((line) => pattern.test(line))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export async function serverMetrics(client: Client): Promise<string> {
  return String(await client.request({ method: 'GET', path: '/metrics', accept: 'text/plain' }));
}

/** The write requests, refused ones included, that the API server has counted for these kinds. */
export async function countWrites(client: Client, kinds: readonly Pick<Kind, 'plural'>[]): Promise<number> {
  const resources = kinds.map(({ plural }) => plural).join('|');
  const writes = new RegExp(
    `^apiserver_request_total.*,resource="(${resources})".*verb="(POST|PUT|PATCH|APPLY|DELETE)"`,
  );
  return sumOf(await serverMetrics(client), writes);
}

/** Resolves once a test of the mirrored values holds. It is checked at each event, so nothing is polled. */
export type Until<Value> = (holds: (seen: ReadonlyMap<string, Value>) => boolean) => Promise<void>;

/** Mirrors what `pick` gives for each object, by name within a namespace or else by key, until the client's signal aborts. */
export async function mirror<T extends KubeObject, Value>(
  client: Client,
  kind: Kind<T>,
  namespace: string | undefined,
  pick: (object: T) => Value | undefined,
): Promise<Until<Value>> {
  const seen = new Map<string, Value>();
  const note = (object: T): void => {
    const value = pick(object);
    if (value !== undefined) seen.set(namespace ? object.metadata.name : keyOf(object.metadata), value);
  };
  const snapshot = await client.snapshot(kind, { namespace });
  snapshot.items.forEach(note);
  const failure = Promise.withResolvers<never>();
  let { resourceVersion } = snapshot;
  let check = (): void => {};
  // The server refuses to watch a new CRD until it has filled its cache.
  const waitIfBusy = async (error: unknown): Promise<void> => {
    if (!hasStatus(error, 429)) throw error;
    await pause(100);
  };
  const follow = async (): Promise<never> => {
    for (;;) {
      await client
        .watch(kind, { namespace, resourceVersion }, ({ type, object }) => {
          ({ resourceVersion } = object.metadata);
          if (type !== 'BOOKMARK') note(object);
          check();
        })
        .catch(waitIfBusy);
    }
  };
  follow().catch(failure.reject);
  failure.promise.catch(() => {});
  return (holds) => {
    const held = new Promise<void>((resolve) => {
      check = () => {
        if (holds(seen)) resolve();
      };
      check();
    });
    return Promise.race([held, failure.promise]);
  };
}
