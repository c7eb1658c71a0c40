import { type KubeObject, type ObjectRef, keyOf, type CacheReader } from '@ballast/framework';
import { COPIED_FROM } from '@ballast/olm-api';
import { CsvCopy } from './kinds.ts';

export function sourceOf({ metadata }: KubeObject): Required<ObjectRef> {
  return { namespace: metadata.labels?.[COPIED_FROM] ?? '', name: metadata.name };
}

const bySource = (copy: KubeObject): string[] => [keyOf(sourceOf(copy))];

export function copiesOf(source: ObjectRef, cache: CacheReader): KubeObject[] {
  return cache.lookup(CsvCopy, bySource, keyOf(source));
}

export function hasCopies(source: ObjectRef, cache: CacheReader): boolean {
  return cache.lookup(CsvCopy, bySource, keyOf(source), 1).length > 0;
}
