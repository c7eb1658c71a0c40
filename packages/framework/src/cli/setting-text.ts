// A flag or a variable is text. These rules make of it what a setting's schema takes.
import { parseJson } from '../core/values/json-text.ts';
import type { SettingSchema } from '../process/settings.ts';

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** An address such as `[::1]:80` also starts with a bracket. */
const JSON_LIST = /^\[(\s*["[{]|[^:]*\]$)/;

/** Reads Go's words for true and false, which users' Deployments have. */
export function booleanOf(text: string): boolean | undefined {
  return /^(1|t|true|0|f|false)$/i.test(text) ? /^[1t]/i.test(text) : undefined;
}

/** The value that `text` stands for. Text that does not fit the type stays text, for the schema to refuse. */
export function valueOfText(
  text: string,
  { type, items = {} }: { type?: unknown; items?: { type?: unknown } },
): unknown {
  const bare = text.trim();
  if (type === 'boolean') return booleanOf(bare) ?? text;
  if (type === 'integer' || type === 'number') return DECIMAL.test(bare) ? Number(bare) : text;
  if (type === 'object' || (type === 'array' && JSON_LIST.test(bare))) return jsonOrText(text);
  if (type !== 'array') return text;
  const parts = bare.split(',').map((part) => part.trim());
  return parts.filter(Boolean).map((part) => valueOfText(part, items));
}

function jsonOrText(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    // The parser's error would quote the text, which may be a secret.
    return text;
  }
}

/** What to write for a setting, in words. */
export function formOf({ type, enum: choices }: SettingSchema): string {
  if (choices) return `one of ${choices.join(', ')}`;
  return {
    string: 'text',
    boolean: 'true or false',
    integer: 'a whole number',
    number: 'a number',
    array: 'a list, with commas between or as JSON',
    object: 'a JSON object',
  }[type];
}
