// What a plan may do to an object that it uses together with someone else.
import { isList, type Manifest, ownerReference, type OwnerReference } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { NO_OWNER_LABELS } from '../csv/ownership.ts';
import { componentLabelsOf } from '../names.ts';
import { upgradePatch } from './merge.ts';
import { identityIn } from './outline.ts';

type Fields = Record<string, unknown>;

export function contentOf({ apiVersion, kind, metadata, status, ...content }: Fields): Fields {
  return content;
}

/** Adds a CSV to an object's owners, in place of an earlier one of that name. */
export function ownerPatch(
  { metadata }: Pick<Manifest, 'metadata'>,
  owner: ClusterServiceVersion,
): { ownerReferences?: OwnerReference[] } {
  const { namespace, ownerReferences = [] } = metadata;
  if (namespace !== owner.metadata.namespace || ownerReferences.some(({ uid }) => uid === owner.metadata.uid))
    return {};
  const others = ownerReferences.filter(({ kind, name }) => kind !== owner.kind || name !== owner.metadata.name);
  return { ownerReferences: [...others, ownerReference(owner, { controller: false })] };
}

/** It removes nothing. A cluster-scoped object then has no owner, so that uninstalling one user does not break the other. */
export function sharingPatch(wanted: Manifest, live: Manifest, owner: ClusterServiceVersion): Fields {
  const operators = Object.fromEntries(componentLabelsOf(owner).map((label) => [label, '']));
  const labels = { ...wanted.metadata.labels, ...operators, ...NO_OWNER_LABELS, 'olm.managed': 'true' };
  const metadata = live.metadata.namespace ? ownerPatch(live, owner) : { labels };
  return { ...contentOf(upgradePatch(wanted, live, {})), metadata };
}

/** An account that was there first gets only the Secrets that the bundle's pods need. */
export function accountPatch(wanted: Manifest, live: Manifest): Fields {
  const lists = ['imagePullSecrets', 'secrets'].flatMap((path) => {
    const [needed = [], present = []] = [wanted[path], live[path]].map((list) => (isList(list) ? list : []));
    const known = new Set(present.map((item) => identityIn(path, item)));
    const missing = needed.filter((item) => !known.has(identityIn(path, item)));
    return missing.length > 0 ? [[path, [...present, ...missing]] as const] : [];
  });
  return Object.fromEntries(lists);
}
