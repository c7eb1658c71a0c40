// The form's tree. Our own, since the form libraries compile validators, which the content security policy forbids,
// and write a schema's defaults into the object.
import { fieldsOf, itemsOf } from '@ballast/framework/json';
import { Button, Fieldset, Group, Input, Stack } from '@mantine/core';
import { type ReactNode, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import type { FieldSchema } from '../../src/packages/contract.ts';
import { Conflicts } from './conflicts.tsx';
import { descriptorAt, descriptorsUnder, hintsOf, labelOf, typeOf } from './descriptors.ts';
import { type Editing, errorAt, needsAttention, useEditing } from './editing.ts';
import { schemaOf, withRequired } from './groups.ts';
import { type FieldPath, valueAt } from './values.ts';
import { BLANK_ITEM, Widget } from './widget.tsx';
import { Hint } from '../components/layout.tsx';

interface FieldProps {
  path: FieldPath;
  schema: FieldSchema;
  isRequired?: boolean;
}

/** Described fields first, in their descriptors' order. */
function membersOf({ path, schema }: FieldProps, { descriptors, initial }: Editing): string[] {
  const described = descriptorsUnder(descriptors, path).flatMap(({ rest: [name] }) =>
    typeof name === 'string' ? name : [],
  );
  const known = schema.properties
    ? Object.keys(schema.properties)
    : [...described, ...Object.keys(fieldsOf(valueAt(initial, path)))];
  return [...new Set([...described.filter((name) => known.includes(name)), ...known])];
}

export function Members({ path, schema }: FieldProps): ReactNode {
  const editing = useEditing();
  const placeOf = (name: string): string => {
    const inner = [...path, name];
    const hints = hintsOf(descriptorAt(editing.descriptors, inner));
    const described = descriptorsUnder(editing.descriptors, inner)
      .map(({ descriptor }) => hintsOf(descriptor))
      .filter((all) => !all.includes('hidden'));
    if (hints.includes('hidden')) return 'hidden';
    if (hints.includes('advanced')) return 'Advanced';
    const isMain =
      described.some((all) => !all.includes('advanced')) ||
      schema.required?.includes(name) ||
      valueAt(editing.initial, inner) !== undefined;
    return isMain ? 'main' : described.length > 0 ? 'Advanced' : 'More fields';
  };
  const places = Map.groupBy(membersOf({ path, schema }, editing), placeOf);
  const fields = (place: string): ReactNode =>
    places
      .get(place)
      ?.map((name) => (
        <Field
          key={name}
          path={[...path, name]}
          schema={schemaOf(schema, name)}
          isRequired={schema.required?.includes(name)}
        />
      ));
  const shown = [...places].flatMap(([place, names]) => (place === 'hidden' ? [] : names));
  return (
    <Stack gap="sm">
      <Problems path={path} within={shown} />
      {fields('main')}
      {['Advanced', 'More fields'].map((place) => {
        const names = places.get(place);
        return (
          names && (
            <Collapsible
              key={place}
              label={`${place} (${names.length})`}
              hasError={names.some((name) => needsAttention(editing, [...path, name]))}
            >
              {fields(place)}
            </Collapsible>
          )
        );
      })}
    </Stack>
  );
}

/** The errors and conflicts of a group or a list itself. */
function Problems({ path, within }: { path: FieldPath; within: FieldPath }): ReactNode {
  const error = errorAt(useEditing(), path, false);
  return (
    <>
      {error && <Input.Error>{error}</Input.Error>}
      <Conflicts path={path} within={within} />
    </>
  );
}

/** Its content is not rendered until it opens, since a schema can have thousands of fields. */
function Collapsible({
  label,
  hasError,
  children,
}: {
  label: string;
  hasError: boolean;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details
      open={isOpen || hasError}
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary>{label}</summary>
      {(isOpen || hasError) && (
        <Stack gap="sm" mt="xs">
          {children}
        </Stack>
      )}
    </details>
  );
}

const isScalar = (schema: FieldSchema = {}): boolean =>
  ['string', 'integer', 'number', 'intOrString'].includes(typeOf(schema, undefined, []) ?? '');

function Field({ path, schema, isRequired }: FieldProps): ReactNode {
  const editing = useEditing();
  const descriptor = descriptorAt(editing.descriptors, path);
  const hints = hintsOf(descriptor);
  const label = descriptor?.displayName || labelOf(String(path.at(-1)));
  const description = descriptor?.description || schema.description?.split('\n\n')[0]?.slice(0, 300);
  const start = valueAt(editing.initial, path);
  const type = typeOf(schema, start, hints);
  const hasDescribedMembers = descriptorsUnder(editing.descriptors, path).some(({ rest }) => rest.length > 0);
  const isList =
    type === 'array' && (isScalar(schema.items) || schema.items?.properties !== undefined || hasDescribedMembers);
  const isGroup =
    type !== 'array' &&
    !hints.includes('resourceRequirements') &&
    (Object.keys(schema.properties ?? {}).length > 0 || hasDescribedMembers);
  if (!isList && !isGroup)
    return (
      <>
        <Widget {...{ path, schema, type, descriptor, label, description, isRequired }} />
        <Conflicts path={path} />
      </>
    );
  return (
    <Fieldset legend={label} px="sm" pb="sm" miw={0}>
      {description && (
        <Hint size="xs" mb="xs">
          {description}
        </Hint>
      )}
      {isList ? (
        <Items path={path} schema={schema.items ?? {}} label={label} />
      ) : (
        <Members path={path} schema={schema} />
      )}
    </Fieldset>
  );
}

function Items({ path, schema, label }: FieldProps & { label: string }): ReactNode {
  const editing = useEditing();
  const items = itemsOf(valueAt(editing.object, path));
  const [list, addButton] = [useRef<HTMLDivElement>(null), useRef<HTMLButtonElement>(null)];
  const add = (): void => {
    flushSync(() => editing.set([...path, items.length], isScalar(schema) ? BLANK_ITEM : withRequired({}, schema)));
    list.current?.lastElementChild?.querySelector<HTMLElement>('input, textarea, select, summary, button')?.focus();
  };
  const remove = (index: number): void => {
    editing.set([...path, index], undefined);
    addButton.current?.focus();
  };
  return (
    <Stack gap="sm">
      <Problems path={path} within={[...items.keys()]} />
      <Stack ref={list} gap="sm" display={items.length === 0 ? 'none' : undefined}>
        {items.map((_, index) => (
          <Item
            // A control's own state must not pass to the item that takes its place.
            key={`${index} of ${items.length}`}
            path={[...path, index]}
            schema={schema}
            label={`${label} ${index + 1}`}
            onRemove={() => remove(index)}
          />
        ))}
      </Stack>
      <Group>
        <Button ref={addButton} size="xs" variant="default" aria-label={`Add to ${label}`} onClick={add}>
          Add
        </Button>
      </Group>
    </Stack>
  );
}

function Item({ path, schema, label, onRemove }: FieldProps & { label: string; onRemove: () => void }): ReactNode {
  const descriptor = descriptorAt(useEditing().descriptors, path);
  const remove = (
    <Button size="compact-xs" variant="subtle" color="red" aria-label={`Remove ${label}`} onClick={onRemove}>
      Remove
    </Button>
  );
  if (isScalar(schema))
    return (
      <Stack gap="xs">
        <div className="scalar-item">
          <Widget {...{ path, schema, descriptor, label }} type={typeOf(schema, undefined, [])} />
          {remove}
        </div>
        <Conflicts path={path} />
      </Stack>
    );
  return (
    <Fieldset legend={label} variant="filled" px="sm" pb="sm" miw={0}>
      <Members path={path} schema={schema} />
      <Group justify="flex-end">{remove}</Group>
    </Fieldset>
  );
}
