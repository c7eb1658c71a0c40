import { type FieldSelector, fieldSelectorProblem, matchesFields } from './field-selector.ts';
import type { Kind } from './kind.ts';
import type { LabelSelector } from './kinds.ts';
import type { Draft } from './object.ts';
import { matchesSelector } from './selector.ts';

/** Narrows a list or a watch. A `name`, `selector` or `fields` that is given must have a value: leave it out to match all. */
export interface Filter {
  /** Default: all namespaces. */
  namespace?: string;
  selector?: LabelSelector;
  name?: string;
  /**
   * The server takes only a few fields of each kind, and a custom resource's selectable ones. `cache.list` takes any.
   * An object that stops matching leaves the cache as if deleted. A `metadataOnly` cache can be filtered only by
   * metadata, and a `trim` must keep these fields.
   */
  fields?: FieldSelector;
}

/** Throws for a filter with an undefined or empty part. It would match every object, and a caller may delete those. */
export function checkFilter({ kind }: Kind, filter: Filter): void {
  const refuse = (problem: string): never => {
    throw new TypeError(`A filter for ${kind} has ${problem}`);
  };
  const remedy = 'Give it a value, or leave it out to match all.';
  if (filter.namespace === '') refuse(`an empty namespace. ${remedy}`);
  if ('name' in filter && !filter.name) refuse(`no value for name. ${remedy}`);
  const problem = 'fields' in filter && fieldSelectorProblem(filter.fields ?? refuse(`no value for fields. ${remedy}`));
  if (problem) refuse(problem);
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

/** Like {@link checkFilter}, for a filter that is to be matched against cached objects. */
export function checkCacheFilter(kind: Kind, filter: Filter): void {
  checkFilter(kind, filter);
  const unseen = kind.metadataOnly && Object.keys(filter.fields ?? {}).find((path) => !path.startsWith('metadata.'));
  if (unseen)
    throw new TypeError(`A cache of ${kind.kind} as metadata cannot be filtered by ${unseen}. Cache whole objects.`);
}

/** Whether an object passes a filter, by the API server's rules. */
export function matchesFilter({ namespace, selector, name, fields }: Filter, object: Pick<Draft, 'metadata'>): boolean {
  const { metadata } = object;
  return (
    (!namespace || !metadata.namespace || metadata.namespace === namespace) &&
    (!name || metadata.name === name) &&
    (!selector || matchesSelector(selector, metadata.labels)) &&
    (!fields || matchesFields(fields, object))
  );
}

/** The label that names the operator that applied an object. Owned kinds are cached only where they carry it. */
export const MANAGED_BY = 'ballast.dev/managed-by';

/** A filter for what one operator has applied. Users can copy the label, so a match does not prove ownership. */
export function managedBy(operator: string): Filter {
  return { selector: { matchLabels: { [MANAGED_BY]: operator } } };
}
