// Browsers run this file too, so it imports nothing from Node.

/** Whether a value is a JSON object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `Array.isArray` without its `any`. */
export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** A JSON object's fields, or none for any other value. It reads data of unknown shape without a cast. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** A list's items, or none for any other value. */
export function itemsOf(value: unknown): unknown[] {
  return isList(value) ? value : [];
}

/** `record[key]` for a key that users choose, which may be `constructor`: every object inherits one of those. */
export function memberOf<T>(record: Record<string, T> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Equality as JSON sees it: key order, `undefined` members and whether an integer is a `bigint` do not count. */
export function jsonEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => jsonEqual(item, b[index]));
  if (!isRecord(a) || !isRecord(b)) return isSameInteger(a, b) || isSameInteger(b, a);
  for (const key in a) if (!jsonEqual(a[key], memberOf(b, key))) return false;
  for (const key in b) if (memberOf(a, key) === undefined && b[key] !== undefined) return false;
  return true;
}

function isSameInteger(a: unknown, b: unknown): boolean {
  return typeof a === 'bigint' && typeof b === 'number' && String(a) === String(b);
}

/** The JSON merge patch (RFC 7386) that turns `from` into `to`. It replaces lists whole, and cannot set a `null`. */
export function mergePatch(from: unknown, to: unknown): unknown {
  if (!isRecord(from) || !isRecord(to)) return to ?? null;
  const changed = Object.keys({ ...from, ...to }).filter((key) => !jsonEqual(memberOf(from, key), memberOf(to, key)));
  return Object.fromEntries(changed.map((key) => [key, mergePatch(memberOf(from, key), memberOf(to, key))]));
}

/** What a JSON merge patch turns `target` into. */
export function withMergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const members = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) members.delete(key);
    else if (value !== undefined) members.set(key, withMergePatch(members.get(key), value));
  }
  return Object.fromEntries(members);
}
