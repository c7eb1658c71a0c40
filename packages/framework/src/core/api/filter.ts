import type { Kind } from './kind.ts';
import type { LabelSelector } from './kinds.ts';
import type { Draft } from './object.ts';
import { matchesSelector } from './selector.ts';

/** Narrows a list or a watch. A `name` or `selector` that is given must have a value: leave it out to match all. */
export interface Filter {
  /** Default: all namespaces. */
  namespace?: string;
  selector?: LabelSelector;
  name?: string;
}

/** Throws for a filter with an undefined or empty part. It would match every object, and a caller may delete those. */
export function checkFilter({ kind }: Kind, filter: Filter): void {
  const refuse = (problem: string): never => {
    throw new TypeError(`A filter for ${kind} has ${problem}`);
  };
  const remedy = 'Give it a value, or leave it out to match all.';
  if (filter.namespace === '') refuse(`an empty namespace. ${remedy}`);
  if ('name' in filter && !filter.name) refuse(`no value for name. ${remedy}`);
  if (!('selector' in filter)) return;
  const selector = filter.selector ?? refuse(`no value for selector. ${remedy}`);
  for (const [field, value] of Object.entries<unknown>({ ...selector })) {
    if (field !== 'matchLabels' && field !== 'matchExpressions')
      refuse(`the unknown field selector.${field}. Put labels under selector.matchLabels.`);
    if (!value && !selector.matchLabels && !selector.matchExpressions)
      refuse(`no value for selector.${field}. ${remedy}`);
  }
  for (const [key, value] of Object.entries<unknown>(selector.matchLabels ?? {}))
    if (typeof value !== 'string') refuse(`no text for selector.matchLabels.${key}. ${remedy}`);
}

/** Whether an object passes a filter, by the API server's rules. */
export function matchesFilter({ namespace, selector, name }: Filter, { metadata }: Pick<Draft, 'metadata'>): boolean {
  return (
    (!namespace || !metadata.namespace || metadata.namespace === namespace) &&
    (!name || metadata.name === name) &&
    (!selector || matchesSelector(selector, metadata.labels))
  );
}

/** The label that names the operator that applied an object. Owned kinds are cached only where they carry it. */
export const MANAGED_BY = 'ballast.dev/managed-by';

/** A filter for what one operator has applied. Users can copy the label, so a match does not prove ownership. */
export function managedBy(operator: string): Filter {
  return { selector: { matchLabels: { [MANAGED_BY]: operator } } };
}
