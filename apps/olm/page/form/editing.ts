import { createContext, use } from 'react';
import type { Cause, Descriptor } from '../../src/packages/contract.ts';
import { type Fields, type FieldPath, parsePath } from './values.ts';

/** What every field of a form shares. */
export interface Editing {
  object: Fields;
  /** As the form opened. It decides which fields are shown first, so that none moves while it is typed in. */
  initial: Fields;
  descriptors: readonly Descriptor[];
  /** Why the last save was refused. */
  causes: readonly Cause[];
  set: (path: FieldPath, value: unknown) => void;
}

export const EditingContext = createContext<Editing>({
  object: {},
  initial: {},
  descriptors: [],
  causes: [],
  set() {},
});
export const useEditing = (): Editing => use(EditingContext);

/** The API server's errors for a field. With `deep`, also those for the fields within it. */
export function errorAt({ causes }: Editing, path: FieldPath, deep = true): string | undefined {
  const own = causes.filter(({ field }) => {
    const place = parsePath(field);
    return (deep || place.length === path.length) && path.every((step, index) => place[index] === step);
  });
  return own.map(({ message }) => message).join('. ') || undefined;
}
