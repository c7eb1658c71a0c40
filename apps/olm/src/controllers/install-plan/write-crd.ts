import {
  type AnyKind,
  type CacheReader,
  type Client,
  defineKind,
  fieldsOf,
  isRecord,
  type Manifest,
  refOf,
} from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { INSTALLED_ALONGSIDE, installedAlongside, installers, WRITTEN_BY } from '../../model/crd-marks.ts';
import { removing } from '../../model/fields.ts';
import { operatorLabels } from '../../model/ownership.ts';
import { capabilitiesOf } from '../../model/properties.ts';

const ANY_CRD: AnyKind = defineKind(CustomResourceDefinition);

export interface CrdWrite {
  /** Without a `spec`, the live one only gets the CSV's marks. */
  object: Manifest;
  /** The CRD as it was checked. The write fails if it has changed since. */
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
    // Versions can be compared only within a package, and a CSV that was made by hand has none.
    ...(isRecord(crd.spec) && packageName && { [WRITTEN_BY]: `${packageName} ${version}` }),
  };
  const labels = { ...crd.metadata.labels, ...operatorLabels(csv) };
  const { name } = crd.metadata;
  if (!live) return client.create(ANY_CRD, { ...crd, metadata: { name, labels, annotations: marks } }, { dryRun });

  const gone = installers(live).filter(([, ref]) => !cache.get(ClusterServiceVersion, refOf(ref)));
  const annotations = { ...removing(gone.map(([key]) => key)), ...marks };
  // Keep the live conversion settings, which lead to running pods. The bundle's placeholders would break every read.
  const isWired = Boolean(live.spec.conversion?.webhook?.clientConfig?.caBundle);
  const spec = { ...fieldsOf(crd.spec), ...(isWired && { conversion: undefined }) };
  const metadata = { labels, annotations, resourceVersion: live.metadata.resourceVersion };
  return client.patch(CustomResourceDefinition, { name }, { ...crd, metadata, spec }, { dryRun });
}
