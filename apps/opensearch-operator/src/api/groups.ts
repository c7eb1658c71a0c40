// The original serves each kind in two groups, with no conversion between them. So do we, from one definition.
import {
  type CacheReader,
  defineResource,
  groupOf,
  type Kind,
  type KubeObject,
  type ResourceOptions,
  z,
} from '@ballast/framework';

export const GROUP = 'opensearch.org';
export const OLD_GROUP = 'opensearch.opster.io';

type Defined<Spec extends z.ZodType, Status extends z.ZodObject> = ReturnType<typeof defineResource<Spec, Status>>;

/** One kind: in the current group, and in the deprecated one. */
export type BothGroups<K> = readonly [current: K, old: K];

export function inBothGroups<Spec extends z.ZodType, Status extends z.ZodObject>(
  options: Omit<ResourceOptions<Spec, Status, 'Namespaced'>, 'group' | 'version'>,
): BothGroups<Defined<Spec, Status>> {
  return [
    defineResource({ ...options, group: GROUP, version: 'v1', admitsNoSpec: true }),
    defineResource({ ...options, group: OLD_GROUP, version: 'v1', admitsNoSpec: true }),
  ];
}

/** The object of this name that is reconciled: that of the current group, or else that of the old one. */
export function activeObject<T extends KubeObject>(
  [current, old]: BothGroups<Kind<T>>,
  ref: { namespace?: string; name: string },
  cache: CacheReader,
): T | undefined {
  const found = cache.get(current, ref) ?? cache.get(old, ref);
  return found && !isSuperseded(found) ? found : undefined;
}

/** Whether an object of the old group is owned by its namesake in the current group, and is deleted with it. */
export function isSuperseded({ kind, metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some((owner) => owner.kind === kind && groupOf(owner.apiVersion) === GROUP) ?? false;
}

/** Tools write an unset reference as `{}` or `{name: ""}`. */
export const reference = z.object({ name: z.string().default('') });
export const strings = z.array(z.string());
