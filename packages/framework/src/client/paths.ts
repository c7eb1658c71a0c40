import { formatFields } from '../core/api/field-selector.ts';
import { checkFilter, type Filter } from '../core/api/filter.ts';
import type { Kind } from '../core/api/kind.ts';
import type { ObjectRef } from '../core/api/object.ts';
import { formatSelector } from '../core/api/selector.ts';
import type { ApiRequest } from './transport.ts';

export function filterQuery(kind: Kind, filter: Filter): ApiRequest['query'] {
  checkFilter(kind, filter);
  const { selector, name, fields } = filter;
  const terms = [name && formatFields({ 'metadata.name': name }), fields && formatFields(fields)];
  const fieldSelector = terms.filter(Boolean).join(',');
  return { labelSelector: selector && formatSelector(selector), fieldSelector };
}

export function namespaceOf(kind: Kind, { name, namespace }: ObjectRef): string | undefined {
  if (kind.namespaced && !namespace) throw new Error(`${kind.kind} ${name} needs a metadata.namespace`);
  return namespace;
}

/** Names come from users, and must not be able to change what a path points at. */
function segment(name: string): string {
  if (!name || /^\.{1,2}$|\//.test(name)) throw new Error(`"${name}" is not a valid name for an object or a namespace`);
  return encodeURIComponent(name);
}

export function collectionPath(kind: Kind, namespace?: string): string {
  const scope = kind.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `/${kind.group ? 'apis' : 'api'}/${kind.apiVersion}${scope}/${kind.plural}`;
}

/** The URL path of an object or of a subresource. It throws for a missing namespace, or a name such as `..`. */
export function objectPath(kind: Kind, ref: ObjectRef, subresource?: string): string {
  return `${collectionPath(kind, namespaceOf(kind, ref))}/${segment(ref.name)}${subresource ? `/${subresource}` : ''}`;
}
