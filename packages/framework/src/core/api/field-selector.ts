import { fieldOf } from '../values/field-paths.ts';
import { fieldsOf, isList } from '../values/json.ts';

/**
 * Chooses objects by their fields, as in `{ 'spec.nodeName': 'a', 'status.phase': { not: ['Failed'] } }`. All of its
 * terms must hold. A field that is not set reads as `''`.
 */
export type FieldSelector = Readonly<Record<string, string | { not: readonly string[] }>>;

/** Where the server's value is not simply that of the named field: the fields that it tries, and what it gives if none is set. */
const DERIVED: Partial<Record<string, { from?: string[]; unset?: string }>> = {
  'v1 Event source': { from: ['source.component', 'reportingComponent'] },
  'v1 Node spec.unschedulable': { unset: 'false' },
  'v1 Pod spec.host': { from: ['spec.nodeName'] },
  'v1 Pod spec.hostNetwork': { unset: 'false' },
  'batch/v1 Job status.successful': { from: ['status.succeeded'], unset: '0' },
};

/** What is wrong with a selector, if anything. A term with no value would select more than was meant. */
export function fieldSelectorProblem(fields: FieldSelector): string | undefined {
  if (typeof fields !== 'object') return "fields that are not an object. Write them as { 'spec.nodeName': 'a' }.";
  for (const [path, term] of Object.entries(fields)) {
    if (!/^[\w./-]+$/.test(path)) return `the field ${JSON.stringify(path)}. Give a path, such as spec.nodeName.`;
    const values = typeof term === 'string' ? [term] : fieldsOf(term).not;
    if (!isList(values) || values.length === 0 || values.some((value) => typeof value !== 'string'))
      return `no text for the field ${path}. Give it a text, or { not: [texts] }.`;
  }
  return undefined;
}

/** A selector as the `fieldSelector` query parameter. */
export function formatFields(fields: FieldSelector): string {
  // Unescaped, a comma in a user's text would start another term.
  const escape = (text: string): string => text.replace(/[\\,=]/g, '\\$&');
  return Object.entries(fields)
    .flatMap(([path, term]) =>
      typeof term === 'string' ? `${path}=${escape(term)}` : term.not.map((value) => `${path}!=${escape(value)}`),
    )
    .join(',');
}

/** Whether a whole object satisfies a selector, by the API server's rules. */
export function matchesFields(fields: FieldSelector, object: object): boolean {
  return Object.entries(fields).every(([path, term]) => {
    const value = selectedValue(object, path);
    return typeof term === 'string' ? value === term : !term.not.includes(value);
  });
}

function selectedValue(object: object, path: string): string {
  const { apiVersion, kind } = fieldsOf(object);
  const { from = [path], unset = '' } = DERIVED[[apiVersion, kind, path].join(' ')] ?? {};
  const value = from.map((one) => fieldOf(object, one.split('.'))).find((one) => (one ?? '') !== '');
  const isScalar = typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
  return typeof value === 'string' || isScalar ? String(value) : unset;
}
