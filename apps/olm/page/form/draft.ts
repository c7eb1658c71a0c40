// An edit that is not saved yet. The form and the YAML are two views of its object, which holds every field.
import { fieldsOf, isRecord } from '@ballast/framework/json';
import { rebase } from '../../src/console/edit.ts';
import { canonical } from '../../src/console/edit-identity.ts';
import { merge, type Side } from '../../src/console/edit-merge.ts';
import type { Cause, FieldSchema } from '../../src/packages/contract.ts';
import { type Dispute, disputesAfter, isSimple, pathAfter } from './disputes.ts';
import { withField } from './groups.ts';
import { Invalid, invalidIn } from './invalid.ts';
import { readYaml } from './typed.ts';
import { type FieldPath, type Fields, parsePath, startsWith, valueAt, withValue } from './values.ts';

export interface Draft {
  /** What the edit started from. Saving applies the difference between this and `object`. */
  original: Fields;
  object: Fields;
  /** The object before the form changed it. It decides which fields come first, so that none moves while it is typed in. */
  initial: Fields;
  /** The YAML as it was typed, until the form changes the object. */
  yaml?: string | Invalid;
  /** Why the last save was refused. */
  causes: readonly Cause[];
  conflicts: readonly Dispute[];
  /** The edit as it was when it met these conflicts. */
  beforeMerge?: { original: Fields; edited: Fields };
}

const withoutStatus = ({ status, ...object }: Fields): Fields => object;

export function draftOf(stored: Fields, edited = stored): Draft {
  const [original, object] = [withoutStatus(stored), withoutStatus(edited)];
  return { original, object, initial: object, causes: [], conflicts: [] };
}

export const isChanged = ({ original, object, yaml }: Draft): boolean =>
  yaml instanceof Invalid || canonical(original) !== canonical(object);

export function withFormEdit(draft: Draft, path: FieldPath, value: unknown, schema: FieldSchema): Draft {
  // The YAML would undo the edit once it is mended, so the form is locked until then.
  if (draft.yaml instanceof Invalid) return draft;
  const { initial } = draft;
  const object = fieldsOf(withField(draft.object, path, value, { schema, initial, isKept: true }));
  const causes = draft.causes.filter(({ field }) => !startsWith(parsePath(field), path));
  const conflicts = disputesAfter(draft.conflicts, [draft.object, object], schema);
  const changed = { ...draft, object, causes, conflicts, yaml: undefined };
  if (value !== undefined || typeof path.at(-1) !== 'number') return changed;
  // The items after a removed one move up, and nothing that was noted by position may stay behind.
  const isInitial = valueAt(initial, path) !== undefined;
  return { ...changed, causes: [], initial: isInitial ? fieldsOf(withValue(initial, path, undefined)) : initial };
}

export function withYaml(draft: Draft, text: string, schema: FieldSchema): Draft {
  const parsed = readYaml(text);
  if (parsed instanceof Invalid) return { ...draft, yaml: parsed };
  if (!isRecord(parsed)) return { ...draft, yaml: new Invalid(text, 'Write one object') };
  let [object, initial] = [parsed, parsed];
  // The YAML shows a field's invalid text as a string, which must not become the value.
  for (const { path, invalid } of invalidIn(draft.object)) {
    if (valueAt(parsed, path) !== invalid.text) continue;
    object = fieldsOf(withValue(object, path, invalid));
    if (typeof path.at(-1) === 'string') initial = fieldsOf(withValue(initial, path, valueAt(draft.initial, path)));
  }
  const conflicts = disputesAfter(draft.conflicts, [draft.object, object], schema);
  return { ...draft, object, initial, conflicts, yaml: text, causes: [] };
}

export const isInvalid = ({ yaml, object }: Draft): boolean => yaml instanceof Invalid || invalidIn(object).length > 0;
export const isSettled = ({ conflicts }: Draft): boolean => conflicts.every(({ choice }) => choice);

/** Moves the edit onto `live`, so that the form shows what a save would store. A conflict has the user's value so far. */
export function rebased({ original, object: edited }: Draft, live: Fields, schema: FieldSchema): Draft {
  const { value, conflicts } = rebase({ original, edited, live }, schema, () => 'mine');
  const placed = conflicts.map((conflict) => {
    // A choice may remove an item, so it is shown in the item's list.
    const own = typeof conflict.path.at(-1) === 'number' ? conflict.path.slice(0, -1) : conflict.path;
    return { ...conflict, path: pathAfter(own, [edited, value], schema) ?? [] };
  });
  return { ...draftOf(live, value), conflicts: placed, beforeMerge: { original, edited } };
}

/** Puts one side of a conflict into the object, and keeps what has been edited since. */
export function withChoice(draft: Draft, field: string, side: Side, schema: FieldSchema): Draft {
  const { beforeMerge, original: live } = draft;
  const chosen = draft.conflicts.find((one) => one.field === field);
  if (!chosen || !beforeMerge || draft.yaml instanceof Invalid) return draft;
  const conflicts = draft.conflicts.map((one) => (one === chosen ? { ...one, choice: side } : one));
  if (isSimple(chosen))
    return {
      ...draft,
      conflicts,
      object: fieldsOf(withValue(draft.object, chosen.path, chosen[side])),
      yaml: undefined,
    };
  const mergedBy = (all: readonly Dispute[]): Fields => {
    const theirs = all.filter((one) => one.choice === 'theirs' && !isSimple(one)).map((one) => one.field);
    return rebase({ ...beforeMerge, live }, schema, (one) => (theirs.includes(one.field) ? 'theirs' : 'mine')).value;
  };
  const versions = { base: mergedBy(draft.conflicts), mine: draft.object, theirs: mergedBy(conflicts) };
  const object = withoutStatus(fieldsOf(merge(versions, schema).value));
  const moved = disputesAfter(conflicts, [draft.object, object], schema);
  return { ...draft, conflicts: moved, object, initial: withoutStatus(versions.theirs), yaml: undefined };
}
