// What stands between an editor and a save.
import { Alert, Anchor, Button, List, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { keepMetadata } from '../../src/console/edit.ts';
import { ErrorAlert } from '../components/states.tsx';
import { Invalid, invalidIn } from '../form/invalid.ts';
import { type EditorProps, type EditorState, metadataOf } from './editor-state.ts';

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

export function EditorAlerts({ state, start, name, isGone }: EditorProps & { state: EditorState }): ReactNode {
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
  const kept = name ? keepMetadata(original, object).kept : [];
  return (
    <>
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
  const { object, yaml, live, conflicts, choices } = editing;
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
  if (!live) return <ErrorAlert error={error} />;
  const isSettled = conflicts.every(({ id }) => choices.has(id));
  return (
    <Note key={refusals} color="orange" title="Someone else has changed the same fields. Nothing was saved.">
      {isSettled
        ? 'No conflict is left. Save again.'
        : 'Choose a value for each, and save again. Your other edits are kept.'}
      <List size="sm">
        {conflicts.map(({ id, field }) => (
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
            {choices.has(id) && (choices.get(id) === 'mine' ? ': yours' : ': theirs')}
          </List.Item>
        ))}
      </List>
    </Note>
  );
}
