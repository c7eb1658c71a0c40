import { isList, isRecord, jsonEqual } from '../core/values/json.ts';

/** One step of a JSON Patch. */
export type PatchStep = { op: 'add' | 'replace'; path: string; value: unknown } | { op: 'remove'; path: string };

/** The JSON Patch (RFC 6902) that turns `from` into `to`. It names only what differs. */
export function jsonPatch(from: unknown, to: unknown, path = ''): PatchStep[] {
  if (isRecord(from) && isRecord(to)) return objectPatch(from, to, path);
  if (isList(from) && isList(to)) return listPatch(from, to, path);
  return jsonEqual(from, to) ? [] : [{ op: 'replace', path, value: to ?? null }];
}

function objectPatch(from: object, to: object, path: string): PatchStep[] {
  // Maps, since users' keys may be `constructor` or `__proto__`.
  const before = new Map<string, unknown>(Object.entries(from));
  const after = new Map<string, unknown>(Object.entries(to));
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key): PatchStep[] => {
    const [old, value] = [before.get(key), after.get(key)];
    const member = `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
    if (old === undefined) return value === undefined ? [] : [{ op: 'add', path: member, value }];
    return value === undefined ? [{ op: 'remove', path: member }] : jsonPatch(old, value, member);
  });
}

function listPatch(from: unknown[], to: unknown[], path: string): PatchStep[] {
  return [
    ...from.slice(0, to.length).flatMap((item, index) => jsonPatch(item, to[index], `${path}/${index}`)),
    ...from.slice(to.length).map((): PatchStep => ({ op: 'remove', path: `${path}/${to.length}` })),
    ...to.slice(from.length).map((value): PatchStep => ({ op: 'add', path: `${path}/-`, value: value ?? null })),
  ];
}
