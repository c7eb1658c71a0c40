import { abridge, fieldsOf, isList, isRecord, jsonHash, z } from '@ballast/framework';
import type { CrdChange } from './contract.ts';

const MAX_NAMED = 12;
const crdSchema = z.object({
  spec: z.object({
    versions: z.array(
      z.object({
        name: z.string(),
        served: z.boolean(),
        storage: z.boolean(),
        schema: z.object({ openAPIV3Schema: z.unknown() }).nullish(),
      }),
    ),
  }),
});

/** Each field's path, and a hash of what it accepts. */
type Fields = Map<string, string>;

function schemaFields(schema: unknown, path = '', found: Fields = new Map(), isRequired = false): Fields {
  if (!isRecord(schema)) return found;
  const { properties, items, additionalProperties, required, description, minimum, maximum, multipleOf, ...rules } =
    schema;
  // The API server keeps these as floats, so an installed CRD has a bundle's int64 rounded.
  const bounds = [minimum, maximum, multipleOf].map((bound) => (typeof bound === 'bigint' ? Number(bound) : bound));
  if (path) found.set(path, jsonHash([rules, bounds, isRequired]));
  for (const [name, child] of Object.entries(fieldsOf(properties)))
    schemaFields(child, path ? `${path}.${name}` : name, found, isList(required) && required.includes(name));
  schemaFields(items, `${path}[]`, found);
  return schemaFields(additionalProperties, `${path}.*`, found);
}

function fieldNotes(version: string, before: unknown, after: unknown): string[] {
  const [old, next] = [schemaFields(before), schemaFields(after)];
  // Of an added or removed field, list only the field itself and not its members.
  const outermost = (paths: string[]): string[] => {
    const all = new Set(paths);
    return paths.filter((path) => !all.has(path.replace(/\.[^.[]+$|\[\]$|^[^.]+$/, '')));
  };
  const lists = {
    adds: outermost([...next.keys()].filter((path) => !old.has(path))),
    removes: outermost([...old.keys()].filter((path) => !next.has(path))),
    'changes the rules of': [...next].flatMap(([path, rules]) => ((old.get(path) ?? rules) === rules ? [] : [path])),
  };
  return Object.entries(lists).flatMap(([verb, paths]) =>
    paths.length > 0 ? [`${version} ${verb} ${abridge(paths, MAX_NAMED).join(', ')}`] : [],
  );
}

/** What a bundle's CRD would change in the one that is installed. */
export function crdChange(name: string, installed: object | undefined, next: object): CrdChange {
  if (!installed) return { name, change: 'new', notes: [] };
  const [before, after] = [crdSchema.parse(installed).spec.versions, crdSchema.parse(next).spec.versions];
  const notes = [
    ...before.filter((old) => !after.some((one) => one.name === old.name)).map((old) => `${old.name} is removed`),
    ...after.flatMap(({ name: version, served, storage, schema }) => {
      const old = before.find((one) => one.name === version);
      return [
        ...(old ? fieldNotes(version, old.schema?.openAPIV3Schema, schema?.openAPIV3Schema) : [`${version} is added`]),
        ...(old && old.served !== served ? [`${version} is ${served ? 'served again' : 'no longer served'}`] : []),
        ...(storage && !old?.storage ? [`${version} becomes the stored version`] : []),
      ];
    }),
  ];
  return { name, change: notes.length > 0 ? 'changed' : 'unchanged', notes };
}
