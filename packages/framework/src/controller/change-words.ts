// Puts a change to an object into words for the history. They name fields, and never give a value.
import type { Change } from '../cache/store.ts';
import type { KubeObject } from '../core/api/object.ts';
import { fieldOf } from '../core/values/field-paths.ts';
import { fieldsOf, isList, isRecord, itemsOf, jsonEqual } from '../core/values/json.ts';

const MAX_FIELDS = 4;
const MAX_DEPTH = 4;
const MAX_NAME_LENGTH = 60;
/** They change along with other fields, and say nothing themselves. */
const BOOKKEEPING =
  /^(resourceVersion|generation|managedFields|(ballast\.dev\/applied-hash|applied-hash\.ballast\.dev\/).*|kubectl\.kubernetes\.io\/last-applied-configuration)$/;

type Path = readonly string[];

const cut = (name: string): string => (name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH)}...` : name);

/** Adds the fields that differ to `found`, and stops at one more than is shown. */
function collect(before: unknown, after: unknown, path: Path, found: Path[]): Path[] {
  const [old, now] = [fieldsOf(before), fieldsOf(after)];
  const compare = (name: string): void => {
    const [a, b] = [old[name], now[name]];
    if (a === b || found.length > MAX_FIELDS || (path[0] === 'metadata' && BOOKKEEPING.test(name))) return;
    if (isRecord(a ?? b) && isRecord(b ?? a) && path.length + 1 < MAX_DEPTH) collect(a, b, [...path, name], found);
    else if (!jsonEqual(a, b)) found.push([...path, name]);
  };
  for (const name in now) compare(name);
  for (const name in old) if (!(name in now)) compare(name);
  return found;
}

/**
 * The one field manager that owns a field which has just been set. Nothing records who removed a field, and the owner
 * of a list need not be who took an entry out of it.
 */
function setterOf(path: Path, { previous, current, managedFields }: Change<KubeObject>): string | undefined {
  const [before, after] = [fieldOf(previous, path), fieldOf(current, path)];
  if (mayLack(before, after)) return undefined;
  const steps = ['fieldsV1', ...path.map((name) => `f:${name}`)];
  const owners = itemsOf(managedFields).filter((entry) => fieldOf(entry, steps) !== undefined);
  return owners.length === 1 ? cut(String(fieldsOf(owners[0]).manager)) : undefined;
}

/** Whether a part of `before` has no counterpart in `after`. */
function mayLack(before: unknown, after: unknown): boolean {
  if (isList(before)) return before.some((item, index) => mayLack(item, itemsOf(after)[index]));
  if (isRecord(before)) return Object.keys(before).some((name) => mayLack(before[name], fieldsOf(after)[name]));
  return after === undefined && before !== undefined;
}

/** Such as `created by helm`, `changed by kubectl-edit: spec.size` or `deleted`. */
export function describeChange(change: Change<KubeObject>): string {
  const { previous, current } = change;
  if (!current) return 'deleted';
  if (previous?.metadata.uid !== current.metadata.uid) {
    const creator = setterOf([], { ...change, previous: undefined });
    return `${previous ? 'recreated' : 'created'}${creator ? ` by ${creator}` : ''}`;
  }
  if (current.metadata.deletionTimestamp && !previous.metadata.deletionTimestamp) return 'marked for deletion';
  const paths = collect(previous, current, [], []);
  const setters = new Set(change.managedFields ? paths.flatMap((path) => setterOf(path, change) ?? []) : []);
  const fields = paths.map((path, index) => (index < MAX_FIELDS ? path.map(cut).join('.') : 'and more'));
  return `changed${setters.size > 0 ? ` by ${[...setters].join(' and ')}` : ''}${paths.length > 0 ? `: ${fields.join(', ')}` : ''}`;
}
