// An editor's draft, and what saving does with it.
import { fieldsOf } from '@ballast/framework/json';
import { useEffect, useState } from 'react';
import { useLocation } from 'wouter';
import { canonical } from '../../src/console/edit-identity.ts';
import { type FieldSchema, type Form, objectSchema } from '../../src/packages/contract.ts';
import { read, RequestError, useAction, write } from '../data/api.ts';
import { type Draft, draftOf, isChanged, mergedWith, withFormEdit, withYaml } from '../form/draft.ts';
import type { Editing } from '../form/editing.ts';
import { Invalid, invalidIn } from '../form/invalid.ts';
import { type Fields, textOf, valueAt } from '../form/values.ts';
import { keepDraft, keptDraft } from './editor-drafts.ts';
import { type Operands, pagePath } from './paths.ts';

export interface EditorProps {
  of: Operands;
  form: Form;
  /** Where it is written, in the console's API. */
  path: string;
  /** The example, or the object as it is stored now. */
  start: Fields;
  /** Without a name, it creates. */
  name?: string;
  isGone?: boolean;
}

export interface EditorState {
  editing: Editing;
  /** The draft is from an earlier visit. */
  isRestored: boolean;
  isSaving: boolean;
  error: Error | null;
  /** How often a save has been refused, here or by the server. */
  refusals: number;
  /** `undefined` drops what was typed since the YAML was last valid. */
  setYaml: (text: string | undefined) => void;
  submit: () => void;
  startAgain: () => void;
  cancel: () => void;
}

export const metadataOf = (object: Fields, field: string): string => textOf(valueAt(object, ['metadata', field]));

export function useEditor({ of, form: { schema }, path, start, name }: EditorProps): EditorState {
  const [, navigate] = useLocation();
  const [isRestored, setRestored] = useState(() => keptDraft(path) !== undefined);
  const [draft, setDraft] = useState(() => keptDraft(path) ?? draftOf(start));
  const [refusals, setRefusals] = useState(0);
  useEffect(() => keepDraft(path, isChanged(draft) ? draft : undefined), [path, draft]);
  const leave = (object?: Fields): void => {
    keepDraft(path, undefined);
    navigate(object ? pagePath(of, [metadataOf(object, 'name')], metadataOf(object, 'namespace')) : pagePath(of));
  };
  const save = useAction(
    async (sent: Draft) => {
      try {
        const { original, object } = sent;
        return await (name ? write('PUT', path, { original, edited: object }) : write('POST', path, object));
      } catch (error) {
        const live = name ? await read(objectSchema, path).catch(() => undefined) : undefined;
        setDraft(error instanceof RequestError ? afterRefusal(sent, error, live, schema) : sent);
        throw error;
      }
    },
    (saved) => leave(fieldsOf(saved)),
  );
  useEffect(() => {
    if (save.error) setRefusals((count) => count + 1);
  }, [save.error]);
  // What is typed while a save is under way would be lost with the page.
  const change = (edit: (old: Draft) => Draft): void => (save.isPending ? undefined : setDraft(edit));
  const merged = draft.live && mergedWith(draft, draft.live, schema);
  const conflicts = merged?.conflicts ?? [];
  return {
    editing: {
      ...draft,
      conflicts,
      descriptors: of.api.specDescriptors,
      set: (field, value) => change((old) => withFormEdit(old, field, value, schema)),
      choose: ({ id }, side) => change((old) => ({ ...old, choices: new Map(old.choices).set(id, side) })),
    },
    isRestored,
    isSaving: save.isPending,
    error: save.error,
    refusals,
    setYaml: (text) => change((old) => (text === undefined ? { ...old, yaml: undefined } : withYaml(old, text))),
    submit() {
      const isInvalid = draft.yaml instanceof Invalid || invalidIn(draft.object).length > 0;
      if (isInvalid || conflicts.some(({ id }) => !draft.choices.has(id))) setRefusals(refusals + 1);
      // The choices were made against `live`, so the edit goes on from there. A later change is a new conflict.
      else save.mutate(draft.live && merged ? draftOf(draft.live, merged.value) : draft);
    },
    startAgain() {
      setDraft(draftOf(start));
      setRestored(false);
      save.reset();
    },
    cancel: () => leave(name ? draft.original : undefined),
  };
}

function afterRefusal(
  sent: Draft,
  { status, causes }: RequestError,
  live: Fields | undefined,
  schema: FieldSchema,
): Draft {
  const isSame = live && metadataOf(live, 'uid') === metadataOf(sent.original, 'uid');
  if (!isSame) return { ...sent, causes };
  if (status === 409) return { ...sent, causes: [], live };
  if (status !== 422 || canonical(live.spec) === canonical(sent.original.spec)) return { ...sent, causes };
  // The API server counts the items of the merged lists, so the form must show those for each error to find its item.
  const { value, conflicts } = mergedWith(sent, live, schema);
  return conflicts.length > 0 ? { ...sent, causes: [], live } : { ...draftOf(live, value), causes };
}
