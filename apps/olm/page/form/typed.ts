// From what is typed in a control to its value: exactly that, or an `Invalid`. Nothing is rounded or dropped.
import { parseJson } from '@ballast/framework/json';
import { parseDocuments } from '@ballast/framework/yaml';
import { Invalid } from './invalid.ts';

const WHOLE = /^(0|-?[1-9]\d*)$/;
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const QUANTITY = /^[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/;

interface NumberRules {
  isInteger: boolean;
  bits?: number;
  isCount?: boolean;
}

export function readNumber(text: string, { isInteger, bits = 64, isCount }: NumberRules): unknown {
  const digits = text.trim().replace(/^\+(?=\d)/, '');
  if (digits === '') return undefined;
  // In YAML, 010 is 8.
  if (/^-?0\d/.test(digits)) return new Invalid(text, 'Write it without a leading zero');
  if (isCount && digits.startsWith('-')) return new Invalid(text, 'Write 0 or more');
  if (WHOLE.test(digits)) {
    const limit = 2n ** BigInt(bits - 1);
    const fits = BigInt(digits) >= -limit && BigInt(digits) < limit;
    return fits
      ? parseJson(digits)
      : new Invalid(text, `Write a number from ${String(-limit)} to ${String(limit - 1n)}`);
  }
  if (isInteger) return new Invalid(text, 'Write a whole number, in digits only');
  if (!DECIMAL.test(digits)) return new Invalid(text, 'Write a number, such as 1.5');
  const value = Number(digits);
  const isExact = Number.isFinite(value) && significantDigits(String(value)) === significantDigits(digits);
  return isExact ? value : new Invalid(text, 'This number cannot be stored exactly');
}

const significantDigits = (number: string): string => number.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');

/** Digits are a number, unless the field held digits as text before. */
export function readIntOrString(text: string, before: unknown): unknown {
  if (!WHOLE.test(text) || (typeof before === 'string' && WHOLE.test(before))) return text;
  const value = readNumber(text, { isInteger: true });
  return value instanceof Invalid ? text : value;
}

export function readQuantity(text: string): unknown {
  if (text.trim() === '') return undefined;
  return QUANTITY.test(text.trim()) ? text.trim() : new Invalid(text, 'Write a quantity, such as 500m or 2Gi');
}

export function readYaml(text: string): unknown {
  try {
    const [value, ...more] = parseDocuments(text, 'YAML');
    return more.length > 0 ? new Invalid(text, 'Write one document') : value;
  } catch (failure) {
    return new Invalid(text, failure instanceof Error ? failure.message : 'It cannot be read');
  }
}

export function readYamlField(text: string): unknown {
  const value = readYaml(text);
  const isJoined = typeof value === 'string' && text.trim().includes('\n') && !/^\s*[|>"']/.test(text);
  return isJoined ? new Invalid(text, 'YAML would join these lines. Put | on a line above, and indent them') : value;
}

/** A text area turns each CR into LF. This keeps the line ends of `before` around the part that was edited. */
export function withLineEnds(edited: string, before: string): string {
  if (!before.includes('\r')) return edited;
  const old = before.match(/\r\n|[^]/g) ?? [];
  const shown = old.map((one) => (one.startsWith('\r') ? '\n' : one));
  const most = Math.min(old.length, edited.length);
  let [start, end] = [0, 0];
  while (start < most && shown[start] === edited[start]) start++;
  while (start + end < most && shown.at(-1 - end) === edited.at(-1 - end)) end++;
  const lineEnd = /\r\n|\n/.exec(before)?.[0] ?? '\n';
  const middle = edited.slice(start, edited.length - end).replaceAll('\n', lineEnd);
  return old.slice(0, start).join('') + middle + old.slice(old.length - end).join('');
}
