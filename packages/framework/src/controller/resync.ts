import type { Logger } from 'pino';
import type { KubeObject } from '../core/api/object.ts';
import { MAX_DELAY_MS } from '../process/wait.ts';
import type { ControllerOptions } from './controller.ts';
import type { Source } from './sources.ts';

const FAST_MS = 60_000;

/** The sources that {@link withResync} has made, which the history tells from an author's own. */
export const RESYNCS = /* @__PURE__ */ new WeakSet<Source>();

/** Adds a source that wakes every object at the interval of the `resyncMs` option. */
export function withResync<T extends KubeObject>(options: ControllerOptions<T>, log: Logger): ControllerOptions<T> {
  const { for: kind, filter, resyncMs, sources = [] } = options;
  if (resyncMs === undefined) return options;
  if (!(resyncMs >= 1 && resyncMs <= MAX_DELAY_MS)) {
    throw new Error(
      `The ${kind.kind} controller's resyncMs must be from 1 to ${MAX_DELAY_MS}. Leave it out for no resync.`,
    );
  }
  if (resyncMs < FAST_MS) {
    log.warn({ kind: kind.kind, reason: 'FastControllerResync', resyncMs }, 'Resyncs more than once a minute');
  }
  const resync: Source = (wake, cache) => {
    const timer = setInterval(() => {
      for (const { metadata } of cache.list(kind, filter)) wake(metadata);
    }, resyncMs);
    return () => clearInterval(timer);
  };
  RESYNCS.add(resync);
  return { ...options, sources: [...sources, resync] };
}
