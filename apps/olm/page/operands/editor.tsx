import { Autocomplete, Button, Fieldset, Grid, Group, Paper, Stack, TextInput } from '@mantine/core';
import { type ReactNode, useEffect, useRef } from 'react';
import { Section } from '../components/layout.tsx';
import { RequestError } from '../data/api.ts';
import { useScope } from '../data/scope.ts';
import { Conflicts } from '../form/conflicts.tsx';
import { EditingContext, errorAt } from '../form/editing.ts';
import { Members } from '../form/field.tsx';
import { Invalid } from '../form/invalid.ts';
import { useSinglePress } from '../form/single-press.ts';
import { YamlBox, yamlOf } from '../form/yaml-box.tsx';
import { EditorAlerts, Note, reveal, warningOf } from './editor-alerts.tsx';
import { type EditorProps, type EditorState, metadataOf, useEditor } from './editor-state.ts';

/** Where the focus goes when a save is refused: the first of these that is there. */
const OBSTACLES = ['[aria-invalid=true]:enabled', '.conflict[data-open] input', '[data-alerts]'];

export function Editor(props: EditorProps): ReactNode {
  const state = useEditor(props);
  useSinglePress();
  const { editing, refusals } = state;
  const { yaml } = editing;
  const isBroken = yaml instanceof Invalid;
  const [form, yamlBox] = [useRef<HTMLFormElement>(null), useRef<HTMLDivElement>(null)];
  useEffect(() => {
    if (refusals > 0) reveal(OBSTACLES.map((selector) => form.current?.querySelector(selector)).find(Boolean));
  }, [form, refusals]);
  // A button that goes away when it is pressed would take the focus with it.
  const thenFocus = (run: () => void) => (): void => {
    run();
    yamlBox.current?.querySelector('textarea')?.focus();
  };
  return (
    <EditingContext value={editing}>
      {state.isRestored && (
        <Note color="blue" title="You have unsaved edits" action={['Discard them', thenFocus(state.startAgain)]}>
          This is how you left the page.
        </Note>
      )}
      <form
        ref={form}
        className="editor"
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          state.submit();
        }}
      >
        <Grid>
          <Grid.Col span={{ base: 12, md: 7 }}>
            <Section title="Form">
              <Fieldset
                key={metadataOf(editing.original, 'resourceVersion')}
                variant="unstyled"
                disabled={isBroken}
                miw={0}
              >
                <Stack gap="sm">
                  <Identity {...props} state={state} />
                  <Conflicts path={[]} within={['spec']} />
                  <Members path={['spec']} schema={props.form.schema.properties?.spec ?? {}} />
                </Stack>
              </Fieldset>
            </Section>
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 5 }}>
            <Paper ref={yamlBox} withBorder p="md" pos="sticky" top={76}>
              <YamlBox
                label="YAML"
                maxRows={24}
                value={isBroken ? yaml.text : (yaml ?? yamlOf(editing.object))}
                error={isBroken && `${yaml.problem.replace(/\.$/, '')}. The form is locked until this is corrected.`}
                onChange={({ target }) => state.setYaml(target.value)}
              />
              {isBroken && (
                <Button size="xs" mt="xs" variant="default" onClick={thenFocus(() => state.setYaml(undefined))}>
                  Go back to the last valid YAML
                </Button>
              )}
            </Paper>
          </Grid.Col>
        </Grid>
        <Paper withBorder shadow="sm" p="sm" mt="md" pos="sticky" bottom={0} style={{ zIndex: 2 }}>
          <Group justify="flex-end" align="flex-end">
            <Stack data-alerts tabIndex={-1} gap="xs" flex="1 1 20rem" mah="30vh" style={{ overflowY: 'auto' }}>
              <EditorAlerts {...props} state={{ ...state, startAgain: thenFocus(state.startAgain) }} />
            </Stack>
            <Button variant="default" onClick={state.cancel}>
              Cancel
            </Button>
            <Button type="submit" loading={state.isSaving}>
              {props.name ? 'Save' : 'Create'}
              {warningOf(props, state) && ' anyway'}
            </Button>
          </Group>
        </Paper>
      </form>
    </EditingContext>
  );
}

/** The name and the namespace, which only a new object can be given. */
function Identity({ of, form, name, state: { editing, error } }: EditorProps & { state: EditorState }): ReactNode {
  const { session } = useScope();
  const isTaken = !name && error instanceof RequestError && error.status === 409;
  const common = (field: string): { required: true; readOnly: boolean; value: string; error: string | undefined } => ({
    required: true,
    readOnly: name !== undefined,
    value: metadataOf(name ? editing.original : editing.object, field),
    error: errorAt(editing, ['metadata', field]) ?? (field === 'name' && isTaken ? error.message : undefined),
  });
  return (
    <Group grow align="flex-start">
      <TextInput
        label="Name"
        {...common('name')}
        onChange={({ target }) => editing.set(['metadata', 'name'], target.value)}
      />
      {form.namespaced && (
        <Autocomplete
          label="Namespace"
          data={of.operator.targets.length > 0 ? of.operator.targets : session.namespaces}
          limit={20}
          {...common('namespace')}
          onChange={(value) => editing.set(['metadata', 'namespace'], value)}
        />
      )}
    </Group>
  );
}
