import { parseDocuments } from '@ballast/framework/yaml';
import type { StoredObject } from './model.ts';
import type { Extent, Spool } from './spool.ts';

/** An object's JSON in a spool. It holds no reference to the object, which can therefore be collected. */
export function storedAt(spool: Spool, extent: Extent, file: string): StoredObject {
  return { file, read: () => parseDocuments(spool.read(extent), file)[0] };
}
