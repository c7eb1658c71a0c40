// Turns what a run left into fields that can be compared with another run's.
import { fieldsOf, isList, isRecord, type KubeObject, type Manifest } from '@ballast/framework';
import type { Names } from './names.ts';

/** The state at the end of one phase of a run. */
export interface Checkpoint {
  phase: string;
  objects: (KubeObject & Manifest)[];
  outside: unknown;
}

/** Values as text, by their path. */
export type Fields = Map<string, string>;

/** The fields of each object, by its kind and name. A second object of one name is `NAME #2`. */
export type State = Map<string, Fields>;

export interface Lens {
  names: Names;
  uids: ReadonlySet<string>;
  /** The test's namespace, which goes without saying. */
  namespace: string;
  ignore: readonly string[];
}

export const OUTSIDE = 'outside';

const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g;
const UID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
/** What the server allocates or counts, and the framework's own hashes. */
const INCIDENTAL = [
  /^metadata\.(name|namespace|uid|creationTimestamp|deletionGracePeriodSeconds)$/,
  /([gG]eneration(?<!^status\.observedGeneration)|[rR]esourceVersion)$/,
  /^metadata\.annotations\.(ballast\.dev\/applied-hash|applied-hash\.ballast\.dev\/|(deployment|pv|volume|volume\.beta)\.kubernetes\.io\/)/,
  /^spec\.(clusterIPs\[\d+\]|ports\[.*\]\.nodePort|healthCheckNodePort|volumeName|nodeName)$/,
];

/** Kubernetes writes the status of its own kinds, each in its own time. */
export const isBuiltIn = (apiVersion: string): boolean => /^(v1$|[a-z]+\/|[a-z.]+\.k8s\.io\/)/.test(apiVersion);

export const isUnder = (path: string, parent: string): boolean =>
  parent === '' || path === parent || path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`);

export function labelOf({ names, namespace }: Lens, kind: string, ref: { name: string; namespace?: string }): string {
  const where = ref.namespace && ref.namespace !== namespace ? `${names.of('Namespace', ref.namespace)}/` : '';
  return `${kind} ${where}${names.of(kind, ref.name)}`;
}

export function stateOf({ objects, outside }: Checkpoint, lens: Lens): State {
  const owners = new Map(objects.map(({ kind, metadata }) => [metadata.uid, labelOf(lens, kind, metadata)]));
  const aliases = objects
    .map(({ kind, metadata: { name } }) => [name, lens.names.of(kind, name)] as const)
    .filter(([name, alias]) => name !== alias);
  const plain = (text: string): string =>
    aliases
      .reduce((result, [name, alias]) => result.replaceAll(name, alias), text)
      .replace(TIME, '<time>')
      .replace(UID, (uid) => (lens.uids.has(uid) ? `<uid of ${owners.get(uid) ?? 'another object'}>` : uid));
  const fieldsFor = (kind: string, value: unknown): Fields => {
    const ignored = lens.ignore.filter((one) => one.startsWith(`${kind} `)).map((one) => one.slice(kind.length + 1));
    const counts = ([path]: [string, string]): boolean =>
      !ignored.some((parent) => isUnder(path, parent) || isUnder(path.replace(/\[[^\]]*\]/g, '[*]'), parent)) &&
      (kind === OUTSIDE || !INCIDENTAL.some((one) => one.test(path)));
    return new Map(
      leavesOf(value, '')
        .map(([path, text]): [string, string] => [plain(path), plain(text)])
        .filter(counts),
    );
  };
  const state: State = new Map([[OUTSIDE, fieldsFor(OUTSIDE, outside)]]);
  const all = objects.map((object) => ({
    label: owners.get(object.metadata.uid) ?? '',
    fields: fieldsFor(object.kind, contentOf(object)),
  }));
  for (const [label, group] of Map.groupBy(all, (one) => one.label)) {
    const texts = new Map(group.map(({ fields }) => [fields, JSON.stringify([...fields].filter(isTelling))]));
    const sorted = [...texts].sort(([, a], [, b]) => a.localeCompare(b));
    sorted.forEach(([fields], index) => state.set(index === 0 ? label : `${label} #${index + 1}`, fields));
  }
  return state;
}

/** Objects of one name are paired with another run's by what does not look random, and then by the order of their creation. */
const isTelling = ([path, text]: [string, string]): boolean =>
  !isUnder(path, 'status') && !/[\da-f]{8}|[\w+/]{16}/.test(path + text);

function contentOf(object: KubeObject & Manifest): object {
  const { apiVersion, kind, metadata, spec, status, data } = object;
  const { observedGeneration: observed } = fieldsOf(status);
  const observedGeneration =
    observed === undefined ? undefined : observed === metadata.generation ? 'current' : 'behind';
  const { clusterIP } = fieldsOf(spec);
  const decoded = Object.entries(fieldsOf(data)).map(
    ([key, value]) => [key, Buffer.from(String(value), 'base64').toString('latin1')] as const,
  );
  return {
    ...object,
    metadata: { ...metadata, finalizers: metadata.finalizers?.toSorted() },
    spec:
      kind === 'Service' && clusterIP && clusterIP !== 'None' ? { ...fieldsOf(spec), clusterIP: '<allocated>' } : spec,
    status: isBuiltIn(apiVersion) ? undefined : { ...fieldsOf(status), observedGeneration },
    data: kind === 'Secret' ? Object.fromEntries(decoded) : data,
  };
}

function leavesOf(value: unknown, path: string): [path: string, text: string][] {
  if (value === undefined) return [];
  if (value instanceof Date) return [[path, value.toISOString()]];
  if (value instanceof Map) return leavesOf(Object.fromEntries(value), path);
  if (value instanceof Set) return leavesOf([...value].sort(), path);
  if (isList(value)) {
    const keys = keysOf(value);
    return value.flatMap((item, index) => leavesOf(item, `${path}[${keys?.[index] ?? index}]`));
  }
  if (isRecord(value))
    return Object.keys(value)
      .sort()
      .flatMap((key) => leavesOf(value[key], path ? `${path}.${key}` : key));
  return [
    [path, typeof value === 'string' ? value : typeof value === 'bigint' ? String(value) : JSON.stringify(value)],
  ];
}

/** The order of conditions, owners and other named items depends on which came first. */
function keysOf(items: unknown[]): string[] | undefined {
  return ['name', 'type']
    .map((field) => items.map((item) => fieldsOf(item)[field]).filter((key) => typeof key === 'string'))
    .find((keys) => new Set(keys).size === items.length);
}
