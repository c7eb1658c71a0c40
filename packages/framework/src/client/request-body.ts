import { isList, isRecord } from '../core/values/json.ts';
import { formatJson } from '../core/values/json-text.ts';

/** What YAML refuses in a quoted string, or reads as a line break. */
const NOT_YAML = /[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;
/** A JSON string, with its colon if it is a key. */
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*":?/g;
/** YAML takes a key of over 1,024 characters only after a question mark. */
const LONG_KEY = 1000;

/** A request's body as text. The API server reads an apply's body as YAML, which does not take all of JSON. */
export function formatBody(body: unknown, contentType: string): string {
  const json = formatJson(body);
  if (!contentType.endsWith('+yaml')) return json;
  if (json.includes('\\ud')) checkUnicode(body, '');
  const yaml = json.replace(NOT_YAML, escape);
  return yaml.length > LONG_KEY ? yaml.replace(STRING, markLongKey) : yaml;
}

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

function markLongKey(token: string): string {
  return token.length > LONG_KEY && token.endsWith(':') ? `? ${token}` : token;
}

/** UTF-8 has no form for a lone surrogate, and the server's refusal names no field. */
function checkUnicode(value: unknown, path: string): void {
  if (typeof value === 'string' && !value.isWellFormed()) {
    throw new Error(
      `${path.slice(1).toWellFormed()} has half of a Unicode character, which Kubernetes cannot store. ` +
        'Cut text between characters, or call toWellFormed() on it.',
    );
  }
  if (isList(value)) for (const [index, item] of value.entries()) checkUnicode(item, `${path}[${index}]`);
  if (!isRecord(value)) return;
  for (const [key, member] of Object.entries(value)) {
    for (const part of [key, member]) checkUnicode(part, `${path}.${key}`);
  }
}
