// An edit that is not saved yet. The form and the YAML are two views of its object, which holds every field.
import { fieldsOf, formatJson, isRecord, parseJson } from '@ballast/framework/json';
import { rebase } from '../../src/console/edit.ts';
import { canonical } from '../../src/console/edit-identity.ts';
import type { Merged, Side } from '../../src/console/edit-merge.ts';
import type { Cause, FieldSchema } from '../../src/packages/contract.ts';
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
  /** What was stored when the last save met a conflict. */
  live?: Fields;
  choices: ReadonlyMap<string, Side>;
}

const withoutStatus = ({ status, ...object }: Fields): Fields => object;

export function draftOf(stored: Fields, edited = stored): Draft {
  const [original, object] = [withoutStatus(stored), withoutStatus(edited)];
  return { original, object, initial: object, causes: [], choices: new Map() };
}

export const isChanged = ({ original, object, yaml }: Draft): boolean =>
  yaml instanceof Invalid || canonical(original) !== canonical(object);

export function withFormEdit(draft: Draft, path: FieldPath, value: unknown, schema: FieldSchema): Draft {
  // The YAML would undo the edit once it is mended, so the form is locked until then.
  if (draft.yaml instanceof Invalid) return draft;
  const { initial } = draft;
  const object = fieldsOf(withField(draft.object, path, value, { schema, initial, isKept: true }));
  const causes = draft.causes.filter(({ field }) => !startsWith(parsePath(field), path));
  const changed = { ...draft, object, causes, yaml: undefined };
  if (value !== undefined || typeof path.at(-1) !== 'number') return changed;
  // The items after a removed one move up, and nothing that was noted by position may stay behind.
  const isInitial = valueAt(initial, path) !== undefined;
  return { ...changed, causes: [], initial: isInitial ? fieldsOf(withValue(initial, path, undefined)) : initial };
}

export function withYaml(draft: Draft, text: string): Draft {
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
  return { ...draft, object, initial, yaml: text, causes: [] };
}

/** The edit as it would be saved over `live`. */
export function mergedWith({ original, object, choices }: Draft, live: Fields, schema: FieldSchema): Merged<Fields> {
  return rebase({ original, edited: fieldsOf(parseJson(formatJson(object))), live }, schema, choices);
}
