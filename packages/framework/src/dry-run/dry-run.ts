import type { Logger } from 'pino';
import { Cache } from '../cache/cache.ts';
import type { Informer } from '../cache/informer.ts';
import type { Client } from '../client/client.ts';
import { createOperatorContext } from '../controller/operator-context.ts';
import type { Runtime } from '../controller/runner.ts';
import type { Filter } from '../core/api/filter.ts';
import { isSameKind, type Kind, optional } from '../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';
import { jsonEqual } from '../core/values/json.ts';
import { createLogger } from '../observability/logger.ts';
import { Metrics } from '../observability/metrics.ts';
import type { Operator } from '../operator/operator.ts';
import type { GivenSettings } from '../process/settings.ts';
import type { EventInfo } from '../status/event-recorder.ts';
import { type RecordedChange, WriteRecorder } from './write-recorder.ts';

interface DryRunOptions<T extends KubeObject> {
  /** It needs the rights to read what the controllers cache, and to make the writes that are checked. */
  client: Client;
  kind: Kind<T>;
  ref: ObjectRef;
  /** Gives the object as if it had been edited. The server checks the edit. Default: as it is stored. */
  edit?: (stored: T) => T;
  /** The operator's own settings, by name. Default: their defaults. */
  settings?: GivenSettings;
  /** Default: errors go to standard error. */
  log?: Logger;
}

/** What reconciling one object would do. */
export interface DryRunResult<T> {
  /** With the status that it would get. */
  object: T | undefined;
  /** To other objects. They hold Secrets' values, so take care what you print. */
  changes: RecordedChange[];
  /** What reconcilers gave to `context.dryRun.record`, and the API calls that have no dry run. */
  calls: string[];
  events: EventInfo[];
}

const MAX_RECONCILES = 10;
const SYNC_MS = 60_000;

/** A dry run often comes before an install, when some CRDs are not there yet. */
class TolerantCache extends Cache {
  override include(kind: Kind, filter?: Filter): Informer[] {
    return super.include(optional(kind), filter);
  }
}

/**
 * Runs an operator's real controllers for one object, and stores nothing. It reconciles until nothing more changes, at
 * most ten times. Nothing else reacts meanwhile, so steps that wait for a pod or another controller are not reached. It
 * throws what a reconciler throws. A reconciler that calls another system must check `context.dryRun` itself.
 */
export async function dryRun<T extends KubeObject>(
  operator: Operator,
  { client: real, kind, ref, edit, settings, log = createLogger('error', process.stderr) }: DryRunOptions<T>,
): Promise<DryRunResult<T>> {
  const [recorder, ending] = [new WriteRecorder(), new AbortController()];
  const cache = new TolerantCache(log, ref.namespace ? [ref.namespace] : [], operator.trims);
  const client = real.scoped({ intercept: recorder.intercept, afterWrite: cache.observe });
  const [calls, events] = [new Set<string>(), new Map<string, EventInfo>()];
  const shared = { operator: operator.name, controllers: operator.controllers, client, cache, log };
  const metrics = new Metrics();
  const runtime: Runtime = {
    ...shared,
    metrics,
    shared: createOperatorContext(operator, metrics, settings),
    isLeader: () => true,
    events: { record: (_, event) => void events.set(event.reason + event.message, event) },
    dryRun: { record: (call) => void calls.add(call) },
  };
  const runners = operator.controllers
    .filter((controller) => isSameKind(controller.kind, kind))
    .map((controller) => controller.createRunner(runtime));
  if (runners.length === 0) throw new Error(`Operator ${operator.name} has no controller for ${kind.kind}`);
  const stored = await client.get(kind, ref);
  if (!stored) throw new Error(`${kind.kind} ${keyOf(ref)} does not exist`);

  const caching = cache.run(real, ending.signal);
  try {
    await cache.synced(ending.signal, SYNC_MS);
    if (edit) await client.update(kind, edit((await client.get(kind, ref)) ?? stored));
    const others = (): RecordedChange[] =>
      recorder.changes.filter(({ before }) => before?.metadata.uid !== stored.metadata.uid);
    for (let count = 0, earlier; count < MAX_RECONCILES && !jsonEqual(earlier, others()); count++) {
      earlier = others();
      for (const runner of runners) await runner.reconcileOnce(ref, ending.signal);
    }
    return {
      object: await client.get(kind, ref),
      changes: others(),
      calls: [...new Set([...calls, ...recorder.unsent])],
      events: [...events.values()],
    };
  } finally {
    ending.abort();
    await caching;
  }
}
