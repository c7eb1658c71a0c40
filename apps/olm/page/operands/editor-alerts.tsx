// What stands between an editor and a save.
import { fieldsOf, itemsOf } from '@ballast/framework/json';
import { Alert, Anchor, Button, List, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { keepMetadata } from '../../src/console/edit.ts';
import { ErrorAlert, Notice } from '../components/states.tsx';
import { isSettled } from '../form/draft.ts';
import { Invalid, invalidIn } from '../form/invalid.ts';
import { type EditorProps, type EditorState, metadataOf } from './editor-state.ts';
import { whyNotServed } from './editor-targets.ts';

const CHOICES = { mine: ': yours', theirs: ': theirs', typed: ': as you typed it' };

/** Opens the folded sections around a control, scrolls to it and gives it the focus. */
export function reveal(control: Element | null | undefined): void {
  for (let at = control; at; at = at.parentElement) if (at instanceof HTMLDetailsElement) at.open = true;
  control?.scrollIntoView({ block: 'center' });
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

interface NoteProps {
  color: string;
  title: string;
  action?: [label: string, run: () => void];
  children: ReactNode;
}

export function Note({ color, title, action, children }: NoteProps): ReactNode {
  return (
    <Alert color={color} title={title} py="xs">
      <Stack gap="xs" align="flex-start">
        {children}
        {action && (
          <Button size="xs" variant="default" onClick={action[1]}>
            {action[0]}
          </Button>
        )}
      </Stack>
    </Alert>
  );
}

/** Why a save may be in vain. It is still allowed: removing a finalizer, for one, takes a save. */
export function warningOf(
  { of, form, start, name, isGone }: EditorProps,
  { editing }: EditorState,
): string | undefined {
  if (!name) return form.namespaced ? whyNotServed(of.operator, metadataOf(editing.object, 'namespace')) : undefined;
  if (isGone || !metadataOf(start, 'deletionTimestamp')) return undefined;
  const finalizers = itemsOf(fieldsOf(start.metadata).finalizers).join(', ');
  return `${name} is being deleted, and saving does not stop that.${finalizers && ` It waits for ${finalizers}.`}`;
}

export function EditorAlerts({ state, ...props }: EditorProps & { state: EditorState }): ReactNode {
  const { start, name, isGone } = props;
  const { original, object } = state.editing;
  if (isGone)
    return (
      <Note color="red" title={`${name ?? ''} has been deleted`}>
        Your edits cannot be saved. To keep them, copy the YAML and create it again.
      </Note>
    );
  if (name && metadataOf(start, 'uid') !== metadataOf(original, 'uid'))
    return (
      <Note color="red" title={`${name} was deleted and created again`} action={['Edit the new one', state.startAgain]}>
        Your edits are to the old one, and cannot be saved. To keep them, copy the YAML first.
      </Note>
    );
  if (name && start.apiVersion !== original.apiVersion)
    return (
      <Note
        color="red"
        title={`${name} is now stored as ${String(start.apiVersion)}`}
        action={['Start again', state.startAgain]}
      >
        Your edits are to another version, and cannot be saved. To keep them, copy the YAML first.
      </Note>
    );
  const kept = name ? keepMetadata(original, object).kept : [];
  return (
    <>
      <Notice text={warningOf(props, state)} py="xs" />
      {kept.length > 0 && (
        <Note color="blue" title="Saving keeps the metadata that this manifest leaves out">
          It keeps {kept.join(', ')}. To remove one, edit again after saving.
        </Note>
      )}
      <Obstacle {...state} />
    </>
  );
}

function Obstacle({ editing, refusals, error }: EditorState): ReactNode {
  const { object, yaml, conflicts } = editing;
  const problems = invalidIn(object).map(({ path, invalid }) => `${path.join('.')}: ${invalid.problem}`);
  if (yaml instanceof Invalid) problems.unshift(yaml.problem);
  // Half-typed text is often invalid, so this waits for a save. Its key has it announced again at each one.
  if (problems.length > 0 && refusals > 0)
    return (
      <Note key={refusals} color="red" title="Correct this before saving">
        <List size="sm">
          {problems.map((problem) => (
            <List.Item key={problem}>{problem}</List.Item>
          ))}
        </List>
      </Note>
    );
  if (conflicts.length === 0) return <ErrorAlert error={error} />;
  return (
    <Note key={refusals} color="orange" title="Someone else has changed the same fields. Nothing was saved.">
      {isSettled(editing)
        ? 'No conflict is left. Save again.'
        : 'Choose a value for each, and save again. Your other edits are kept.'}
      <List size="sm">
        {conflicts.map(({ field, choice }) => (
          <List.Item key={field}>
            <Anchor
              component="button"
              type="button"
              size="sm"
              c="inherit"
              underline="always"
              onClick={() => reveal(document.querySelector(`[data-conflict="${CSS.escape(field)}"] input`))}
            >
              {field}
            </Anchor>
            {choice && CHOICES[choice]}
          </List.Item>
        ))}
      </List>
    </Note>
  );
}
