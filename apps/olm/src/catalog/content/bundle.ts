import { parseWith } from '@ballast/framework';
import { type CatalogObject, PROPERTY_VALUES } from '@ballast/olm-api';
import type { CapabilityReader } from '../../model/capabilities.ts';
import { isVersion } from '../../model/version-range.ts';
import { compatibilityOf, inlineCompatibilityOf } from './bundle-content.ts';
import type { Bundle, Compatibility, StoredObject } from './model.ts';

type BundleObject = Extract<CatalogObject, { schema: 'olm.bundle' }>;

/** What stays in memory of an `olm.bundle`. It throws if the bundle could not be installed. */
export function bundleOf(object: BundleObject, stored: StoredObject, reader: CapabilityReader): Bundle {
  const valuesOf = (wanted: string): unknown[] =>
    object.properties.filter(({ type }) => type === wanted).map(({ value }) => value);
  const [identities, descriptions] = [valuesOf('olm.package'), valuesOf('olm.csv.metadata')];
  if (identities.length !== 1)
    throw new Error(`it needs exactly one olm.package property, and has ${identities.length}`);
  if (descriptions.length > 1) throw new Error('it may have only one olm.csv.metadata property');
  const { packageName, version, release } = parseWith(PROPERTY_VALUES['olm.package'], identities[0], 'olm.package');
  if (packageName !== object.package) {
    throw new Error(`its olm.package property names package ${packageName}. Change that to ${object.package}`);
  }
  if (!isVersion(version)) throw new Error(`its version "${version}" is not a semantic version such as 1.2.0`);
  const inline = valuesOf('olm.bundle.object').length > 0;
  if (!inline && !object.image) throw new Error('it needs an image, or olm.bundle.object properties');
  return {
    ...reader.read(object.name, object.properties),
    ...stored,
    release: release || undefined,
    image: object.image || undefined,
    inline,
    isLegacyDeprecated: valuesOf('olm.deprecated').length > 0,
    compatibility: lazyCompatibility(
      stored,
      inline && descriptions.length === 0 ? undefined : compatibilityOf(descriptions[0]),
    ),
  };
}

/** Decoding every CSV would cost more than the rest of loading, so only those that the resolver tries are decoded. */
function lazyCompatibility(stored: StoredObject, known: Compatibility | undefined): () => Compatibility {
  return () => (known ??= inlineCompatibilityOf(stored));
}
