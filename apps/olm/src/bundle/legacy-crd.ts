// Turns a v1beta1 CRD, which no cluster has served since Kubernetes 1.22, into a v1 CRD that accepts the same objects.
import { fieldsOf, formatJson, isList, isRecord, type Manifest } from '@ballast/framework';
import type { Fields } from '../model/fields.ts';

const KEEP_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
const INT_OR_STRING = 'x-kubernetes-int-or-string';
const APPROVAL = 'api-approved.kubernetes.io';
const JUNCTORS = ['allOf', 'anyOf', 'oneOf', 'not'];
/** What v1 forbids anywhere in a schema. */
const FORBIDDEN = [
  '$ref',
  '$schema',
  'id',
  'definitions',
  'dependencies',
  'patternProperties',
  'additionalItems',
  'uniqueItems',
];
const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];

export function toV1Crd(crd: Manifest): Manifest {
  const {
    version,
    versions,
    validation,
    subresources,
    additionalPrinterColumns,
    preserveUnknownFields,
    conversion,
    ...spec
  } = fieldsOf(crd.spec);
  const listed =
    isList(versions) && versions.length > 0 ? versions.map(fieldsOf) : [{ name: version, served: true, storage: true }];
  const converted = listed.map((own: Fields) => {
    const columns = own.additionalPrinterColumns ?? additionalPrinterColumns;
    const schema = fieldsOf(fieldsOf(own.schema ?? validation).openAPIV3Schema);
    return {
      ...own,
      schema: { openAPIV3Schema: rootOf(schema, preserveUnknownFields !== false) },
      subresources: own.subresources ?? subresources,
      additionalPrinterColumns: isList(columns)
        ? columns.map(fieldsOf).map(({ JSONPath, ...column }) => ({ jsonPath: JSONPath, ...column }))
        : undefined,
    };
  });
  const { strategy, webhookClientConfig: clientConfig, conversionReviewVersions = ['v1beta1'] } = fieldsOf(conversion);
  const isReserved = /(^|\.)(k8s|kubernetes)\.io$/.test(String(spec.group));
  const annotations = {
    ...(isReserved && { [APPROVAL]: 'unapproved, converted from v1beta1' }),
    ...crd.metadata.annotations,
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: crd.kind,
    metadata: { ...crd.metadata, annotations },
    spec: {
      ...spec,
      scope: spec.scope ?? 'Namespaced',
      versions: converted,
      conversion:
        strategy === 'Webhook' ? { strategy, webhook: { clientConfig, conversionReviewVersions } } : undefined,
    },
  };
}

function rootOf({ additionalProperties, nullable, ...schema }: Fields, keepsUnknown: boolean): Fields {
  const root = structural({ ...schema, type: 'object' }, keepsUnknown);
  const properties = fieldsOf(root.properties);
  // The API server alone describes these three.
  const fixed = Object.entries({ apiVersion: 'string', kind: 'string', metadata: 'object' }).filter(
    ([name]) => name in properties,
  );
  return {
    ...root,
    properties: root.properties && {
      ...properties,
      ...Object.fromEntries(fixed.map(([name, type]) => [name, { type }])),
    },
  };
}

/** v1 wants a type for every field, and prunes what the schema does not name. v1beta1 did neither. */
function structural(given: Fields, keepsUnknown: boolean): Fields {
  const schema = Object.fromEntries(
    Object.entries(given).filter(
      ([key, value]) =>
        value !== null && !FORBIDDEN.includes(key) && !(JUNCTORS.includes(key) && describesStructure(value)),
    ),
  );
  const { type: stated, properties, items, additionalProperties, ...rest } = schema;
  if (isIntOrString(given)) return { ...rest, anyOf: undefined, oneOf: undefined, [INT_OR_STRING]: true };
  const implied =
    (properties ?? (isRecord(additionalProperties) || undefined)) ? 'object' : items ? 'array' : undefined;
  const type = TYPES.find((one) => one === stated) ?? implied;
  const inner = (child: unknown): Fields => structural(fieldsOf(child), keepsUnknown);
  if (type === 'array') return { ...rest, type, items: inner(items) };
  if (type !== 'object') return type ? { ...rest, type } : { ...rest, [KEEP_UNKNOWN]: true };
  if (isRecord(additionalProperties) && !properties)
    return { ...rest, type, additionalProperties: inner(additionalProperties) };
  const members = properties
    ? Object.fromEntries(Object.entries(fieldsOf(properties)).map(([name, child]) => [name, inner(child)]))
    : undefined;
  return {
    ...rest,
    type,
    properties: members,
    ...((keepsUnknown || additionalProperties === true) && { [KEEP_UNKNOWN]: true }),
  };
}

function isIntOrString(schema: Fields): boolean {
  const choices = schema.anyOf ?? schema.oneOf;
  const types = isList(choices)
    ? choices
        .map((choice) => fieldsOf(choice).type)
        .sort()
        .join()
    : '';
  return schema[INT_OR_STRING] === true || types === 'integer,string';
}

/** In v1, alternatives may only add checks to values. Those that do more are dropped, which refuses no object. */
function describesStructure(junctor: unknown): boolean {
  return /"(type|description|default|nullable|additionalProperties|properties|items|title|x-kubernetes-[\w-]+)":/.test(
    formatJson(junctor),
  );
}
