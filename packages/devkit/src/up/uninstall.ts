import { type Client, defineKind, Discovery, isNotFound, type KubeObject, waitFor } from '@ballast/framework';
import { CustomResourceDefinition, Namespace } from '@ballast/framework/kinds';
import { ClusterServiceVersion, COPIED_FROM } from '@ballast/olm-api';
import { describe, type Entry, entryOf, Inventory, isSame } from './inventory.ts';
import { step } from './progress.ts';

/** What Kubernetes or an operator leaves in any namespace, and no one would miss. */
const AUTO_CREATED =
  /^(Event|Endpoints|Lease|PodMetrics)\/|^ServiceAccount\/(default|builder|deployer)$|^ConfigMap\/(kube-root|openshift-service)-ca\.crt$/;
const TIMEOUT_MS = 5 * 60_000;

/** Deletes what `up` made, newest first. A CRD or a namespace that holds someone else's objects is kept. */
export async function uninstall(client: Client, signal?: AbortSignal): Promise<void> {
  const inventory = await Inventory.read(client);
  if (inventory.entries.length === 0) {
    step('Nothing on this cluster was made by ballast up');
    return;
  }
  const discovery = new Discovery(client);
  // A reconcile in flight can write one of our objects again after its delete. It is still ours.
  const isForeign = (object: KubeObject): boolean => !inventory.has(entryOf(object));
  const kept: Entry[] = [];
  const emptied: Promise<unknown>[] = [];
  const entries = inventory.entries.toReversed();
  for (const [index, entry] of entries.entries()) {
    if (isCrd(entry) && !isCrd(entries[index - 1])) {
      const deleted = entries.slice(0, index).filter((earlier) => !kept.includes(earlier));
      await waitForDependents(deleted, entries.slice(index).filter(isCrd), client, signal);
    }
    const kind = await discovery.find(entry);
    if (!kind || !(await client.get(kind, entry))) continue;
    // Deleting a CRD or a namespace deletes all that it holds, which may be a user's data.
    const foreign = (await contentsOf(entry, client, discovery)).find(isForeign);
    if (foreign) {
      step(`Keeping ${describe(entry)}, which holds ${foreign.kind} ${foreign.metadata.name}`);
      kept.unshift(entry);
      continue;
    }
    await client.delete(kind, entry);
    const isGone = async (): Promise<boolean> => !(await client.get(kind, entry));
    const what = `${describe(entry)} to go; look at its finalizers`;
    const gone = waitFor(what, isGone, { signal, timeoutMs: TIMEOUT_MS });
    // Wait here: an object's finalizer needs its operator, which is deleted later. A namespace needs none of ours.
    if (entry.kind === Namespace.kind) emptied.push(gone.catch((error: unknown) => error));
    else await gone;
  }
  for (const outcome of await Promise.all(emptied)) if (outcome instanceof Error) throw outcome;
  await inventory.replace(kept);
  step(kept.length > 0 ? 'Removed the rest of what ballast up made' : 'Removed all that ballast up made');
}

const isCrd = (entry: Entry | undefined): boolean => entry?.kind === CustomResourceDefinition.kind;

/**
 * Waits until the garbage collector has taken the custom resources that only `deleted` objects owned. It learns of a new
 * kind up to 30 s late. Until then they would pass for someone else's, and once their owner's CRD is gone they stay for good.
 */
async function waitForDependents(deleted: Entry[], crds: Entry[], client: Client, signal?: AbortSignal): Promise<void> {
  const isGarbage = ({ metadata: { namespace, ownerReferences = [] } }: KubeObject): boolean =>
    ownerReferences.length > 0 &&
    ownerReferences.every((owner) =>
      deleted.some((entry) => isSame(entry, { ...owner, namespace: entry.namespace && namespace })),
    );
  for (const crd of crds) {
    const areCollected = async (): Promise<true> => {
      const left = (await instancesOf(crd, client)).find(isGarbage);
      if (left) throw new Error(`${describe(entryOf(left))} is still there; look at its finalizers`);
      return true;
    };
    await waitFor('the garbage collector', areCollected, { signal, timeoutMs: TIMEOUT_MS });
  }
}

async function instancesOf({ name }: Entry, client: Client): Promise<KubeObject[]> {
  const spec = (await client.get(CustomResourceDefinition, { name }))?.spec;
  const version = spec?.versions.find(({ served }) => served)?.name;
  return spec && version ? client.list(defineKind({ ...spec.names, group: spec.group, version })) : [];
}

/** The objects that deleting this one would take with it. */
async function contentsOf(entry: Entry, client: Client, discovery: Discovery): Promise<KubeObject[]> {
  const { kind, name } = entry;
  if (isCrd(entry)) return instancesOf(entry, client);
  if (kind !== Namespace.kind) return [];
  const kinds = (await discovery.allKinds()).filter(
    ({ namespaced, verbs }) => namespaced && verbs.includes('delete') && verbs.includes('list'),
  );
  const lists = kinds.map((served) => client.list(served, { namespace: name }).catch(noneIfUnserved));
  return (await Promise.all(lists)).flat().filter(blocksNamespaceDeletion);
}

/** Whether someone would miss the object. One that has an owner does not count, since its owner does. */
export function blocksNamespaceDeletion({ kind, metadata }: KubeObject): boolean {
  const { name, ownerReferences, deletionTimestamp, labels } = metadata;
  // OLM copies the CSV of an operator for all namespaces into each of them.
  if (kind === ClusterServiceVersion.kind && labels?.[COPIED_FROM]) return false;
  return !ownerReferences?.length && !deletionTimestamp && !AUTO_CREATED.test(`${kind}/${name}`);
}

/** A CRD that was deleted a moment ago may still be in discovery. */
function noneIfUnserved(error: unknown): [] {
  if (isNotFound(error)) return [];
  throw error;
}
