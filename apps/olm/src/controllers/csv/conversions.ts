// The conversion webhooks of a CSV's CRDs.
import { jsonEqual, OwnershipError } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { riskOf } from '../../bundle/crd-schemas.ts';
import { type CaBundles, conversionOf, conversionsOf } from '../../bundle/registration-objects.ts';
import { conflictMessage, isHandedOver } from '../../model/adoption.ts';
import { csvsIn } from '../../model/chain.ts';
import { isOlmManaged } from '../../model/ownership.ts';
import { ownsCrd } from '../../model/provided-apis.ts';
import { wholeCrd } from '../../model/trims.ts';
import type { Context, Installation } from './installation.ts';

export async function reconcileConversions(
  { csv, writer, context: { cache } }: Installation,
  bundles: CaBundles,
): Promise<void> {
  for (const [name, definition] of conversionsOf(csv)) {
    const conversion = conversionOf(csv, definition, bundles);
    const crd = cache.get(CustomResourceDefinition, { name });
    if (jsonEqual(crd?.spec.conversion, conversion)) continue;
    const { caBundle, service } = crd?.spec.conversion?.webhook?.clientConfig ?? {};
    const isAnothers = caBundle && service?.namespace !== csv.metadata.namespace;
    // Someone else's working webhook converts this CRD. Replacing it could corrupt their objects.
    if (crd && isAnothers && !isOlmManaged(crd) && !isHandedOver(crd, csv))
      throw new OwnershipError('ResourceExists', conflictMessage(crd, 'foreign', csv));
    await writer.patch(CustomResourceDefinition, { name }, { spec: { conversion } });
  }
}

/** Takes the conversion webhook of a CSV that is being deleted out of its CRDs, or every read of them would fail. */
export async function endConversions(csv: ClusterServiceVersion, { cache, client }: Context): Promise<void> {
  const others = csvsIn(cache, csv.metadata.namespace).filter(({ metadata }) => metadata.uid !== csv.metadata.uid);
  for (const [name] of conversionsOf(csv)) {
    const crd = await wholeCrd(name, { cache, client });
    if (crd?.spec.conversion?.webhook?.clientConfig?.service?.namespace !== csv.metadata.namespace) continue;
    const spec = specWithoutWebhook(crd, others);
    const { resourceVersion } = crd.metadata;
    if (spec) await client.patch(CustomResourceDefinition, { name }, { metadata: { resourceVersion }, spec });
  }
}

/**
 * The patch for a CRD whose conversion webhook is going, given the CSVs that stay. Without a webhook, a write in a
 * version with another schema would drop fields, so such versions are no longer served.
 */
export function specWithoutWebhook(
  crd: CustomResourceDefinition,
  others: readonly ClusterServiceVersion[],
): object | undefined {
  const { name } = crd.metadata;
  if (others.some((other) => conversionsOf(other).some(([converted]) => converted === name))) return undefined;
  // A successor that owns the CRD without a webhook was checked for this when it was installed.
  const isAbandoned = isOlmManaged(crd) && !others.some((other) => ownsCrd(other, name));
  const storage = crd.spec.versions.find((version) => isAbandoned && version.storage && version.served);
  const versions = crd.spec.versions.map((version) => {
    const [stored, own] = [storage?.schema?.openAPIV3Schema, version.schema?.openAPIV3Schema];
    const differs = storage && (riskOf(stored, own).mayPrune || riskOf(own, stored).mayPrune);
    return differs ? { ...version, served: false } : version;
  });
  // If objects are still stored in such a version, the dead webhook stays: a failed read is better than a pruned one.
  const isMixed =
    isAbandoned && versions.some((version) => !version.served && crd.status?.storedVersions?.includes(version.name));
  if (!isMixed) return { versions, conversion: { strategy: 'None', webhook: null } };
  return jsonEqual(versions, crd.spec.versions) ? undefined : { versions };
}
