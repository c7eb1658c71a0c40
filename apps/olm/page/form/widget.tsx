// The control for one value. An emptied control removes its field.
import { itemsOf } from '@ballast/framework/json';
import {
  Autocomplete,
  Input,
  NativeSelect,
  NumberInput,
  PasswordInput,
  SimpleGrid,
  Switch,
  TagsInput,
  Textarea,
  TextInput,
} from '@mantine/core';
import type { ReactNode } from 'react';
import { type Descriptor, type FieldSchema, namesSchema } from '../../src/packages/contract.ts';
import { pathOf, useGet } from '../data/api.ts';
import { argumentsOf, hintsOf } from './descriptors.ts';
import { errorAt, useEditing } from './editing.ts';
import { type FieldPath, textOf, valueAt } from './values.ts';
import { YamlBox } from './yaml-box.tsx';

interface WidgetProps {
  path: FieldPath;
  schema: FieldSchema;
  type: string | undefined;
  descriptor: Descriptor | undefined;
  label: string;
  description: string | undefined;
  isRequired: boolean | undefined;
}

interface Control {
  common: { label: string; description?: string; error?: string; withAsterisk?: boolean };
  value: unknown;
  set: (value: unknown) => void;
}

export function Widget(props: WidgetProps): ReactNode {
  const { path, schema, type, descriptor, label, description, isRequired } = props;
  const editing = useEditing();
  const value = valueAt(editing.object, path);
  const set = (next: unknown): void => editing.set(path, next === '' ? undefined : next);
  const common = { label, description, error: errorAt(editing, path), withAsterisk: isRequired };
  if (hintsOf(descriptor).includes('resourceRequirements')) return <Resources path={path} common={common} />;
  if (type === 'boolean')
    return (
      <Switch
        {...{ label, description, error: common.error }}
        checked={(value ?? schema.default) === true}
        onChange={({ target }) => set(target.checked)}
      />
    );
  if (type === 'array' && schema.items?.type === 'string')
    return (
      <TagsInput
        {...common}
        splitChars={[]}
        allowDuplicates
        data={argumentsOf(descriptor, 'select:')}
        value={itemsOf(value).map(textOf)}
        onChange={(items) => set(items.length > 0 || isRequired ? items : undefined)}
      />
    );
  if (type === undefined || type === 'array' || type === 'object')
    return <YamlBox {...common} value={value} onChange={set} />;
  return <Scalar {...props} {...{ common, value, set }} />;
}

function Scalar({ path, schema, type, descriptor, common, value, set }: WidgetProps & Control): ReactNode {
  const { initial } = useEditing();
  const [hints, text, placeholder] = [hintsOf(descriptor), textOf(value), textOf(schema.default)];
  const isNumber = type === 'integer' || type === 'number';
  const setText = (next: string): void =>
    set(type !== 'string' && /^-?(0|[1-9]\d{0,14})$/.test(next) ? Number(next) : next);
  const options = [...argumentsOf(descriptor, 'select:'), ...(schema.enum?.map(textOf) ?? [])];
  const [kind] = argumentsOf(descriptor, 'io.kubernetes:');
  if (options.length > 0) {
    const data = [...new Set(['', ...options, text])].map((option) => ({
      value: option,
      label: option || (placeholder ? `Default (${placeholder})` : 'Not set'),
    }));
    return <NativeSelect {...common} data={data} value={text} onChange={({ target }) => setText(target.value)} />;
  }
  if (isNumber)
    return (
      <NumberInput
        {...common}
        placeholder={placeholder}
        maw={hints.includes('podCount') ? 320 : undefined}
        min={hints.includes('podCount') ? 0 : undefined}
        allowDecimal={type === 'number'}
        value={text && Number(text)}
        onChange={(next) => set(next === '' || next === '-' ? undefined : Number(next))}
      />
    );
  if (hints.includes('password'))
    return (
      <PasswordInput
        {...common}
        autoComplete="new-password"
        value={text}
        onChange={({ target }) => set(target.value)}
      />
    );
  if (kind) return <Picker kind={kind} {...{ common, value, set }} />;
  // A one-line control would take the line breaks out.
  if (text.includes('\n') || textOf(valueAt(initial, path)).includes('\n'))
    return <Textarea {...common} autosize maxRows={10} value={text} onChange={({ target }) => set(target.value)} />;
  return (
    <TextInput {...common} placeholder={placeholder} value={text} onChange={({ target }) => setText(target.value)} />
  );
}

/** Any name may be typed, since the object may be made later, or the user may not list its kind. */
function Picker({ kind, common, value, set }: Control & { kind: string }): ReactNode {
  const namespace = textOf(valueAt(useEditing().object, ['metadata', 'namespace']));
  const { data } = useGet(namesSchema, pathOf(['names', kind], { namespace }));
  return (
    <Autocomplete
      {...common}
      placeholder={`Choose a ${kind.replace(/.*:/, '')}`}
      data={data}
      limit={50}
      value={textOf(value)}
      onChange={set}
    />
  );
}

function Resources({ path, common }: { path: FieldPath; common: Control['common'] }): ReactNode {
  const { object, set } = useEditing();
  const cells = [
    ['CPU request', 'requests', 'cpu'],
    ['CPU limit', 'limits', 'cpu'],
    ['Memory request', 'requests', 'memory'],
    ['Memory limit', 'limits', 'memory'],
  ];
  return (
    <Input.Wrapper {...common} labelElement="div" role="group" aria-label={common.label}>
      <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="xs" mb={4}>
        {cells.map(([label, ...rest]) => (
          <TextInput
            key={label}
            size="xs"
            label={label}
            value={textOf(valueAt(object, [...path, ...rest]))}
            onChange={({ target }) => set([...path, ...rest], target.value || undefined)}
          />
        ))}
      </SimpleGrid>
    </Input.Wrapper>
  );
}
