import type { Logger } from 'pino';
import type { CacheReader } from '../cache/cache.ts';
import type { Client } from '../client/client.ts';
import type { ObjectRef } from '../core/api/object.ts';
import { errorFields } from '../core/values/errors.ts';
import { withRejectionHandler } from '../process/unhandled-rejections.ts';
import { pause, untilAborted } from '../process/wait.ts';
import type { OperatorContext } from './operator-context.ts';

/** What a {@link Source} works with. */
export interface SourceContext extends OperatorContext {
  client: Client;
  log: Logger;
  /** Aborts when the source must stop: on shutdown, on losing the lease, and after it has failed. */
  signal: AbortSignal;
  /** Says that the source has broken, as when its connection is lost. It is then stopped, and started again. */
  fail: (error: unknown) => void;
}

type Wake = (ref: ObjectRef, priority?: 'low') => void;
type Stop = () => unknown;

/**
 * Events from outside the cluster. It starts with its controller, so by default on the leader alone, and returns a
 * function that stops it. If it throws or calls `fail`, it is started again with backoff. Objects that are woken with
 * `low` give way to fresh changes. After a restart or an async start, every object is reconciled, since events may have
 * been missed. A dry run starts no source.
 */
export type Source = (wake: Wake, cache: CacheReader, context: SourceContext) => Promise<Stop> | Stop;

/** The controller that sources belong to. */
interface SourceHost extends Pick<SourceContext, 'client' | 'log'> {
  cache: CacheReader;
  shared: OperatorContext;
  wake: Wake;
  wakeAll: () => void;
}

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;

/** Keeps sources running until `signal` aborts, and resolves when all have stopped. It never rejects. */
export async function runSources(sources: readonly Source[], host: SourceHost, signal: AbortSignal): Promise<void> {
  await Promise.all(sources.map((source, index) => keepRunning(source, index, host, signal)));
}

async function keepRunning(source: Source, index: number, host: SourceHost, signal: AbortSignal): Promise<void> {
  const isStopped = (): boolean => signal.aborted;
  for (let retryMs = 0; !isStopped();) {
    const began = performance.now();
    const error = await runOnce(source, host, signal, retryMs > 0);
    if (isStopped()) return;
    const wasHealthy = performance.now() - began > LAST_RETRY_MS;
    retryMs = wasHealthy ? FIRST_RETRY_MS : Math.min(2 * retryMs || FIRST_RETRY_MS, LAST_RETRY_MS);
    host.log.error({ source: index, retryMs, ...errorFields(error) }, 'A source failed, and will be started again');
    await pause(retryMs, signal);
  }
}

/** Returns why the source stopped. */
async function runOnce(source: Source, host: SourceHost, stopping: AbortSignal, isRetry: boolean): Promise<unknown> {
  const { wake, cache, shared, log } = host;
  const failed = new AbortController();
  const signal = AbortSignal.any([stopping, failed.signal]);
  const fail = (error: unknown): void => failed.abort(error);
  const context = { ...shared, client: host.client.scoped({ signal }), log, signal, fail };
  try {
    const starting = withRejectionHandler(fail, () => source(wake, cache, context));
    const stop = await starting;
    if (typeof stop !== 'function') throw new Error('A source must return a function that stops it');
    // Objects have been reconciled while nothing listened, so their events since then may be lost.
    if ((isRetry || starting !== stop) && !signal.aborted) host.wakeAll();
    await untilAborted(signal);
    await Promise.try(stop).catch((error: unknown) => log.warn(errorFields(error), 'A source failed to stop'));
  } catch (error) {
    fail(error);
  }
  return signal.reason;
}
