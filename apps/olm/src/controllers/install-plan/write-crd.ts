// Writes a CRD, and reads the marks that say which bundles brought it.
import {
  type AnyKind,
  type CacheReader,
  type Client,
  defineKind,
  isRecord,
  type Manifest,
  refOf,
} from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { isNewer } from '../../model/version-order.ts';
import { replacesChainOf } from '../../model/chain.ts';
import { capabilitiesOf } from '../../model/properties.ts';
import { componentLabelsOf } from '../../model/names.ts';
import { installedAlongside, INSTALLED_ALONGSIDE } from '../operator-group/api-roles.ts';

/** `PACKAGE VERSION` of the bundle whose spec a CRD has. It outlasts the CSV, which a restore may bring later. */
const WRITTEN_BY = 'ballast.dev/bundle-version';
const ANY_CRD: AnyKind = defineKind(CustomResourceDefinition);

export interface CrdWrite {
  /** Without a `spec`, the live one only gets the CSV's marks. */
  object: Manifest;
  /** The write holds only for this version of it, since that is what was checked. */
  live: CustomResourceDefinition | undefined;
}

/** Creates a CRD, or merges it into the live one. */
export function writeCrd(
  { object: crd, live }: CrdWrite,
  csv: ClusterServiceVersion,
  { cache, client, dryRun }: { cache: CacheReader; client: Client; dryRun?: boolean },
): Promise<unknown> {
  const { packageName, version } = capabilitiesOf(csv);
  const own = Object.entries(crd.metadata.annotations ?? {}).filter(([name]) => !name.startsWith(INSTALLED_ALONGSIDE));
  const marks = {
    ...Object.fromEntries([...own, installedAlongside(csv)]),
    ...(isRecord(crd.spec) && { [WRITTEN_BY]: `${packageName} ${version}` }),
  };
  const labels = {
    ...crd.metadata.labels,
    ...Object.fromEntries(componentLabelsOf(csv).map((label) => [label, ''])),
    'olm.managed': 'true',
  };
  const { name } = crd.metadata;
  if (!live) return client.create(ANY_CRD, { ...crd, metadata: { name, labels, annotations: marks } }, { dryRun });

  const gone = installers(live).filter(([, ref]) => !cache.get(ClusterServiceVersion, refOf(ref)));
  const annotations = { ...Object.fromEntries(gone.map(([key]) => [key, null])), ...marks };
  // The bundle's conversion settings are placeholders, and the live ones lead to running pods.
  const isWired = Boolean(live.spec.conversion?.webhook?.clientConfig?.caBundle);
  const spec = { ...(isRecord(crd.spec) && crd.spec), ...(isWired && { conversion: undefined }) };
  const metadata = { labels, annotations, resourceVersion: live.metadata.resourceVersion };
  return client.patch(CustomResourceDefinition, { name }, { ...crd, metadata, spec }, { dryRun });
}

export function installers(crd: CustomResourceDefinition): [annotation: string, csv: string][] {
  return Object.entries(crd.metadata.annotations ?? {}).filter(([name]) => name.startsWith(INSTALLED_ALONGSIDE));
}

/** Whether a later version of the CSV's package has brought the CRD, and the CSV can run on that. */
export function isAheadOf(csv: ClusterServiceVersion, live: CustomResourceDefinition, cache: CacheReader): boolean {
  const { namespace } = csv.metadata;
  const own = capabilitiesOf(csv);
  const [packageName, version = ''] = live.metadata.annotations?.[WRITTEN_BY]?.split(' ') ?? [];
  const others = installers(live).flatMap(([, ref]) => cache.get(ClusterServiceVersion, refOf(ref)) ?? []);
  // A channel may lead to a lower number.
  const replaced = [...replacesChainOf(csv, cache)]
    .flatMap((name) => cache.get(ClusterServiceVersion, { namespace, name }) ?? [])
    .map((one) => capabilitiesOf(one).version);
  const isLater = [{ packageName, version }, ...others.map(capabilitiesOf)].some(
    (one) =>
      one.packageName === own.packageName && isNewer(one.version, own.version) && !replaced.includes(one.version),
  );
  const needed = csv.spec.customresourcedefinitions?.owned?.filter(({ name }) => name === live.metadata.name) ?? [];
  return (
    isLater && needed.every((api) => live.spec.versions.some(({ name, served }) => served && name === api.version))
  );
}
