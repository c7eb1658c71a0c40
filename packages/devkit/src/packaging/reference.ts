// A Markdown page of an operator's fields.
import { fieldsOf, formatJson, isList, isRecord, jsonEqual, type OperatorDefinition, z } from '@ballast/framework';
import { ownedApis } from './owned-apis.ts';

type Schema = Record<string, unknown>;

const rulesSchema = z.array(z.object({ message: z.string().catch(''), fieldPath: z.string().catch('') })).catch([]);
const BOUNDS = {
  minimum: 'At least',
  maximum: 'At most',
  maxLength: 'Length at most',
  maxItems: 'Items at most',
  pattern: 'Matches',
  default: 'Default:',
};

const code = (value: unknown): string => `\`${typeof value === 'string' && value ? value : formatJson(value)}\``;
const sentence = (text: unknown): string =>
  typeof text === 'string' && text ? text.replace(/\s+/g, ' ').replace(/\.?$/, '.') : '';

export function referenceOf(definition: OperatorDefinition): string {
  const versions = ownedApis(definition);
  const sections = versions.flatMap((version) => {
    const { kind, scope, schema } = version;
    const alike = versions.filter((other) => other.kind === kind && jsonEqual(other.schema, schema));
    if (alike[0] !== version) return [];
    const { apiVersion, kind: _, metadata, ...properties } = fieldsOf(schema.properties);
    const served = alike.map((one) => code(`${one.group}/${one.version}`)).join(', ');
    const head = [`${served}; ${scope === 'Cluster' ? 'cluster-wide' : 'namespaced'}.`, ...notesOn(schema)].join(' ');
    return [
      `## ${kind}`,
      head,
      ['| Field | Type | Notes |', '| --- | --- | --- |', ...rowsOf({ ...schema, properties }, '')].join('\n'),
    ];
  });
  const origin =
    'Generated from the schemas by `ballast reference`. An `object` with no rows of its own takes any fields.';
  return `${[`# ${definition.displayName}: fields`, origin, ...sections].join('\n\n')}\n`;
}

function rowsOf(schema: unknown, path: string): string[] {
  if (!isRecord(schema) || kubernetesTypeOf(schema)) return [];
  const { properties, required, items, additionalProperties } = schema;
  const own = Object.entries(fieldsOf(properties)).flatMap(([name, field]) => {
    if (!isRecord(field)) return [];
    const place = path ? `${path}.${name}` : name;
    const notes = [...(isList(required) && required.includes(name) ? ['**Required.**'] : []), ...notesOn(field)];
    const cells = [code(place), typeOf(field), notes.join(' ')].map((cell) => cell.replaceAll('|', '\\|'));
    return [`| ${cells.join(' | ')} |`, ...rowsOf(field, place)];
  });
  return [...own, ...rowsOf(items, `${path}[]`), ...rowsOf(additionalProperties, `${path}.*`)];
}

/** Kubernetes documents the fields of its own types, and they run to hundreds. */
function kubernetesTypeOf({ title }: Schema): string | undefined {
  return typeof title === 'string' ? /^Kubernetes (\w+)$/.exec(title)?.[1] : undefined;
}

function typeOf(schema: Schema): string {
  const embedded = kubernetesTypeOf(schema);
  if (embedded) return `Kubernetes ${code(embedded)}`;
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  if (isList(schema.enum)) return schema.enum.map(code).join(', ');
  if (isRecord(schema.items)) return `list of ${typeOf(schema.items)}`;
  if (isRecord(schema.additionalProperties)) return `map of ${typeOf(schema.additionalProperties)}`;
  return typeof schema.type === 'string' ? schema.type : 'any';
}

function notesOn(schema: Schema): string[] {
  // A quantity's pattern and an integer's natural bounds tell a reader nothing.
  const isInformative = (value: unknown): boolean =>
    value !== undefined &&
    (typeof value === 'number' || typeof value === 'bigint'
      ? Math.abs(Number(value)) < 2 ** 31 - 1
      : code(value).length < 70);
  return [
    sentence(schema.description),
    ...Object.entries(BOUNDS).map(([key, words]) =>
      isInformative(schema[key]) ? `${words} ${code(schema[key])}.` : '',
    ),
    ...rulesSchema
      .parse(schema['x-kubernetes-validations'])
      .map(
        ({ message, fieldPath }) => message && `Rule${fieldPath && ` for ${code(fieldPath)}`}: ${sentence(message)}`,
      ),
  ].filter(Boolean);
}
