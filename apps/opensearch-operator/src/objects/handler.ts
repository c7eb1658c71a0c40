import type { Kind, ReconcileContext } from '@ballast/framework';
import type { BothGroups } from '../api/groups.ts';
import type { OpenSearchObject } from '../api/objects.ts';
import type { OpenSearchClient } from '../client/client.ts';
import type { InputReader } from '../context/cluster-context.ts';

/** What a kind works with, once its cluster is there and is the pinned one. */
export interface ObjectContext<T extends OpenSearchObject> extends ReconcileContext<T>, InputReader {
  opensearch: OpenSearchClient;
  /** One at a time for each path. The security plugin keeps each type in one document, and refuses writes that overlap. */
  serialized: <R>(path: string, work: () => Promise<R>) => Promise<R>;
  /** A recent reply to a GET, which the periodic checks of many objects share. */
  cachedGet: (path: string) => Promise<unknown>;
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

/** Whether a `recent` reply will do. After an edit it will not: one that is taken back would match a reply from before it. */
export function isDriftCheck({ status, metadata }: OpenSearchObject): boolean {
  return status?.state === 'CREATED' && status.observedGeneration === metadata.generation;
}

/** Field names as OpenSearch spells them. It is for the spec's own fields, and never for users' keys. */
export function snakeCased(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(snakeCased);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      snakeCased(member),
    ]),
  );
}
