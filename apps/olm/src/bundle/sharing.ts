// What a plan may do to an object that it uses together with someone else.
import { type CacheReader, itemsOf, type KubeObject, type Manifest, type OwnerReference } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { installIdOf, liveOwnersOf } from '../model/adoption.ts';
import type { Fields } from '../model/fields.ts';
import { NO_OWNER_LABELS, operatorLabels, plainOwner } from '../model/ownership.ts';
import { fieldSetOf, hasFullFieldSet, identityIn, recordedFieldSet } from './field-set.ts';
import { holdsData } from './kinds.ts';
import { upgradePatch } from './merge.ts';
import { exclusiveEntries, shareOf, sharesAnnotation, sharesIn } from './shares.ts';

export function contentOf({ apiVersion, kind, metadata, status, ...content }: Fields): Fields {
  return content;
}

/**
 * Adds a CSV to an object's owners, in place of an earlier one of that name. An unshared ConfigMap or Secret gets none:
 * the garbage collector would delete it, with a user's keys, before OLM could release it.
 */
export function ownerPatch(
  { kind, metadata }: Pick<Manifest, 'kind' | 'metadata'>,
  owner: ClusterServiceVersion,
): { ownerReferences?: OwnerReference[] } {
  const { namespace, ownerReferences = [] } = metadata;
  if (namespace !== owner.metadata.namespace) return {};
  if (holdsData(kind) && metadata.labels?.['olm.owner']) {
    const others = ownerReferences.filter((one) => one.kind !== owner.kind);
    return others.length < ownerReferences.length ? { ownerReferences: others } : {};
  }
  return { ownerReferences: withOwner(ownerReferences, owner) };
}

function withOwner(references: readonly OwnerReference[], owner: ClusterServiceVersion): OwnerReference[] {
  if (references.some(({ uid }) => uid === owner.metadata.uid)) return [...references];
  const others = references.filter(({ kind, name }) => kind !== owner.kind || name !== owner.metadata.name);
  return [...others, plainOwner(owner)];
}

/**
 * The patch for an object that several installs use. It removes only what no other needs, and drops the owner labels so
 * that the object outlives any one install.
 */
export function sharingPatch(
  wanted: Manifest,
  live: KubeObject & Manifest,
  owner: ClusterServiceVersion,
  cache: CacheReader,
): Fields {
  const labels = { ...wanted.metadata.labels, ...operatorLabels(owner), ...NO_OWNER_LABELS };
  const owners = liveOwnersOf(live, cache);
  if (live.metadata.namespace) {
    const ownerReferences = [...owners, owner].reduce(withOwner, live.metadata.ownerReferences ?? []);
    return { metadata: { labels, ownerReferences } };
  }
  // Until an object is first shared, its field set says what its one owner has in it.
  const first =
    live.metadata.labels?.['olm.owner'] && hasFullFieldSet(live)
      ? { [installIdOf(owners[0] ?? owner)]: shareOf(recordedFieldSet(live)) }
      : {};
  const before = { ...first, ...sharesIn(live) };
  const shares = { ...before, [installIdOf(owner)]: shareOf(fieldSetOf(wanted)) };
  const patch = upgradePatch(wanted, live, exclusiveEntries(before, live, owner, cache));
  return { ...contentOf(patch), metadata: { labels, annotations: sharesAnnotation(shares) } };
}

/** A ServiceAccount that someone else made only gains the Secrets that the bundle's pods need. */
export function accountPatch(wanted: Manifest, live: Manifest): Fields {
  const lists = ['imagePullSecrets', 'secrets'].flatMap((path) => {
    const [needed, present] = [itemsOf(wanted[path]), itemsOf(live[path])];
    const known = new Set(present.map((item) => identityIn(path, item)));
    const missing = needed.filter((item) => !known.has(identityIn(path, item)));
    return missing.length > 0 ? [[path, [...present, ...missing]] as const] : [];
  });
  return Object.fromEntries(lists);
}
