import { createContext, use } from 'react';
import type { Conflict, Side } from '../../src/console/edit-merge.ts';
import type { Descriptor } from '../../src/packages/contract.ts';
import { type Draft, draftOf } from './draft.ts';
import { invalidIn } from './invalid.ts';
import { type FieldPath, parsePath, startsWith, valueAt } from './values.ts';

/** What every field of a form shares. */
export interface Editing extends Draft {
  descriptors: readonly Descriptor[];
  /** `undefined` clears a field, or removes an item. */
  set: (path: FieldPath, value: unknown) => void;
  choose: (conflict: Conflict, side: Side) => void;
}

export const EditingContext = createContext<Editing>({
  ...draftOf({}),
  descriptors: [],
  set() {},
  choose() {},
});
export const useEditing = (): Editing => use(EditingContext);

/** The API server's errors for a field. With `deep`, also those for the fields within it. */
export function errorAt({ causes }: Editing, path: FieldPath, deep = true): string | undefined {
  const own = causes.filter(({ field }) => {
    const place = parsePath(field);
    return (deep || place.length === path.length) && startsWith(place, path);
  });
  const lines = own.map(({ field, message }) => {
    const inner = parsePath(field).slice(path.length).join('.');
    return inner ? `${inner}: ${message}` : message;
  });
  return lines.join('. ') || undefined;
}

/** Whether the field, or one within it, keeps the object from being saved. */
export function needsAttention(editing: Editing, path: FieldPath): boolean {
  return (
    errorAt(editing, path) !== undefined ||
    invalidIn(valueAt(editing.object, path)).length > 0 ||
    editing.conflicts.some((conflict) => startsWith(conflict.path, path))
  );
}
