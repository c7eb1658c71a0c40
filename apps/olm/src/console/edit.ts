// Applies a user's edit to the live object. A plain PUT would undo what others changed meanwhile. The page runs this
// too, to show the conflicts, so it must not import Node's modules.
import { fieldsOf, itemsOf, memberOf } from '@ballast/framework/json';
import type { FieldSchema } from '../packages/contract.ts';
import { type Conflict, merge, type Merged, type Side } from './edit-merge.ts';

type Fields = Record<string, unknown>;
type Edit = Record<'original' | 'edited' | 'live', Fields>;

/** The API server sets these, so a manifest has no say in them. */
const SERVER_FIELDS = new Set([
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
]);
const METADATA: FieldSchema = {
  properties: {
    labels: { additionalProperties: {} },
    annotations: { additionalProperties: {} },
    finalizers: { 'x-kubernetes-list-type': 'set' },
    ownerReferences: { 'x-kubernetes-list-map-keys': ['uid'] },
  },
};

const metadataWhere = (object: Fields, isServers: boolean): Fields =>
  Object.fromEntries(Object.entries(fieldsOf(object.metadata)).filter(([key]) => SERVER_FIELDS.has(key) === isServers));

/** Without its status, and what the API server sets. */
export function manifestOf({ status, ...object }: Fields): Fields {
  return { ...object, metadata: metadataWhere(object, false) };
}

/** A manifest from a file lacks the `uid` or `resourceVersion` that was read. */
function isFromFile(original: Fields, edited: Fields): boolean {
  const [stored, given] = [fieldsOf(original.metadata), fieldsOf(edited.metadata)];
  return given.uid !== stored.uid || given.resourceVersion !== stored.resourceVersion;
}

/**
 * A manifest from a file knows nothing of what controllers have put in the metadata.
 * Dropping a finalizer would skip a clean-up, and dropping an owner would orphan the object. So these stay, and `kept` names them.
 */
export function keepMetadata(original: Fields, edited: Fields): { metadata: Fields; kept: string[] } {
  const [stored, given] = [fieldsOf(original.metadata), fieldsOf(edited.metadata)];
  const metadata: Fields = { ...given, namespace: given.namespace ?? stored.namespace };
  const kept: string[] = [];
  if (!isFromFile(original, edited)) return { metadata, kept };
  for (const [field, noun] of Object.entries({ labels: 'label', annotations: 'annotation' })) {
    const [all, own] = [fieldsOf(stored[field]), fieldsOf(given[field])];
    const missing = Object.keys(all).filter((key) => memberOf(own, key) === undefined);
    if (missing.length > 0) metadata[field] = { ...all, ...own };
    kept.push(...missing.map((key) => `${noun} ${key}`));
  }
  for (const [field, noun] of Object.entries({ finalizers: 'finalizer', ownerReferences: 'owner' })) {
    const [all, own] = [itemsOf(stored[field]), itemsOf(given[field])];
    const lacking = (list: unknown[], other: unknown[]): unknown[] =>
      list.filter((item) => !other.some((one) => (fieldsOf(one).uid ?? one) === (fieldsOf(item).uid ?? item)));
    const missing = lacking(all, own);
    if (missing.length > 0) metadata[field] = [...all, ...lacking(own, all)];
    kept.push(...missing.map((item) => `${noun} ${String(fieldsOf(item).name ?? item)}`));
  }
  return { metadata, kept };
}

/** The object to write. It has the live `uid` and `resourceVersion`, so a change that comes later still fails the write. */
export function rebase(
  { original, edited, live }: Edit,
  schema: FieldSchema,
  sideOf?: (conflict: Conflict) => Side | undefined,
): Merged<Fields> {
  const mine = manifestOf({ ...edited, metadata: keepMetadata(original, edited).metadata });
  const { labels, annotations } = fieldsOf(edited.metadata);
  const stated = isFromFile(original, edited)
    ? { ...manifestOf(edited), metadata: { labels, annotations } }
    : undefined;
  const { value, conflicts } = merge(
    { base: manifestOf(original), mine, theirs: manifestOf(live) },
    { properties: { ...schema.properties, metadata: METADATA } },
    { sideOf, stated },
  );
  const metadata = { ...fieldsOf(fieldsOf(value).metadata), ...metadataWhere(live, true) };
  return { value: { ...fieldsOf(value), metadata, status: live.status }, conflicts };
}
