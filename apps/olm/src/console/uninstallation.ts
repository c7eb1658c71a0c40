// An uninstall's preview, with the objects that then go too: those that OLM made for its CSVs, and all that they own.
import { type Client, isSavedCopy, type Kind, metadataOnly, type ObjectRef } from '@ballast/framework';
import { APIService, MutatingWebhookConfiguration, ValidatingWebhookConfiguration } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { RBAC_KINDS } from '../model/kinds.ts';
import { labelledOwner } from '../model/ownership.ts';
import type { Uninstallation, UninstallPreview } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';
import { previewUninstall, uninstall } from '../packages/uninstall.ts';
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
  const { namespace } = ref;
  const [{ operators, freed, ...preview }, inside, outside] = await Promise.all([
    previewUninstall(client, ref, force),
    listEverything(client, namespace),
    listOutside(client, namespace),
  ]);
  const local = inside.all.filter(({ object }) => object.metadata.namespace);
  const all = [...local, ...outside.all].filter(({ object }) => !freed.has(object.metadata.uid));
  const parts = partsOf(preview, namespace, all);
  return {
    ...preview,
    parts: entriesOf(parts, namespace),
    unknown: [...new Set([...inside.unknown, ...outside.unknown])].sort(),
    fingerprint: `${preview.fingerprint}.${hashOf(parts)}`,
  };
}

/** Uninstalls, unless the preview would now differ from the one with this fingerprint. */
export async function uninstallAsShown(client: Client, ref: Required<ObjectRef>, seen: string): Promise<void> {
  if ((await uninstallationOf(client, ref)).fingerprint !== seen)
    throw new StatusError(409, 'Conflict', 'What goes has changed since it was shown, so nothing was uninstalled.');
  await uninstall(client, ref, { timeout: UNINSTALL_MS, fingerprint: seen.replace(/\..*/, '') });
}

async function listOutside(client: Client, home: string): Promise<Listing> {
  const [selector, unknown] = [{ matchLabels: { 'olm.owner.namespace': home } }, new Array<string>()];
  const lists = OUTER_KINDS.map(async (kind) => {
    const found = await client.list(metadataOnly(kind), { selector }).catch(() => void unknown.push(kind.kind));
    return (found ?? [])
      .filter(({ metadata }) => metadata.namespace !== home)
      .map((object) => ({ kind: kind.kind, resource: `${kind.plural}.${kind.group}`, object }));
  });
  return { all: (await Promise.all(lists)).flat(), unknown };
}

function partsOf({ goes }: UninstallPreview, home: string, all: Relative[]): Relative[] {
  const isListed = (kind: string, { namespace, name }: ObjectRef): boolean =>
    namespace === home && goes.some((one) => one.kind === kind && one.name === name);
  const isNamed = ({ kind, object }: Relative): boolean => isListed(kind, object.metadata);
  const isLabelled = ({ object }: Relative): boolean =>
    !isSavedCopy(object) && labelledOwner(object).some((csv) => isListed(ClusterServiceVersion.kind, csv));
  const roots = all.filter((one) => isNamed(one) || isLabelled(one));
  const uids = roots.map(({ object }) => object.metadata.uid);
  return [...roots, ...descendantsOf(uids, all, 'every')].filter((one) => !isNamed(one) && !isTransient(one));
}
