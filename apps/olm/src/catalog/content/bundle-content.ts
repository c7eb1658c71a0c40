// The parts of a bundle that stay on disk until they are needed.
import { fieldsOf, isRecord, parseWith, z } from '@ballast/framework';
import {
  type BundleObjects,
  ClusterServiceVersion,
  parseBundleObjects,
  PROPERTY_VALUES,
  propertySchema,
} from '@ballast/olm-api';
import type { Bundle, Compatibility, Package, StoredObject } from './model.ts';

const bundleSchema = z.object({ name: z.string(), properties: z.array(propertySchema) });
const compatibilitySchema = z.object({
  installModes: z.array(z.object({ type: z.string(), supported: z.boolean().nullish() })).nullish(),
  minKubeVersion: z.string().nullish(),
});

const DISPLAY_FIELDS = 'displayName description installModes keywords links maintainers maturity minKubeVersion';

/** The fields of a CSV's spec that both `olm.csv.metadata` and a PackageManifest repeat as they are. */
export function displayFieldsOf(spec: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(DISPLAY_FIELDS.split(' ').map((field) => [field, spec[field]]));
}

/** The value of its `olm.csv.metadata` property, which describes a CSV that is only in the image. */
export function csvMetadataOf(bundle: StoredObject): unknown {
  return bundleSchema.parse(bundle.read()).properties.find(({ type }) => type === 'olm.csv.metadata')?.value;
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

/** Reads a CSV's spec, or an `olm.csv.metadata` property. A CSV that lists no install modes is not restricted. */
export function compatibilityOf(spec: unknown): Compatibility {
  const { installModes, minKubeVersion } = compatibilitySchema.safeParse(spec).data ?? {};
  const supported = installModes?.length ? installModes.filter((mode) => mode.supported) : undefined;
  return { installModes: supported?.map(({ type }) => type), minKubeVersion: minKubeVersion || undefined };
}

/** Unreadable manifests give no restriction here. The InstallPlan reports them. */
export function inlineCompatibilityOf(bundle: StoredObject): Compatibility {
  const document = bundle.read();
  try {
    return compatibilityOf(inlineObjectsOf({ file: bundle.file, read: () => document }).csv.spec);
  } catch {
    return {};
  }
}

/** What user interfaces show of a bundle whose manifests are only in its image. It has no Deployments. */
export function stubCsv(owner: Package, bundle: Bundle): object | undefined {
  const metadata = csvMetadataOf(bundle);
  if (!isRecord(metadata)) return undefined;
  const { annotations, labels, crdDescriptions, apiServiceDefinitions, ...described } = metadata;
  const [definition, stored] = [owner.definition?.read(), bundle.read()];
  const { icon, description } = fieldsOf(definition);
  return {
    apiVersion: ClusterServiceVersion.apiVersion,
    kind: ClusterServiceVersion.kind,
    metadata: { name: bundle.name, annotations, labels },
    spec: {
      description,
      ...described,
      version: bundle.version,
      icon: icon ? [icon] : undefined,
      relatedImages: isRecord(stored) ? stored.relatedImages : undefined,
      customresourcedefinitions: crdDescriptions,
      apiservicedefinitions: apiServiceDefinitions,
      install: { strategy: 'deployment' },
    },
  };
}
