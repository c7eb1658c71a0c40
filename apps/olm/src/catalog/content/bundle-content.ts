// The parts of a bundle that stay on disk until they are needed.
import { isRecord, parseWith, z } from '@ballast/framework';
import {
  type BundleObjects,
  parseBundleObjects,
  type Property,
  PROPERTY_VALUES,
  propertySchema,
} from '@ballast/olm-api';
import type { Compatibility, StoredObject } from './model.ts';

const bundleSchema = z.object({ name: z.string(), properties: z.array(propertySchema) });
const compatibilitySchema = z.object({
  installModes: z.array(z.object({ type: z.string(), supported: z.boolean().nullish() })).nullish(),
  minKubeVersion: z.string().nullish(),
});

/** All of a bundle's properties, its manifests among them. */
export function propertiesOf(bundle: StoredObject): Property[] {
  return bundleSchema.parse(bundle.read()).properties;
}

/** The manifests that the catalog holds for a bundle. */
export function inlineObjectsOf(bundle: StoredObject): BundleObjects {
  const { name, properties } = bundleSchema.parse(bundle.read());
  return parseBundleObjects(
    properties
      .filter(({ type }) => type === 'olm.bundle.object')
      .map(({ type, value }, index) => [
        `${name}, object ${index + 1}`,
        Buffer.from(parseWith(PROPERTY_VALUES['olm.bundle.object'], value, `property ${type}`).data, 'base64'),
      ]),
  );
}

/** Reads a CSV's spec, or an `olm.csv.metadata` property. A CSV that is older than install modes has no opinion. */
export function compatibilityOf(spec: unknown): Compatibility {
  const { installModes, minKubeVersion } = compatibilitySchema.safeParse(spec).data ?? {};
  const supported = installModes?.length ? installModes.filter((mode) => mode.supported) : undefined;
  return { installModes: supported?.map(({ type }) => type), minKubeVersion: minKubeVersion || undefined };
}

/** Manifests that cannot be read are for the InstallPlan to report. */
export function inlineCompatibilityOf(bundle: StoredObject): Compatibility {
  const document = bundle.read();
  try {
    const { spec } = inlineObjectsOf({ file: bundle.file, read: () => document }).csv;
    return isRecord(spec) ? compatibilityOf(spec) : {};
  } catch {
    return {};
  }
}
