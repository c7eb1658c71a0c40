// When a CatalogSource is loaded again.
import { CatalogSource } from '@ballast/olm-api';
import { parseDuration } from '@ballast/framework';
import type { Loaded } from '../../catalog/sources/load.ts';

/** The last load of a CatalogSource, if it succeeded. */
export interface LastLoad {
  /** The versions of the spec, the settings and the ConfigMap that it read. */
  inputs: string;
  /** By `performance.now()`. */
  at: number;
  loaded: Loaded;
  /** Its gRPC connection has dropped. The server may have restarted with new content. */
  lost?: boolean;
}

const DEFAULT_POLL_MS = 15 * 60_000;
const MIN_POLL_MS = 1000;
/** A server can change its content without dropping the connection. */
const SERVER_REFRESH_MS = 30 * 60_000;

/** The time until the next load, which is due at 0 or less. */
export function loadDueInMs(source: CatalogSource, inputs: string, last: LastLoad | undefined, now: number): number {
  if (last?.inputs !== inputs) return 0;
  return last.at + (last.lost ? MIN_POLL_MS : pollMsOf(source)) - now;
}

/** Clients see a change of a ConfigMap by `lastUpdateTime`, in whole seconds. So a second one waits for the next second. */
export function configMapWaitMs({ status }: CatalogSource, version: string | undefined, now: number): number {
  const { resourceVersion = version, lastUpdateTime = '' } = status?.configMapReference ?? {};
  const waitMs = Date.parse(lastUpdateTime) + 1000 - now;
  return resourceVersion !== version && waitMs > 0 && waitMs <= 1000 ? waitMs : 0;
}

export function pollMsOf({ spec: { sourceType, image, updateStrategy } }: CatalogSource): number {
  if (sourceType !== 'grpc') return Infinity;
  const poll = updateStrategy?.registryPoll;
  if (poll) return Math.max(parseDuration(poll.interval ?? '') ?? DEFAULT_POLL_MS, MIN_POLL_MS);
  return image ? Infinity : SERVER_REFRESH_MS;
}
