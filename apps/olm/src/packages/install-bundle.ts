// Installs a lone bundle, or upgrades to one: it goes into a catalog of its own, to which a Subscription is made.
import { type Client, jsonEqual, keyOf } from '@ballast/framework';
import { ClusterServiceVersion, GLOBAL_CATALOG_NAMESPACE, OperatorGroup, Subscription } from '@ballast/olm-api';
import { edgeFrom, type Release } from '../catalog/content/channel.ts';
import { entryOf } from '../catalog/readers/formats/convert.ts';
import { packCatalog } from '../catalog/readers/formats/packed-catalog.ts';
import { recordOf } from '../model/installed-record.ts';
import { ORIGINALS } from '../model/kinds.ts';
import { ALL_NAMESPACES, modesFor } from '../model/membership.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { listOf } from '../model/text.ts';
import { isNewer } from '../model/version-order.ts';
import {
  BUNDLE_OF,
  type BundleCatalog,
  findBundleCatalog,
  isSubscribedTo,
  saveBundleCatalog,
  storedBundle,
} from './bundle-catalog.ts';
import { ensureGroup, type InstallFlags, type Reporter, subscribe, targetsFor } from './install.ts';
import { type LoneBundle, packageObjects } from './lone-bundle.ts';
import { subscriptionNamed } from './observe.ts';

/** A ConfigMap holds 1 MiB. */
const MAX_PACKED = 1023 * 1024;

export interface BundleFlags extends Pick<InstallFlags, 'manual' | 'targets'> {
  /** Upgrades even if the bundle's CSV says that it follows another version. */
  force?: boolean;
}

interface BundleRequest {
  namespace: string;
  bundle: LoneBundle;
}

/** What a namespace has of the bundle's package. */
interface Found {
  catalog: BundleCatalog;
  subscription: Subscription | undefined;
  installed: Release | undefined;
  /** The version that OLM goes on from. The Subscription remembers it when its CSV has been deleted. */
  reached: Release | undefined;
}

/** Running it again completes one that was interrupted. */
export async function installBundle(
  client: Client,
  { namespace, bundle }: BundleRequest,
  flags: BundleFlags,
  report: Reporter,
): Promise<Subscription> {
  if (namespace === GLOBAL_CATALOG_NAMESPACE)
    throw new Error(`A catalog in namespace ${namespace} would offer the bundle to every namespace. Use another.`);
  const found = await find(client, namespace, bundle);
  const { catalog, subscription, reached } = found;
  if (reached && reached.name !== bundle.name) {
    const remedy = subscription ? 'Use `olm upgrade`' : 'Uninstall it first';
    throw new Error(`Namespace ${namespace} has ${reached.name} installed. ${remedy}.`);
  }
  const packed = await contentFor(bundle, found);
  if (!subscription) {
    const [group] = await client.list(OperatorGroup, { namespace });
    const targets =
      flags.targets ?? (group || bundle.installModes?.includes('OwnNamespace') !== false ? undefined : 'all');
    const watched = group ? group.status?.namespaces : (targetsFor(targets, namespace) ?? [ALL_NAMESPACES]);
    if (watched?.length) refuseUnfit(bundle, modesFor(watched, namespace), group);
    await ensureGroup(client, { namespace, targets, labels: { [BUNDLE_OF]: bundle.packageName } }, report);
  }
  await saveBundleCatalog(client, catalog, packed);
  report(`Put ${bundle.name} in catalog ${keyOf(catalog.ref)}.`);
  return subscribe(client, catalog.of, { source: keyOf(catalog.ref), manual: flags.manual }, report);
}

export async function upgradeBundle(
  client: Client,
  { namespace, bundle }: BundleRequest,
  { force }: BundleFlags,
  report: Reporter,
): Promise<Subscription> {
  const found = await find(client, namespace, bundle);
  const { catalog, subscription, reached } = found;
  if (!subscription)
    throw new Error(`Namespace ${namespace} has no Subscription to ${bundle.packageName}. Use \`olm install\`.`);
  if (reached && reached.name !== bundle.name) {
    if (!isNewer(bundle.version, reached.version))
      throw new Error(`${bundle.name} is not newer than the installed ${reached.name}. Raise its spec.version.`);
    // The version in between may migrate data.
    if (bundle.replaces && !force && !edgeFrom(reached, entryOf(bundle)))
      throw new Error(
        `${bundle.name} replaces ${bundle.replaces}, and ${reached.name} is installed. Upgrade to that first, or pass --force.`,
      );
  }
  await saveBundleCatalog(client, catalog, await contentFor(bundle, found));
  report(`Put ${bundle.name} in catalog ${keyOf(catalog.ref)}.`);
  return subscription;
}

/** It throws if the package is here from another catalog. */
async function find(client: Client, namespace: string, { packageName, name }: LoneBundle): Promise<Found> {
  const catalog = await findBundleCatalog(client, { namespace, name: packageName });
  const all = await client.list(Subscription, { namespace });
  const subscription = all.find(({ spec }) => spec.name === packageName) ?? subscriptionNamed(all, packageName);
  if (subscription && (subscription.spec.name !== packageName || !isSubscribedTo(subscription, catalog.ref))) {
    const { metadata, spec } = subscription;
    throw new Error(
      `Subscription ${keyOf(metadata)} follows ${spec.name} in catalog ${spec.source}. Uninstall it first, or use another namespace.`,
    );
  }
  const installed = (await client.list(ClusterServiceVersion, { ...ORIGINALS, namespace }))
    .map(capabilitiesOf)
    .filter((one) => one.packageName === packageName || one.name === name)
    .reduce<Release | undefined>((best, one) => (best && !isNewer(one.version, best.version) ? best : one), undefined);
  const record = subscription && recordOf(subscription);
  const reached = record && (!installed || isNewer(record.version, installed.version)) ? record : installed;
  return { catalog, subscription, installed, reached };
}

async function contentFor(bundle: LoneBundle, { catalog, subscription, installed }: Found): Promise<string> {
  const { packageName, name, version, document } = bundle;
  const stored = installed && (await storedBundle(catalog, installed.name));
  // OLM knows a version by its name, and would report success with the old content running.
  if (installed?.name === name && (stored ? !jsonEqual(stored, document) : !subscription))
    throw new Error(`Another ${name} is installed. Give this one a new name and version, or uninstall that first.`);
  const older = installed?.name === name ? undefined : installed;
  // The range covers an earlier upgrade that is still under way, and may yet replace the installed version.
  const head = { name, replaces: older?.name, skipRange: `<${version}` };
  // With the older bundle, an upgrade can tell the fields that this one has dropped from those that a user has added.
  const both =
    older && stored && packCatalog([...packageObjects(packageName, [{ name: older.name }, head]), stored, document]);
  if (both && both.length <= MAX_PACKED) return both;
  const alone = packCatalog([...packageObjects(packageName, [head]), document]);
  if (alone.length <= MAX_PACKED) return alone;
  throw new Error(`${name} does not fit in a ConfigMap's 1 MiB, even compressed. Name its image in a CatalogSource.`);
}

function refuseUnfit({ name, installModes }: LoneBundle, needed: string[], group: OperatorGroup | undefined): void {
  const missing = needed.find((mode) => installModes && !installModes.includes(mode));
  if (!missing) return;
  const remedy = group ? `OperatorGroup ${group.metadata.name} needs it. Use another namespace` : 'Change --targets';
  const supported = listOf(installModes ?? []) || 'none';
  throw new Error(`${name} lacks the install mode ${missing}, and supports ${supported}. ${remedy}.`);
}
