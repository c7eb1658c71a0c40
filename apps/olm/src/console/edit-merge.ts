// A three-way merge of JSON values. Where it cannot be sure what both sides meant, it reports a conflict.
import { fieldsOf, formatJson, isRecord, itemsOf, memberOf } from '@ballast/framework/json';
import type { FieldSchema } from '../packages/contract.ts';
import { canonical, type Identify, identityOf } from './edit-identity.ts';

export type Side = 'mine' | 'theirs';
/** What was read, what the user made of it, and what is stored now. */
type Versions<T = unknown> = Record<'base' | Side, T>;

export interface Conflict extends Record<Side, unknown> {
  /** Such as `spec.nodePools[component=hot].replicas`. */
  field: string;
  /** Where it is in the user's version. For an item that the user removed, that is its list. */
  path: readonly (string | number)[];
}

export interface Merged<T = unknown> {
  /** A conflict with no choice has their value here. */
  value: T;
  /** Those with a choice too. */
  conflicts: Conflict[];
}

interface Place extends Pick<Conflict, 'field' | 'path'> {
  schema: FieldSchema;
  stated: unknown;
  /** Records a conflict, and gives the chosen value. */
  choose: <T>(place: Place, versions: Record<Side, T>) => T;
}

const same = (a: unknown, b: unknown): boolean => a === b || canonical(a) === canonical(b);
const mapVersions = <From, To>({ base, mine, theirs }: Versions<From>, map: (one: From) => To): Versions<To> => ({
  base: map(base),
  mine: map(mine),
  theirs: map(theirs),
});

interface MergeOptions {
  /** The side to take in each conflict. */
  sideOf?: (conflict: Conflict) => Side | undefined;
  /** The part of the user's version that they want as it is, even where it equals what was read. */
  stated?: unknown;
}

export function merge(versions: Versions, schema: FieldSchema, { sideOf, stated }: MergeOptions = {}): Merged {
  const conflicts: Conflict[] = [];
  const choose: Place['choose'] = ({ field, path }, { mine, theirs }) => {
    const conflict = { field, path, mine, theirs };
    conflicts.push(conflict);
    return sideOf?.(conflict) === 'mine' ? mine : theirs;
  };
  return { value: mergeValue(versions, { field: '', path: [], schema, stated, choose }), conflicts };
}

function mergeValue(versions: Versions, place: Place): unknown {
  const { base, mine, theirs } = versions;
  if (same(base, mine) && place.stated === undefined) return theirs;
  if (same(base, theirs) || same(mine, theirs)) return mine;
  const present = [base, mine, theirs].filter((one) => one !== undefined);
  const isRemoved = mine === undefined || theirs === undefined;
  // A map is absent when its last key is gone. A group that is absent was removed as a whole.
  const isDivisible =
    place.schema['x-kubernetes-map-type'] !== 'atomic' && (!isRemoved || place.schema.additionalProperties);
  let merged: object | undefined;
  if (present.every(Array.isArray)) merged = mergeList(mapVersions(versions, itemsOf), place);
  else if (present.every(isRecord) && isDivisible) merged = mergeFields(mapVersions(versions, fieldsOf), place);
  if (!merged) return place.choose(place, versions);
  return isRemoved && Object.keys(merged).length === 0 ? undefined : merged;
}

