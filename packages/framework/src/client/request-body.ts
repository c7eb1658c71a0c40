import { formatJson } from '../json-text.ts';

/** What YAML refuses in a quoted string, or reads as a line break. */
const NOT_YAML = /[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;

/** A request's body as text. The API server reads an apply's body as YAML, which does not take all of JSON. */
export function formatBody(body: unknown, contentType: string): string {
  const json = formatJson(body);
  return contentType.endsWith('+yaml') ? json.replace(NOT_YAML, escape) : json;
}

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
