// Apart from json.ts, which needs Node: browsers run this file too.

/** Whether a value is a JSON object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `Array.isArray` without its `any`. */
export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}
