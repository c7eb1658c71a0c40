// Writes one object of a plan, for real or in a dry run.
import {
  type CacheReader,
  type Client,
  fieldsOf,
  getManaged,
  isConflict,
  isNotFound,
  isOfKind,
  jsonEqual,
  type KubeObject,
  type Manifest,
  withMergePatch,
} from '@ballast/framework';
import { ServiceAccount } from '@ballast/framework/kinds';
import { ClusterServiceVersion, COPIED_FROM, Subscription } from '@ballast/olm-api';
import { fieldSetOf, hasFullFieldSet, recordedFieldSet, withFieldSet } from '../../bundle/field-set.ts';
import { keepingOthersData, keepingUserEdits, upgradePatch } from '../../bundle/merge.ts';
import type { ResolvedObject } from '../../bundle/normalise.ts';
import { describe, planFailure } from '../../bundle/plan-failure.ts';
import { accountPatch, contentOf, ownerPatch, sharingPatch } from '../../bundle/sharing.ts';
import { conflictMessage, HAND_OVER, isHandedOver, liveOwnersOf, ownershipOf } from '../../model/adoption.ts';
import { replacesChainOf } from '../../model/chain.ts';
import type { Fields } from '../../model/fields.ts';
import { CsvCopy } from '../../model/kinds.ts';
import { isOlmManager } from '../../model/names.ts';
import { childLabels, csvOwnersOf, labelledOwner } from '../../model/ownership.ts';
import { isUnownedRbac, unownedPatch } from './unowned.ts';

export type Outcome = 'Created' | 'Present';

/** Dry-runs a create. It passes if the object exists already, or if a binding's role does not yet. */
export async function dryRunCreate({ kind, object }: ResolvedObject, client: Client): Promise<void> {
  try {
    await client.create(kind, object, { dryRun: true });
  } catch (error) {
    // The role has a dry run of its own, which refuses any right that the writer lacks.
    const awaitsRole = isNotFound(error) && kind.kind.endsWith('Binding') && error.details.group === kind.group;
    if (!isConflict(error) && !awaitsRole) throw error;
  }
}

export interface WriteContext {
  client: Client;
  /** With OLM's own rights. */
  reader: Client;
  cache: CacheReader;
  /** The objects of the bundle that is being replaced, if the catalog still has it. */
  former: () => Promise<Manifest[]>;
  dryRun?: boolean;
}

type Live = KubeObject & Manifest;

/** Throws a `TerminalError` for an object that is someone else's. */
export async function writeObject(
  resolved: ResolvedObject,
  owner: ClusterServiceVersion,
  writing: WriteContext,
): Promise<Outcome> {
  const { kind, object } = resolved;
  const { client, reader, dryRun } = writing;
  const create = (draft: Manifest): Promise<unknown> =>
    dryRun ? dryRunCreate({ kind, object: draft }, client) : client.create(kind, draft);
  const live = await reader.get(kind, object.metadata);
  // A dependency's Subscription outlives its CSV, and once it exists it is the user's.
  const isSubscription = kind.kind === Subscription.kind;
  if (!live) await create(isSubscription ? object : owned(object, undefined, owner));
  if (!live || isSubscription) return live ? 'Present' : 'Created';

  const patch = await patchFor(resolved, live, owner, writing);
  const { resourceVersion } = live.metadata;
  // `roleRef` is immutable, so the binding is deleted and made again, with the subjects and metadata that others added.
  if (patch.roleRef && rebinds(resolved, live)) {
    const { name, namespace, labels, annotations, ownerReferences } = live.metadata;
    const draft = withMergePatch(
      { ...live, metadata: { name, namespace, labels, annotations, ownerReferences } },
      patch,
    );
    if (!dryRun) await client.delete(kind, live.metadata, { resourceVersion });
    await create({ ...object, ...fieldsOf(draft) });
    return 'Created';
  }
  if (!jsonEqual(withMergePatch(live, patch), live))
    await client.patch(
      kind,
      object.metadata,
      { ...patch, metadata: { ...fieldsOf(patch.metadata), resourceVersion } },
      { dryRun },
    );
  return 'Present';
}

async function patchFor(
  resolved: ResolvedObject,
  live: Live,
  owner: ClusterServiceVersion,
  writing: WriteContext,
): Promise<Record<string, unknown>> {
  const { kind, object } = resolved;
  if (isWrittenFor(live, owner, writing.cache)) return { metadata: ownerPatch(live, owner) };
  const ownership = ownershipOf(live, owner, writing.cache);
  if (ownership === 'ours') return upgradeOf(resolved, live, owner, writing);
  if (kind.kind === ServiceAccount.kind)
    return { ...accountPatch(object, live), ...(ownership !== 'foreign' && { metadata: ownerPatch(live, owner) }) };
  if (ownership !== 'foreign' && !rebinds(resolved, live)) {
    const patch = sharingPatch(object, live, owner, writing.cache);
    if (ownership === 'shared') return patch;
    // Another operator's object is shared only if it is identical.
    if (await isIdentical(resolved, live, writing)) return { metadata: patch.metadata };
  }
  if (ownership !== 'foreign' || !isUnownedRbac(live)) throw planFailure(conflictMessage(live, ownership, owner));
  const patch = unownedPatch({ wanted: object, live, old: await formerOf(live, writing) }, owner, writing.cache);
  if (patch) return patch;
  if (!rebinds(resolved, live) && (await isIdentical(resolved, live, writing))) return {};
  throw planFailure(conflictMessage(live, 'otherOperator', owner));
}

