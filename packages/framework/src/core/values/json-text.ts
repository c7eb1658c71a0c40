// JSON as text. `JSON.parse` rounds an int64, and `JSON.stringify` throws on a bigint: use these for users' objects.
// Browsers run this file too.

declare global {
  interface JSON {
    rawJSON(text: string): object;
  }
}

/** The shortest integer that a number cannot hold has 16 digits. Spelt out, they are found far faster than as `{16}`. */
const LONG_DIGITS = new RegExp('\\d'.repeat(16));
/** Digits inside a string, as in a digest, need no reviver. */
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;

/** Like `JSON.parse`, but an int64 that a number would not write back digit for digit is a `bigint`. */
export function parseJson(text: string): unknown {
  return LONG_DIGITS.test(text) && LONG_NUMBER.test(text) ? JSON.parse(text, reviveInt64) : JSON.parse(text);
}

function reviveInt64(_: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return value;
  const source = context?.source ?? '';
  return /^-?\d{16,19}$/.test(source) ? integerValue(BigInt(source)) : value;
}

/** An integer as {@link parseJson} gives it. Outside the range of an int64, the API server holds a float too. */
export function integerValue(exact: bigint): number | bigint {
  const nearest = Number(exact);
  return String(nearest) === String(exact) || BigInt.asIntN(64, exact) !== exact ? nearest : exact;
}

/** Like `JSON.stringify`, but it writes a `bigint` as a number. */
export function formatJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // A replacer is several times slower, and few values need it. Any other fault is thrown again here.
    return JSON.stringify(value, writeInt64, indent);
  }
}

function writeInt64(_: string, value: unknown): unknown {
  return typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value;
}
