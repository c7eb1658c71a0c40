// Records which fields of an object came from its bundle, like kubectl's last-applied annotation. An upgrade or
// uninstall may remove only those; anything else is a user's addition.
import {
  APPLIED_TO,
  fieldsOf,
  formatJson,
  isList,
  isRecord,
  jsonHash,
  keyOf,
  type KubeObject,
  type Manifest,
  z,
} from '@ballast/framework';
import { type Fields, jsonAnnotation } from '../model/fields.ts';

/** Holds the last bundle's keys, and the identity of each entry of a shared list. */
const FIELD_SET = 'ballast.dev/bundle-fields';
const MAX_LENGTH = 32_768;

const byName = ({ kind, namespace, port, name, protocol = 'TCP' }: Fields): string =>
  formatJson([kind, namespace, port ?? name, ...(protocol === 'TCP' ? [] : [protocol])]);
const byContent = (item: Fields): string => jsonHash(withoutDefaults(item)).slice(0, 12);
const byRule = ({ apiGroups, resources, resourceNames, nonResourceURLs, verbs }: Fields): string =>
  byContent({ apiGroups, resources, resourceNames, nonResourceURLs, verbs });
const byEndpoint = ({ port, targetPort, path }: Fields): string => formatJson([port, targetPort, path]);

/** Lists to which others add entries, each with what tells its entries apart. Any other list is the bundle's alone. */
export const SHARED_LISTS = new Map(
  Object.entries({
    imagePullSecrets: byName,
    secrets: byName,
    subjects: byName,
    rules: byRule,
    'spec.ports': byName,
    'spec.groups': byName,
    'spec.ingress': byContent,
    'spec.egress': byContent,
    'spec.endpoints': byEndpoint,
    'spec.podMetricsEndpoints': byEndpoint,
  }),
);

export function identityIn(path: string, item: unknown): string {
  return SHARED_LISTS.get(path)?.(fieldsOf(item)) ?? '';
}

/** An entry must look the same in a bundle and as the API server stores it. */
function withoutDefaults(value: unknown): unknown {
  if (isList(value)) return value.map(withoutDefaults);
  if (!isRecord(value)) return value;
  const counts = ([key, member]: [string, unknown]): boolean =>
    (member ?? '') !== '' &&
    !(isList(member) && member.length === 0) &&
    !(key === 'protocol' && member === 'TCP') &&
    !(key === 'matchLabels' && Object.keys(fieldsOf(member)).length === 0);
  return Object.fromEntries(
    Object.entries(value).flatMap((entry) => (counts(entry) ? [[entry[0], withoutDefaults(entry[1])]] : [])),
  );
}

/** An object's keys, without values, so that a Secret's data never reaches an annotation. */
export function fieldSetOf({ apiVersion, kind, metadata: { labels, annotations }, ...body }: Manifest): Fields {
  const walk = (value: unknown, path: string): unknown => {
    if (isList(value)) return SHARED_LISTS.has(path) ? value.map((item) => identityIn(path, item)) : 0;
    if (!isRecord(value)) return 0;
    // A blank is left for someone to fill in, and is then theirs.
    const members = Object.entries(value).filter(
      ([, one]) => one !== undefined && one !== null && !(one === '' && path === 'data'),
    );
    return Object.fromEntries(members.map(([key, member]) => [key, walk(member, path ? `${path}.${key}` : key)]));
  };
  return fieldsOf(walk({ ...body, metadata: { labels, annotations } }, ''));
}

export function withFieldSet(object: Manifest): Manifest {
  const { metadata } = object;
  const fieldSet = JSON.stringify(fieldSetOf(object));
  const marks = { [FIELD_SET]: fieldSet.length > MAX_LENGTH ? '{}' : fieldSet, [APPLIED_TO]: keyOf(metadata) };
  return { ...object, metadata: { ...metadata, annotations: { ...metadata.annotations, ...marks } } };
}

/** The recorded field set. The Go OLM records none, and a very large object has none. */
export function recordedFieldSet(live: KubeObject): Fields | undefined {
  const fieldSet = fieldsOf(jsonAnnotation(live, FIELD_SET, z.unknown()));
  return fieldSet.metadata ? fieldSet : undefined;
}

/** A field set of format 1, which has no `APPLIED_TO` beside it, does not cover `rules` or blank values. */
export function hasFullFieldSet(live: KubeObject): boolean {
  return recordedFieldSet(live) !== undefined && live.metadata.annotations?.[APPLIED_TO] !== undefined;
}

/** The entries that others have added to an object's shared lists, by path. A list with no record is left out. */
export function addedEntries(live: KubeObject & Manifest): Map<string, unknown[]> {
  const fieldSet = recordedFieldSet(live);
  const at = (root: unknown, path: string): unknown =>
    path.split('.').reduce((parent, key) => fieldsOf(parent)[key], root);
  // Controllers fill in an aggregated role's rules, and give each account its own Secrets.
  const isGenerated = (item: unknown): boolean =>
    live.aggregationRule !== undefined ||
    ['dockercfg', 'token'].some((use) => String(fieldsOf(item).name).startsWith(`${live.metadata.name}-${use}-`));
  const added = new Map<string, unknown[]>();
  for (const path of fieldSet ? SHARED_LISTS.keys() : []) {
    const [items, known] = [at(live, path), at(fieldSet, path) ?? []];
    if (!isList(items) || !isList(known)) continue;
    added.set(
      path,
      items.filter((item) => !known.includes(identityIn(path, item)) && !isGenerated(item)),
    );
  }
  return added;
}
