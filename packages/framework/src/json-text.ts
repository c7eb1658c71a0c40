// JSON as text. `JSON.parse` rounds an int64, and `JSON.stringify` throws on a bigint: use these for users' objects.

declare global {
  interface JSON {
    parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
    rawJSON(text: string): object;
  }
}

/** The shortest integer that a number cannot hold has 16 digits. */
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;

/** Like `JSON.parse`, but an int64 that a number would round is a `bigint`. */
export function parseJson(text: string): unknown {
  return LONG_NUMBER.test(text) ? JSON.parse(text, reviveInt64) : JSON.parse(text);
}

function reviveInt64(_: string, value: unknown, { source = '' }: { source?: string }): unknown {
  if (typeof value !== 'number' || Number.isSafeInteger(value) || !/^-?\d+$/.test(source)) return value;
  const exact = BigInt(source);
  return BigInt.asIntN(64, exact) === exact ? exact : value;
}

/** Like `JSON.stringify`, but it writes a `bigint` as a number. */
export function formatJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, writeInt64, indent);
}

function writeInt64(_: string, value: unknown): unknown {
  return typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value;
}
