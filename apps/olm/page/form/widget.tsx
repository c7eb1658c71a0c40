// The control for one value. An emptied control clears its field.
import { Autocomplete, Input, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { type ChangeEvent, type ReactNode, useState } from 'react';
import { canonical } from '../../src/console/edit-identity.ts';
import { type Descriptor, type FieldSchema, namesSchema } from '../../src/packages/contract.ts';
import { pathOf, useGet } from '../data/api.ts';
import { argumentsOf, hintsOf } from './descriptors.ts';
import { errorAt, useEditing } from './editing.ts';
import { Invalid } from './invalid.ts';
import { type Labels, SecretBox, TextBox } from './text-controls.tsx';
import { Toggle } from './toggle.tsx';
import { readIntOrString, readNumber, readQuantity, readYamlField } from './typed.ts';
import { type FieldPath, textOf, valueAt } from './values.ts';
import { YamlBox, yamlOf } from './yaml-box.tsx';

interface WidgetProps {
  path: FieldPath;
  schema: FieldSchema;
  type: string | undefined;
  descriptor: Descriptor | undefined;
  label: string;
  description?: string;
  isRequired?: boolean;
}

interface Control {
  labels: Labels;
  value: unknown;
  set: (value: unknown) => void;
}

/** A list cannot have a gap, and an empty text is rarely meant. */
export const BLANK_ITEM = new Invalid('', 'Fill it in, or remove it');

const shownText = (value: unknown): string => (value instanceof Invalid ? value.text : textOf(value));

function useControl(path: FieldPath, labels: Labels): Control {
  const editing = useEditing();
  const value = valueAt(editing.object, path);
  const blank = typeof path.at(-1) === 'number' ? BLANK_ITEM : undefined;
  return {
    labels: { ...labels, error: value instanceof Invalid ? value.problem : errorAt(editing, path) },
    value,
    set: (next) => editing.set(path, next === '' || next === undefined ? blank : next),
  };
}

interface TypedProps extends Labels {
  value: string;
  onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => void;
  onBlur: () => void;
}

/**
 * Shows what was typed until the value changes elsewhere. Writing the value back would turn `1.0` into `1` midway, or
 * resize a box and move Save from under the pointer.
 */
function useTyped({ labels, value, set }: Control, read: (text: string) => unknown, write = textOf): TypedProps {
  const [typed, setTyped] = useState<{ text: string; value: unknown; hasFocus: boolean }>();
  const isCurrent = typed && (typed.hasFocus || canonical(typed.value) === canonical(value));
  return {
    ...labels,
    value: isCurrent ? typed.text : value instanceof Invalid ? value.text : write(value),
    onChange({ target }) {
      const next = { text: target.value, value: read(target.value), hasFocus: true };
      setTyped(next);
      set(next.value);
    },
    onBlur: () => setTyped(typed && { ...typed, hasFocus: false }),
  };
}

export function Widget(props: WidgetProps): ReactNode {
  const { path, schema, type, descriptor, label, description, isRequired } = props;
  const control = useControl(path, { label, description, withAsterisk: isRequired });
  const { labels, value, set } = control;
  const initial = valueAt(useEditing().initial, path);
  if (hintsOf(descriptor).includes('resourceRequirements') && type !== 'array')
    return <Resources path={path} labels={labels} />;
  // A simpler control would show a list or a group as empty.
  const isNested = typeof initial === 'object' && initial !== null;
  if (isNested || type === undefined || type === 'array' || type === 'object') return <YamlValue {...control} />;
  if (type === 'boolean') return <Toggle {...labels} value={value} fallback={schema.default} onChange={set} />;
  return <Scalar {...props} {...control} initial={initial} />;
}

function Scalar(props: WidgetProps & Control & { initial: unknown }): ReactNode {
  const { schema, type, descriptor, value, set, initial } = props;
  const [hints, text, placeholder] = [hintsOf(descriptor), shownText(value), textOf(schema.default)];
  const isNumber = type === 'integer' || type === 'number';
  const isCount = hints.includes('podCount');
  const rules = { isInteger: type === 'integer' || isCount, bits: schema.format === 'int32' ? 32 : 64, isCount };
  const read = (typed: string): unknown =>
    isNumber ? readNumber(typed, rules) : type === 'intOrString' ? readIntOrString(typed, initial) : typed;
  const labels = { ...props.labels, placeholder };
  const options = [...argumentsOf(descriptor, 'select:'), ...(schema.enum?.map(textOf) ?? [])];
  const [kind] = argumentsOf(descriptor, 'io.kubernetes:');
  if (options.length > 0) {
    const data = [...new Set(['', ...options, textOf(initial), text])].map((option) => ({
      value: option,
      label: option || (placeholder ? `Default (${placeholder})` : 'Not set'),
    }));
    const choose = (option: string): void =>
      set(schema.enum?.find((one) => one !== null && textOf(one) === option) ?? read(option));
    return <NativeSelect {...props.labels} data={data} value={text} onChange={({ target }) => choose(target.value)} />;
  }
  if (isNumber) return <Line control={{ labels, value, set }} read={read} maw={isCount ? 320 : undefined} />;
  if (hints.includes('password')) return <SecretBox {...labels} value={text} onChange={(typed) => set(read(typed))} />;
  if (kind) return <Picker kind={kind} labels={props.labels} value={value} set={set} />;
  return <TextBox {...labels} value={text} onChange={(typed) => set(read(typed))} />;
}

interface LineProps {
  control: Control;
  read: (text: string) => unknown;
  maw?: number;
  size?: string;
}

/** Plain text even for a number, since number controls drop or round what they do not like. */
function Line({ control, read, ...style }: LineProps): ReactNode {
  return <TextInput {...useTyped(control, read)} {...style} autoComplete="off" />;
}

function YamlValue(control: Control): ReactNode {
  return <YamlBox {...useTyped(control, readYamlField, yamlOf)} />;
}

/** Any name may be typed, since the object may be made later, or the user may not list its kind. */
function Picker({ kind, labels, value, set }: Control & { kind: string }): ReactNode {
  const { object, original } = useEditing();
  const [namespace] = [object, original].map((one) => textOf(valueAt(one, ['metadata', 'namespace']))).filter(Boolean);
  const { data } = useGet(namesSchema, pathOf(['names', kind], { namespace }));
  return (
    <Autocomplete
      {...labels}
      placeholder={`Choose a ${kind.replace(/.*:/, '')}`}
      data={data}
      limit={50}
      value={shownText(value)}
      onChange={(name) => set(/\s/.test(name) ? new Invalid(name, 'Write one name, with no spaces') : name)}
    />
  );
}

function Resources({ path, labels }: { path: FieldPath; labels: Labels }): ReactNode {
  return (
    <Input.Wrapper {...labels} labelElement="div" role="group" aria-label={labels.label}>
      <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="xs" mb={4}>
        <Quantity label="CPU request" path={[...path, 'requests', 'cpu']} />
        <Quantity label="CPU limit" path={[...path, 'limits', 'cpu']} />
        <Quantity label="Memory request" path={[...path, 'requests', 'memory']} />
        <Quantity label="Memory limit" path={[...path, 'limits', 'memory']} />
      </SimpleGrid>
    </Input.Wrapper>
  );
}

function Quantity({ label, path }: { label: string; path: FieldPath }): ReactNode {
  return <Line control={useControl(path, { label })} read={readQuantity} size="xs" />;
}
