// Writes one object of a plan, for real or in a dry run.
import {
  type AnyKind,
  ApiError,
  type CacheReader,
  type Client,
  isConflict,
  isNotFound,
  isOfKind,
  isRecord,
  jsonEqual,
  keyOf,
  type KubeObject,
  type Manifest,
  ownerReference,
} from '@ballast/framework';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { childLabels, NO_OWNER_LABELS } from '../csv/ownership.ts';
import { COPIED_FROM, CsvCopy } from '../kinds.ts';
import { outlined, upgradePatch } from './merge.ts';

export type Outcome = 'Created' | 'Present';

export interface Placed {
  kind: AnyKind;
  object: Manifest;
}

/** Asks whether an object could be created. That it exists already, or that its role does not yet, is no objection. */
export async function rehearseCreate({ kind, object }: Placed, client: Client): Promise<void> {
  try {
    await client.create(kind, object, { dryRun: true });
  } catch (error) {
    // The role has a dry run of its own, which refuses any right that the writer lacks.
    const awaitsRole = isNotFound(error) && kind.kind.endsWith('Binding') && /roles\.rbac/.test(error.message);
    if (!isConflict(error) && !awaitsRole) throw error;
  }
}

export async function writeObject(
  placed: Placed,
  owner: ClusterServiceVersion,
  { client, reader, dryRun }: { client: Client; reader: Client; dryRun?: boolean },
): Promise<Outcome> {
  const { kind } = placed;
  const live = await reader.get(kind, placed.object.metadata);
  // A dependency's Subscription outlives its CSV, and once it exists it is the user's.
  const isSubscription = kind.kind === Subscription.kind;
  if (live && isSubscription) return 'Present';
  // What another namespace's install uses too belongs to neither, so that uninstalling one does not break the other.
  const usedFrom = live?.metadata.labels?.['olm.owner.namespace'];
  const isShared = usedFrom !== undefined && usedFrom !== owner.metadata.namespace;
  const object = isSubscription ? placed.object : owned(outlined(placed.object), live, isShared ? undefined : owner);
  const mustRecreate =
    live?.roleRef !== undefined && !jsonEqual(live.roleRef, { apiGroup: kind.group, ...fieldsOf(object.roleRef) });
  if (live && !mustRecreate) {
    const patch = upgradePatch(object, live);
    const metadata = { ...fieldsOf(patch.metadata), resourceVersion: live.metadata.resourceVersion };
    const labels = { ...fieldsOf(fieldsOf(patch.metadata).labels), ...(isShared && NO_OWNER_LABELS) };
    await client.patch(kind, object.metadata, { ...patch, metadata: { ...metadata, labels } }, { dryRun });
    return 'Present';
  }
  if (live && isForeign(live)) {
    const message = `${kind.kind} ${keyOf(live.metadata)} binds another role and is not OLM's. Delete or rename it.`;
    throw new ApiError(422, { reason: 'Invalid', message });
  }
  if (dryRun) await rehearseCreate({ kind, object }, client);
  else {
    if (live) await client.delete(kind, live.metadata);
    await client.create(kind, object);
  }
  return 'Created';
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** What someone else made is not ours to delete, now or with the CSV. */
function isForeign({ metadata: { labels, ownerReferences = [] } }: KubeObject): boolean {
  return !labels?.['olm.owner'] && !ownerReferences.some(({ kind }) => kind === ClusterServiceVersion.kind);
}

function owned(object: Manifest, live: KubeObject | undefined, owner: ClusterServiceVersion | undefined): Manifest {
  const { labels, namespace } = object.metadata;
  const previous = live?.metadata.ownerReferences ?? [];
  if (!owner || (live && isForeign(live)))
    return { ...object, metadata: { ...object.metadata, labels: { ...labels, 'olm.managed': 'true' } } };
  const references = [
    ...previous.filter(({ uid }) => uid !== owner.metadata.uid),
    ownerReference(owner, { controller: false }),
  ];
  const ownerReferences = namespace === owner.metadata.namespace ? references : undefined;
  return { ...object, metadata: { ...object.metadata, labels: { ...labels, ...childLabels(owner) }, ownerReferences } };
}

/** A CSV that exists is left as it is. The copy of one from elsewhere gives way. */
export async function createCsv(
  { kind, object }: Placed,
  { client, reader, cache }: { client: Client; reader: Client; cache: CacheReader },
): Promise<[ClusterServiceVersion, Outcome]> {
  const isKnown = [ClusterServiceVersion, CsvCopy].some((view) => cache.get<KubeObject>(view, object.metadata));
  const live = isKnown ? await reader.get(ClusterServiceVersion, object.metadata) : undefined;
  if (live && live.metadata.labels?.[COPIED_FROM] === undefined) return [live, 'Present'];
  if (live) await reader.delete(ClusterServiceVersion, live.metadata);
  const created = await client.create(kind, object);
  if (!isOfKind(ClusterServiceVersion, created))
    throw new Error(`${object.metadata.name} is not a ClusterServiceVersion`);
  return [created, 'Created'];
}
