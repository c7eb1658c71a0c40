// An editor's draft, and what saving does with it.
import { fieldsOf } from '@ballast/framework/json';
import { useEffect, useState } from 'react';
import { useLocation } from 'wouter';
import { canonical } from '../../src/console/edit-identity.ts';
import { type FieldSchema, type Form, objectSchema } from '../../src/packages/contract.ts';
import { read, RequestError, useAction, write } from '../data/api.ts';
import {
  type Draft,
  draftOf,
  isChanged,
  isInvalid,
  isSettled,
  rebased,
  withChoice,
  withFormEdit,
  withYaml,
} from '../form/draft.ts';
import type { Editing } from '../form/editing.ts';
import { type Fields, textOf, valueAt, withValue } from '../form/values.ts';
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

/** Whether an edit of one can be moved onto the other. */
const isSameObject = (a: Fields, b: Fields): boolean =>
  metadataOf(a, 'uid') === metadataOf(b, 'uid') && a.apiVersion === b.apiVersion;

/** Edits from an earlier visit are shown on the object as it is now. */
function firstDraft({ form, path, start, name }: EditorProps): Draft {
  const kept = keptDraft(path);
  if (!kept) return draftOf(start);
  const isBehind = name && metadataOf(start, 'resourceVersion') !== metadataOf(kept.original, 'resourceVersion');
  const canMove = isSameObject(start, kept.original) && isSettled(kept) && !isInvalid(kept);
  return isBehind && canMove ? rebased(kept, start, form.schema) : kept;
}

export function useEditor(props: EditorProps): EditorState {
  const { of, form, path, start, name } = props;
  const { schema } = form;
  const [, navigate] = useLocation();
  const [isRestored, setRestored] = useState(() => keptDraft(path) !== undefined);
  const [draft, setDraft] = useState(() => firstDraft(props));
  const [refusals, setRefusals] = useState(0);
  useEffect(() => keepDraft(path, isChanged(draft) ? draft : undefined), [path, draft]);
  const leave = (object?: Fields): void => {
    keepDraft(path, undefined);
    navigate(object ? pagePath(of, [metadataOf(object, 'name')], metadataOf(object, 'namespace')) : pagePath(of));
  };
  const save = useAction(
    async (sent: Draft) => {
      try {
        // This tells the server that the user has been warned of the deletion.
        const deletion = ['metadata', 'deletionTimestamp'];
        const original = withValue(
          sent.original,
          deletion,
          valueAt(start, deletion) ?? valueAt(sent.original, deletion),
        );
        const { object } = sent;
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
  return {
    editing: {
      ...draft,
      descriptors: of.api.specDescriptors,
      set: (field, value) => change((old) => withFormEdit(old, field, value, schema)),
      choose: ({ field }, side) => change((old) => withChoice(old, field, side, schema)),
    },
    isRestored,
    isSaving: save.isPending,
    error: save.error,
    refusals,
    setYaml: (text) =>
      change((old) => (text === undefined ? { ...old, yaml: undefined } : withYaml(old, text, schema))),
    submit() {
      if (isInvalid(draft) || !isSettled(draft)) setRefusals(refusals + 1);
      else save.mutate({ ...draft, conflicts: [] });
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
  const isBehind = live && metadataOf(live, 'resourceVersion') !== metadataOf(sent.original, 'resourceVersion');
  if (!isBehind || !isSameObject(live, sent.original)) return { ...sent, causes };
  const moved = rebased(sent, live, schema);
  if (status === 409) return moved;
  // The API server counts the items of the merged lists, so the form must show those for each error to find its item.
  const hasMoved = status === 422 && canonical(live.spec) !== canonical(sent.original.spec);
  return hasMoved ? { ...moved, causes: isSettled(moved) ? causes : [] } : { ...sent, causes };
}
