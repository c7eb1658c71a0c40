// A three-way merge of a user's edit into the live object. A plain PUT would undo what others changed meanwhile.
import { ApiError, formatJson, isList, isRecord, jsonEqual } from '@ballast/framework';
import type { Cause } from '../packages/contract.ts';

/** It throws a conflict that names each field which someone else has changed in another way. */
export function rebase(original: unknown, edited: unknown, live: unknown): unknown {
  const causes: Cause[] = [];
  const merge = (before: unknown, ours: unknown, theirs: unknown, field: string): unknown => {
    if (jsonEqual(before, ours)) return theirs;
    if (jsonEqual(before, theirs) || jsonEqual(ours, theirs)) return ours;
    const base = before ?? {};
    if (isRecord(base) && isRecord(ours) && isRecord(theirs)) {
      const keys = Object.keys({ ...theirs, ...ours });
      return Object.fromEntries(
        keys.map((key) => [key, merge(base[key], ours[key], theirs[key], field ? `${field}.${key}` : key)]),
      );
    }
    if (isList(before) && isList(ours) && isList(theirs) && areAligned(before, ours) && areAligned(before, theirs))
      return ours.map((item, index) => merge(before[index], item, theirs[index], `${field}[${index}]`));
    const now = theirs === undefined ? 'removed it' : `changed it to ${formatJson(theirs).slice(0, 200)}`;
    causes.push({ field, message: `Someone else has ${now} meanwhile` });
    return theirs;
  };
  const merged = merge(original, edited, live, '');
  if (causes.length === 0) return merged;
  throw new ApiError(409, {
    reason: 'Conflict',
    message: 'Someone else has changed the same fields. Nothing was saved.',
    details: { causes },
  });
}

/**
 * Whether each index holds the same item as before. Items have no keys, so each must be most like its old self. Merging
 * lists that were reordered would put an edit on the wrong item.
 */
function areAligned(before: readonly unknown[], after: readonly unknown[]): boolean {
  const similarity = (a: unknown, b: unknown): number =>
    isRecord(a) && isRecord(b)
      ? Object.keys(a).filter((key) => jsonEqual(a[key], b[key])).length
      : Number(jsonEqual(a, b));
  return (
    before.length === after.length &&
    after.every(
      (item, place) =>
        jsonEqual(item, before[place]) ||
        before.every((old, index) => index === place || similarity(old, item) < similarity(before[place], item)),
    )
  );
}