/** With no field set lists are replaced, so a wider role differs. */
async function isIdentical({ kind, object }: ResolvedObject, live: Live, { client }: WriteContext): Promise<boolean> {
  const replaced = contentOf(upgradePatch(object, live, undefined));
  return jsonEqual(contentOf(await client.patch(kind, object.metadata, replaced, { dryRun: true })), contentOf(live));
}

/** An object's `managedFields`. One that OLM never wrote, and that a user has handed over, is meant to be overwritten. */
async function editorsOf(
  kind: ResolvedObject['kind'],
  live: Live,
  owner: ClusterServiceVersion,
  { reader }: WriteContext,
): Promise<Fields[]> {
  const { managedFields = [] } = (await getManaged(reader, kind, live.metadata)) ?? {};
  const wasOurs = recordedFieldSet(live) !== undefined || managedFields.some(({ manager }) => isOlmManager(manager));
  return wasOurs || !isHandedOver(live, owner) ? managedFields : [];
}

/** An object as the bundle that is being replaced has it. */
async function formerOf(live: Live, { former }: WriteContext): Promise<Manifest | undefined> {
  return (await former()).find(({ kind, metadata }) => kind === live.kind && metadata.name === live.metadata.name);
}

/** Whether this CSV's bundle, or its successor's, has written an object. Whatever differs now is then someone's edit. */
function isWrittenFor(live: KubeObject, owner: ClusterServiceVersion, cache: CacheReader): boolean {
  const { namespace, name } = owner.metadata;
  const [labelled] = labelledOwner(live);
  if (labelled?.namespace !== namespace)
    return csvOwnersOf(live).some((one) => one.namespace === namespace && one.name === name);
  // Until a rollback begins, the CSV that it is to replace still looks like its successor.
  if (replacesChainOf(owner, cache).has(labelled.name)) return labelled.name === name;
  const writer = liveOwnersOf(live, cache).find(({ metadata }) => metadata.name === labelled.name);
  return writer !== undefined && replacesChainOf(writer, cache).has(name);
}

function rebinds({ kind, object }: ResolvedObject, { roleRef }: Live): boolean {
  return roleRef !== undefined && !jsonEqual(roleRef, { apiGroup: kind.group, ...fieldsOf(object.roleRef) });
}

async function upgradeOf(
  { kind, object }: ResolvedObject,
  live: Live,
  owner: ClusterServiceVersion,
  writing: WriteContext,
): Promise<Record<string, unknown>> {
  const changesData = ['data', 'binaryData'].some((field) => !jsonEqual(live[field], object[field]));
  // The field set has no values, so only the old bundle can tell a user's edit from what it wrote itself.
  const old = hasFullFieldSet(live) && !changesData ? undefined : await formerOf(live, writing);
  const whole = upgradePatch(
    owned(object, live, owner),
    live,
    old && !hasFullFieldSet(live) ? fieldSetOf(old) : recordedFieldSet(live),
  );
  const patch = old
    ? keepingUserEdits(whole, live, old)
    : keepingOthersData(whole, live, changesData ? await editorsOf(kind, live, owner, writing) : []);
  // Replacing an immutable object would lose what users put in it, so the user must do that.
  if (live.immutable && !jsonEqual(contentOf(fieldsOf(withMergePatch(live, patch))), contentOf(live)))
    throw planFailure(
      `${describe(live)} is immutable, and the bundle changes it. Save what you need of it, and delete it.`,
    );
  const metadata = fieldsOf(patch.metadata);
  const annotations = { ...fieldsOf(metadata.annotations), ...(isHandedOver(live, owner) && { [HAND_OVER]: null }) };
  return { ...patch, metadata: { ...metadata, annotations } };
}

function owned(given: Manifest, live: KubeObject | undefined, owner: ClusterServiceVersion): Manifest {
  const { metadata, ...body } = withFieldSet(given);
  const labels = { ...metadata.labels, ...childLabels(owner) };
  const labelled = {
    kind: given.kind,
    metadata: { ...metadata, labels, ownerReferences: live?.metadata.ownerReferences },
  };
  return { ...body, metadata: { ...metadata, labels, ...ownerPatch(labelled, owner) } };
}

/** Creates the CSV unless it exists. A copied CSV of that name is deleted first; it holds nothing of its own. */
export async function createCsv(
  { kind, object }: ResolvedObject,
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
