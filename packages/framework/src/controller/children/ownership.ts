// How a parent tells its children from other objects that have their names.
import type { OwnershipPolicy } from '../../apply/ownership.ts';
import { MANAGED_BY } from '../../core/api/filter.ts';
import { type Draft, groupOf, keyOf, type KubeObject } from '../../core/api/object.ts';
import { type FieldManagers, hasBeenApplied } from './field-managers.ts';
import { OWNER, ownerName, type Parent } from './owner-links.ts';

/** The annotation with a child's own key. A copy that a user saves under another name keeps it, and so is never pruned. */
export const APPLIED_TO = 'ballast.dev/applied-to';
/** Marks someone else's object that has been given our fields, and no owner. */
const ADOPTED = 'ballast.dev/adopted';

/** Decides whether a live object may be overwritten with `draft`, which `asChild` has made a child of `parent`. */
export function childPolicy(parent: Parent, draft: Draft, managers: FieldManagers): OwnershipPolicy {
  const adoptionMark = parent.owns ? undefined : { [ADOPTED]: 'true' };
  return {
    adoptionMark,
    identityFor(live) {
      const identity = managers.identityFor(live);
      const marks = { [APPLIED_TO]: keyOf(draft.metadata), ...(live?.metadata.annotations?.[ADOPTED] && adoptionMark) };
      return { ...identity, annotations: { ...identity.annotations, ...marks } };
    },
    ownershipOf(live) {
      const { labels, annotations, ownerReferences } = live.metadata;
      const isApplied = labels?.[MANAGED_BY] === parent.operator && hasBeenApplied(live);
      const controller = controllerOf(live, parent.object);
      if (!controller && annotations?.[ADOPTED] && parent.owns) return 'theirs';
      if (!controller) return isApplied ? 'ours' : undefined;
      const reference = ownerReferences?.find((owner) => owner.controller);
      const isNamed = draft.metadata.ownerReferences?.some((owner) => owner.controller && owner.uid === reference?.uid);
      // A secondary controller that takes no ownership only adds its own fields.
      const onlyAdds = isApplied && !parent.owns && managers.isSecondary(live);
      if (isControlledBy(live, parent.object) || isNamed || onlyAdds) return 'ours';
      if (reference) return { controller: `${reference.kind} ${reference.name}` };
      return { controller: `${controller}, as its annotation ${OWNER} says` };
    },
  };
}

/** Compares by name, since a parent that is restored or made again has a new uid. */
export function isControlledBy(child: KubeObject, parent: KubeObject): boolean {
  const own = ownerName({ kind: parent.kind, group: groupOf(parent.apiVersion) }, parent.metadata);
  return controllerOf(child, parent) === own;
}

/** Whether an object has a child's label and owner only because a user copied it from one. Never delete such a copy. */
export function isSavedCopy({ metadata }: KubeObject): boolean {
  return (metadata.annotations?.[APPLIED_TO] ?? keyOf(metadata)) !== keyOf(metadata);
}

function controllerOf({ metadata }: KubeObject, parent: KubeObject): string | undefined {
  const reference = metadata.ownerReferences?.find(({ controller }) => controller);
  if (!reference) return metadata.annotations?.[OWNER];
  const namespace = parent.metadata.namespace && metadata.namespace;
  return ownerName({ kind: reference.kind, group: groupOf(reference.apiVersion) }, { namespace, name: reference.name });
}
