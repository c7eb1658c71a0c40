// The form and the YAML are two views of one object, which holds every field whether or not the form shows it.
import { fieldsOf, isRecord } from '@ballast/framework/json';
import { Autocomplete, Button, Grid, Group, Paper, Stack, TextInput } from '@mantine/core';
import { type ReactNode, useId, useState } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import { type Form, formSchema, objectSchema } from '../../src/packages/contract.ts';
import { RequestError, useGet, useAction, write } from '../data/api.ts';
import { type Editing, EditingContext, errorAt } from '../form/editing.ts';
import { Members } from '../form/field.tsx';
import { type Fields, textOf, valueAt, withValue } from '../form/values.ts';
import { YamlBox } from '../form/yaml-box.tsx';
import { Heading, Section } from '../components/layout.tsx';
import { Loaded, ErrorAlert } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';
import { apiPath, type Operands, pagePath, breadcrumbsOf } from './paths.ts';

/** Without a name, it creates. */
export function EditorPage({ of, name }: { of: Operands; name: string | undefined }): ReactNode {
  const [{ session }, namespace] = [useScope(), useSearchParams()[0].get('namespace') ?? undefined];
  const form = useGet(formSchema, apiPath(of, ['form']));
  // A new cache key for each visit, so that an edit never starts from a stale copy.
  const visit = useId();
  const stored = useGet(objectSchema, apiPath(of, ['objects', name ?? ''], { namespace, visit }), {
    enabled: name !== undefined,
  });
  const target = namespace ?? of.operator.targets[0] ?? session.namespace;
  const exampleIn = ({ example, namespaced }: Form): Fields =>
    fieldsOf(withValue(example, ['metadata', 'namespace'], namespaced ? target : undefined));
  return (
    <>
      <Heading
        title={name ? `Edit ${name}` : `Create ${of.api.kind}`}
        breadcrumbs={breadcrumbsOf(of)}
        subtitle={of.api.description}
      />
      <Loaded result={form}>
        {(data) =>
          name ? (
            <Loaded result={stored}>
              {({ status, ...object }) => (
                <Editor
                  key={textOf(object.metadata.resourceVersion)}
                  of={of}
                  form={data}
                  initial={object}
                  name={name}
                  reload={() => void stored.refetch()}
                />
              )}
            </Loaded>
          ) : (
            <Editor of={of} form={data} initial={exampleIn(data)} />
          )
        }
      </Loaded>
    </>
  );
}

interface EditorProps {
  of: Operands;
  form: Form;
  initial: Fields;
  name?: string;
  reload?: () => void;
}

function Editor({ of, form, initial, name, reload }: EditorProps): ReactNode {
  const [{ session }, [, navigate]] = [useScope(), useLocation()];
  const [object, setObject] = useState(initial);
  const metadata = (field: string, from = object): string => textOf(valueAt(from, ['metadata', field]));
  const save = useAction(
    () =>
      name
        ? write('PUT', apiPath(of, ['objects', name], { namespace: metadata('namespace', initial) }), {
            original: initial,
            edited: object,
          })
        : write('POST', apiPath(of, ['objects']), object),
    (saved) => navigate(pagePath(of, [metadata('name', fieldsOf(saved))], metadata('namespace'))),
  );
  const failure = save.error instanceof RequestError ? save.error : undefined;
  const editing: Editing = {
    object,
    initial,
    descriptors: of.api.specDescriptors,
    causes: failure?.causes ?? [],
    set: (path, value) => setObject((old) => fieldsOf(withValue(old, path, value, initial))),
  };
  const common = (field: string): { required: true; readOnly: boolean; value: string; error: string | undefined } => ({
    required: true,
    readOnly: name !== undefined,
    value: metadata(field),
    error:
      errorAt(editing, ['metadata', field]) ??
      (field === 'name' && !name && failure?.status === 409 ? failure.message : undefined),
  });
  return (
    <EditingContext value={editing}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate();
        }}
      >
        <Grid>
          <Grid.Col span={{ base: 12, md: 7 }}>
            <Section title="Form">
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
              <Members path={['spec']} schema={form.schema.properties?.spec ?? {}} />
            </Section>
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 5 }}>
            <Paper withBorder p="md" pos="sticky" top={76}>
              <YamlBox
                label="YAML"
                maxRows={28}
                value={object}
                check={(value) => (isRecord(value) ? undefined : 'Write one object')}
                onChange={(value) => setObject(fieldsOf(value))}
              />
            </Paper>
          </Grid.Col>
        </Grid>
        <Paper withBorder shadow="sm" p="sm" mt="md" pos="sticky" bottom={0} style={{ zIndex: 2 }}>
          <Stack gap="xs">
            <ErrorAlert error={save.error}>
              {name && failure?.status === 409 && (
                <Button size="xs" variant="default" onClick={reload}>
                  Start again from the latest
                </Button>
              )}
            </ErrorAlert>
            <Group justify="flex-end">
              <Button
                component={Link}
                variant="default"
                href={name ? pagePath(of, [name], metadata('namespace', initial)) : pagePath(of)}
              >
                Cancel
              </Button>
              <Button type="submit" loading={save.isPending}>
                {name ? 'Save' : 'Create'}
              </Button>
            </Group>
          </Stack>
        </Paper>
      </form>
    </EditingContext>
  );
}
