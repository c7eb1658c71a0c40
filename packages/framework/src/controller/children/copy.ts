import type { AdoptOptions } from '../../apply/ownership.ts';
import type { Frozen } from '../../core/api/frozen.ts';
import type { Kind } from '../../core/api/kind.ts';
import { type Draft, type DraftMeta, keyOf, type KubeObject, type ObjectRef } from '../../core/api/object.ts';
import { TerminalError } from '../../core/values/errors.ts';
import type { Pruner } from './prune.ts';

/** Marks a copy, and names its source. Nothing without it is deleted for lack of a source. */
const COPIED_FROM = 'ballast.dev/copied-from';

/** What a ConfigMap or a Secret holds. */
export interface Contents {
  type?: string;
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

/** What to copy, and where. Both namespaces default to the parent's. */
export interface CopyOptions extends Pick<AdoptOptions, 'adopt'> {
  from: ObjectRef;
  to: DraftMeta;
  /** Default: all. With only some, a Secret's copy is of type `Opaque`. */
  keys?: readonly string[];
}

/** How a copy is read, written and deleted. */
export interface CopyWriter<T> extends Pruner {
  apply: (draft: Draft & Contents) => Promise<Frozen<T>>;
  remove: (copy: T) => Promise<void>;
}

/** Copies a ConfigMap or a Secret through `apply`, or deletes the copy if nothing is left to copy. */
export async function copyObject<T extends KubeObject & Contents>(
  { cache, client, apply, remove }: CopyWriter<T>,
  kind: Kind<T>,
  { from, to, keys }: CopyOptions,
): Promise<Frozen<T> | undefined> {
  if (keyOf(from) === keyOf(to)) {
    throw new TerminalError('InvalidCopy', `${kind.kind} ${keyOf(from)} cannot be its own copy. Choose another name.`);
  }
  // Caches are filtered. Taking a miss for a missing source would delete the copy, so the server is asked.
  const read = async (ref: ObjectRef): Promise<T | undefined> =>
    (cache.holds(kind) ? cache.peek(kind, ref) : undefined) ?? client.get(kind, ref);
  const source = await read(from);
  const [data, binaryData] = [source?.data, source?.binaryData].map((all) => {
    const chosen = Object.entries(all ?? {}).filter(([key]) => keys?.includes(key) ?? true);
    return chosen.length > 0 ? Object.fromEntries(chosen) : undefined;
  });
  if (source && (!keys || data || binaryData)) {
    // The token controller deletes a token Secret whose account is not beside it.
    const type = source.type && (keys || source.type.endsWith('/service-account-token') ? 'Opaque' : source.type);
    const metadata = { ...to, annotations: { ...to.annotations, [COPIED_FROM]: keyOf(from) } };
    return apply({ metadata, type, data, binaryData });
  }
  const copy = await read(to);
  if (copy?.metadata.annotations?.[COPIED_FROM]) await remove(copy);
  return undefined;
}
