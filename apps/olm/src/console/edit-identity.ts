// Which item of a list is which. A position never says so, since anyone may have inserted, removed or moved items.
import { fieldsOf, formatJson, isRecord, memberOf } from '@ballast/framework/json';
import type { FieldSchema } from '../packages/contract.ts';

/** Fields that name an item by convention, where the CRD declares none. Later ones settle what earlier ones leave open. */
const NAMING_FIELDS = ['name', 'component', 'id', 'key', 'mountPath', 'containerPort', 'topologyKey'];
/** With another of these, the same name means another object. */
const SCOPE_FIELDS = ['namespace', 'kind'];

/** Gives an item's identity as it is shown, such as `component=hot`. */
export type Identify = (item: unknown) => string;

/** The same text for values that are equal as JSON, whatever the order of their keys. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isRecord(value)) return value === undefined ? '' : formatJson(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${formatJson(key)}:${canonical(value[key])}`)
    .join()}}`;
}

/** Only a plain word goes without quotes, so that `80` and `"80"` stay apart. */
const shown = (value: unknown): string =>
  typeof value === 'string' && /^(?!true$|false$|null$)[a-z/][\w./-]*$/i.test(value) ? value : canonical(value);

function byFields(names: readonly string[], schema?: FieldSchema): Identify {
  return (item) =>
    names
      .flatMap((name) => {
        // The API server fills in a key that has a default, such as a port's protocol.
        const value = memberOf(fieldsOf(item), name) ?? memberOf(schema?.properties, name)?.default;
        return value === undefined ? [] : `${name}=${shown(value)}`;
      })
      .join();
}

/** How to tell the items apart in every version of a list. Undefined if nothing does. */
export function identityOf(versions: readonly (readonly unknown[])[], schema: FieldSchema): Identify | undefined {
  const isUnique = (identify: Identify): boolean =>
    versions.every((items) => new Set(items.map(identify)).size === items.length);
  const declared = schema['x-kubernetes-list-map-keys'];
  if (declared) return [byFields(declared, schema.items)].find(isUnique);
  if (schema['x-kubernetes-list-type'] === 'set') return [shown].find(isUnique);
  const all = versions.flat();
  const first = NAMING_FIELDS.findIndex((name) => all.every((item) => fieldsOf(item)[name] !== undefined));
  if (first < 0) return undefined;
  return NAMING_FIELDS.map((_, last) => byFields([...NAMING_FIELDS.slice(0, last + 1), ...SCOPE_FIELDS], schema.items))
    .slice(first)
    .find(isUnique);
}