function mergeFields(versions: Versions<Record<string, unknown>>, place: Place): Record<string, unknown> {
  const { field, path, schema } = place;
  const members = Object.keys({ ...versions.theirs, ...versions.mine }).map((key): [string, unknown] => {
    const inner = {
      ...place,
      field: /^[\w-]+$/.test(key) ? `${field}${field && '.'}${key}` : `${field}[${formatJson(key)}]`,
      path: [...path, key],
      stated: memberOf(fieldsOf(place.stated), key),
      schema: memberOf(schema.properties, key) ?? schema.additionalProperties ?? {},
    };
    const values = mapVersions(versions, (holder) => memberOf(holder, key));
    return [key, mergeValue(values, inner)];
  });
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

/** Undefined if the list is in conflict as a whole. */
function mergeList(versions: Versions<unknown[]>, place: Place): unknown[] | undefined {
  const identify = identityOf(Object.values(versions), place.schema);
  if (identify) return mergeItems(versions, identify, place);
  const { base, mine, theirs } = versions;
  if (place.stated !== undefined) return withAdditions(base, theirs, mine);
  return withAdditions(base, mine, theirs) ?? withAdditions(base, theirs, mine);
}

/** Items with no identity, such as arguments, merge in one case: one side has only added some, at the list's start or end. */
function withAdditions(base: unknown[], grown: unknown[], other: unknown[]): unknown[] | undefined {
  const start = [0, grown.length - base.length].find((at) => same(grown.slice(at, at + base.length), base));
  if (start === undefined || base.length === 0 || other.length === 0) return undefined;
  const added = grown.toSpliced(start, base.length);
  const count = (items: unknown[], item: unknown): number => items.filter((one) => same(one, item)).length;
  // If both have added an item, it may be wanted once or twice.
  if (added.some((item) => count(other, item) > count(base, item))) return undefined;
  return start === 0 ? [...other, ...added] : [...added, ...other];
}

type Items = ReadonlyMap<string, unknown>;

/**
 * Files a renamed item under its old name if the other side still wants the old one. They are then one conflict, where
 * a removal and an addition could leave both items. A new item counts as renamed if only its name differs, or if it
 * stands in the old one's place.
 */
function withOldNames(side: Items, { base, other }: Record<'base' | 'other', Items>, isStated: boolean): Items {
  const [oldIds, ids] = [[...base.keys()], [...side.keys()]];
  const added = new Set(ids.filter((id) => !base.has(id) && !other.has(id)));
  const names = new Map<string, string>();
  const placeOf = (list: string[], id: string): string | undefined =>
    list.slice(0, list.indexOf(id)).findLast((one) => base.has(one) && side.has(one));
  for (const [id, item] of base) {
    if (side.has(id) || !other.has(id) || (same(item, other.get(id)) && !isStated)) continue;
    const renamed =
      [...added].find((one) => differences(item, side.get(one)) === 1) ??
      [...added].find((one) => placeOf(ids, one) === placeOf(oldIds, id));
    if (renamed !== undefined && added.delete(renamed)) names.set(renamed, id);
  }
  return new Map([...side].map(([id, item]) => [names.get(id) ?? id, item]));
}

function differences(a: unknown, b: unknown): number {
  const [one, other] = [fieldsOf(a), fieldsOf(b)];
  return Object.keys({ ...one, ...other }).filter((key) => !same(one[key], other[key])).length;
}

function mergeItems(versions: Versions<unknown[]>, identify: Identify, place: Place): unknown[] | undefined {
  const { base, mine, theirs } = mapVersions(versions, (list) => new Map(list.map((item) => [identify(item), item])));
  const isStated = place.stated !== undefined;
  const items = {
    base,
    mine: withOldNames(mine, { base, other: theirs }, false),
    theirs: withOldNames(theirs, { base, other: mine }, isStated),
  };
  const ids = mapVersions(items, (byId) => [...byId.keys()]);
  // What looks like a new item may be the user's renaming of one that the others have removed.
  const isGoneFromBoth = ids.base.some((id) => !items.mine.has(id) && !items.theirs.has(id));
  if (isGoneFromBoth && ids.mine.some((id) => !items.base.has(id) && !items.theirs.has(id))) return undefined;
  return orderOf(ids, place).flatMap((id) => {
    const item = mapVersions(items, (byId) => byId.get(id));
    const index = ids.mine.indexOf(id);
    const path = index < 0 ? place.path : [...place.path, index];
    // An item that one side has removed or renamed, or that both have added, is taken whole from one of them.
    const isWhole = [base, mine, theirs].some((byId) => !byId.has(id));
    const schema: FieldSchema = isWhole ? { 'x-kubernetes-map-type': 'atomic' } : (place.schema.items ?? {});
    const stated = isStated ? item.mine : undefined;
    const value = mergeValue(item, { ...place, field: `${place.field}[${id}]`, path, schema, stated });
    return value === undefined ? [] : [value];
  });
}

/** The order of the side that has moved items, with the other side's further items put in. */
function orderOf(ids: Versions<string[]>, place: Place): string[] {
  const kept = new Set(ids.base).intersection(new Set(ids.mine)).intersection(new Set(ids.theirs));
  const orders = mapVersions(ids, (list) => list.filter((id) => kept.has(id)));
  const order = { ...place, field: `the order of ${place.field}` };
  const isMine =
    (!same(orders.base, orders.mine) || place.stated !== undefined) &&
    (same(orders.base, orders.theirs) ||
      same(orders.mine, orders.theirs) ||
      place.choose(order, orders) === orders.mine);
  const [leading, other] = isMine ? [ids.mine, ids.theirs] : [ids.theirs, ids.mine];
  const merged = [...leading];
  const lastShared = other.findLastIndex((id) => leading.includes(id));
  for (const [index, id] of other.entries()) {
    if (leading.includes(id)) continue;
    merged.splice(index > lastShared ? merged.length : merged.indexOf(other[index - 1] ?? '') + 1, 0, id);
  }
  return merged;
}
