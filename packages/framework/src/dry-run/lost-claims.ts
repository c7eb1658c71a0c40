// The claims that Kubernetes deletes for a StatefulSet's retention policy. It does not react in a dry run.
import type { KubeObject } from '../core/api/object.ts';
import { fieldOf, stepsOf } from '../core/values/field-paths.ts';
import { itemsOf } from '../core/values/json.ts';

interface LostClaims {
  /** One name, or past {@link MAX_NAMED} a range of them. */
  names: string;
  policy: 'whenScaled' | 'whenDeleted';
}

const MAX_NAMED = 20;

const read = (object: unknown, path: string): unknown => fieldOf(object, stepsOf(path));

/** The numbers of its pods: from the first, and up to but without the second. */
function ordinalsOf(set: KubeObject): [number, number] {
  const start = Number(read(set, 'spec.ordinals.start') ?? 0);
  return [start, start + Number(read(set, 'spec.replicas') ?? 1)];
}

/** `orphans` says that a deletion leaves the set's dependents in place. */
export function lostClaimsOf(before: KubeObject, after: KubeObject | undefined, orphans: boolean): LostClaims[] {
  if (before.kind !== 'StatefulSet' || !before.apiVersion.startsWith('apps/')) return [];
  const [from, to] = ordinalsOf(before);
  const lostBy = (set: KubeObject, policy: LostClaims['policy'], start: number, end: number): LostClaims[] => {
    if (end <= start || read(set, `spec.persistentVolumeClaimRetentionPolicy.${policy}`) !== 'Delete') return [];
    return itemsOf(read(before, 'spec.volumeClaimTemplates')).flatMap((template) => {
      const nameOf = (ordinal: number): string =>
        `${String(read(template, 'metadata.name'))}-${before.metadata.name}-${ordinal}`;
      if (end - start > MAX_NAMED) return { names: `${nameOf(start)} to ${nameOf(end - 1)}`, policy };
      return Array.from({ length: end - start }, (_, index) => ({ names: nameOf(start + index), policy }));
    });
  };
  const deleted = before.metadata.uid === after?.metadata.uid || orphans ? [] : lostBy(before, 'whenDeleted', from, to);
  if (!after || deleted.length > 0) return deleted;
  const [start, end] = ordinalsOf(after);
  return [
    ...lostBy(after, 'whenScaled', from, Math.min(start, to)),
    ...lostBy(after, 'whenScaled', Math.max(end, from), to),
  ];
}
