import type { Kind, ReconcileContext } from '@ballast/framework';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { BothGroups } from '../api/groups.ts';
import type { OpenSearchObject } from '../api/objects.ts';
import type { OpenSearchClient } from '../client/client.ts';
import type { InputReader } from '../context/inputs.ts';
import type { ThrottledCalls } from './throttle.ts';

/** What a handler is given, once the object's cluster exists and is the one that it is pinned to. */
export interface ObjectContext<T extends OpenSearchObject> extends ReconcileContext<T>, InputReader, ThrottledCalls {
  kind: Kind<T>;
  handler: Handler<T>;
  cluster: OpenSearchCluster;
  opensearch: OpenSearchClient;
}

/** All that differs between the nine kinds. */
export interface Handler<T extends OpenSearchObject> {
  kinds: BothGroups<Kind<T>>;
  needsSecurity?: boolean;
  /** The status fields that say what is ours in OpenSearch. */
  ownershipFields: readonly string[];
  /** The Secret whose changes it follows. */
  secretOf?: (object: T) => string;
  /** What is wrong with the spec by itself, starting with the field. */
  problemWith?: (object: T) => string | false | undefined;
  /** Returns `IGNORED` if the object was there before. */
  sync(object: T, site: ObjectContext<T>): Promise<'CREATED' | 'IGNORED'>;
  /** Removes only what is ours. */
  remove(object: T, site: ObjectContext<T>): Promise<void>;
}

/** Whether `cachedGet` will do. After an edit it will not: an edit that is reverted would match a reply from before it. */
export function isDriftCheck({ status, metadata }: OpenSearchObject): boolean {
  return status?.state === 'CREATED' && status.observedGeneration === metadata.generation;
}
