// An uninstall's preview, with the objects that then go too: those that OLM made for its CSVs, and all that they own.
import { type Client, isSavedCopy, type Kind, type KubeObject, metadataOnly, type ObjectRef } from '@ballast/framework';
import { APIService, MutatingWebhookConfiguration, ValidatingWebhookConfiguration } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { RBAC_KINDS } from '../model/kinds.ts';
import { labelledOwner } from '../model/ownership.ts';
import type { Uninstallation } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';
import { previewUninstall, uninstall } from '../packages/uninstall.ts';
import { isSharedOnlyBy, partKindOf } from '../packages/uninstall-owners.ts';
import { descendantsOf, entriesOf, hashOf, isTransient } from './garbage.ts';
import { type Listing, listEverything, type Relative } from './relatives.ts';

const UNINSTALL_MS = 60_000;
/** What OLM removes outside a CSV's namespace. */
const OUTER_KINDS: Kind[] = [...RBAC_KINDS, ValidatingWebhookConfiguration, MutatingWebhookConfiguration, APIService];

export async function uninstallationOf(
  client: Client,
  ref: Required<ObjectRef>,
  force = false,
): Promise<Uninstallation> {
  const { namespace: home } = ref;
  const [{ operators, freed, ...preview }, inside, outside] = await Promise.all([
    previewUninstall(client, ref, force),
    listEverything(client, home),
    listOutside(client, home),
  ]);
  const isListed = (kind: string, { namespace, name }: ObjectRef): boolean =>
    namespace === home && preview.goes.some((one) => one.kind === kind && one.name === name);
  const isMade = (object: KubeObject): boolean =>
    !isSavedCopy(object) &&
    (labelledOwner(object).some((csv) => isListed(ClusterServiceVersion.kind, csv)) ||
      isSharedOnlyBy(object, operators));
  const local = inside.all.filter(({ object }) => object.metadata.namespace);
  const roots = [...local, ...outside.all].filter(
    ({ kind, object }) => isListed(kind, object.metadata) || isMade(object),
  );
  // A part outside the namespace, such as a ClusterRole, may own objects anywhere.
  const wide = roots.some(({ object }) => object.metadata.namespace !== home)
    ? await listEverything(client, undefined, [])
    : { all: [], unknown: [] };
  const all = [...local, ...wide.all].map((one) => (freed.has(one.object.metadata.uid) ? asFreed(one) : one));
  const uids = roots.map(({ object }) => object.metadata.uid);
  const parts = [...roots, ...descendantsOf(uids, all, 'every')].filter(
    (one) => !isListed(one.kind, one.object.metadata) && !isTransient(one),
  );
  return {
    ...preview,
    parts: entriesOf(parts, home),
    unknown: [...new Set([inside, outside, wide].flatMap(({ unknown }) => unknown))].sort(),
    fingerprint: `${preview.fingerprint}.${hashOf(parts)}`,
  };
}

/** Uninstalls, unless the preview would now differ from the one with this fingerprint. */
export async function uninstallAsShown(client: Client, ref: Required<ObjectRef>, seen: string): Promise<void> {
  if ((await uninstallationOf(client, ref)).fingerprint !== seen)
    throw new StatusError(409, 'Conflict', 'What goes has changed since it was shown, so nothing was uninstalled.');
  await uninstall(client, ref, { timeout: UNINSTALL_MS, fingerprint: seen.replace(/\..*/, '') });
}

/** It still goes with its namespace, or with an owner of another kind. */
function asFreed({ object, ...relative }: Relative): Relative {
  const ownerReferences = object.metadata.ownerReferences?.filter((owner) => !partKindOf(owner));
  return { ...relative, object: { ...object, metadata: { ...object.metadata, ownerReferences } } };
}

async function listOutside(client: Client, home: string): Promise<Listing> {
  const unknown: string[] = [];
  const lists = OUTER_KINDS.map(async (kind) => {
    // Cluster RBAC that installs have shared has no owner labels.
    const filter = kind.namespaced ? { selector: { matchLabels: { 'olm.owner.namespace': home } } } : {};
    const found = await client.list(metadataOnly(kind), filter).catch(() => void unknown.push(kind.kind));
    return (found ?? [])
      .filter(({ metadata }) => metadata.namespace !== home)
      .map((object) => ({ kind: kind.kind, resource: `${kind.plural}.${kind.group}`, object }));
  });
  return { all: (await Promise.all(lists)).flat(), unknown };
}
