// The file-based catalog format: a folder, or an image, of YAML or JSON objects that each name their schema.
import { z } from '@ballast/framework';

/** The label of a catalog image that names its folder. */
export const CATALOG_FOLDER_LABEL = 'operators.operatorframework.io.index.configs.v1';
/** The folder that a catalog image has by convention. */
export const CATALOG_FOLDER = '/configs';
/** The namespace whose catalogs every namespace sees. */
export const GLOBAL_CATALOG_NAMESPACE = 'olm';

/** A fact about a bundle, such as an API that it provides. */
export const propertySchema = z.object({ type: z.string(), value: z.unknown() });
/** One entry of the `properties` of a bundle. */
export type Property = z.output<typeof propertySchema>;

const entrySchema = z.object({
  name: z.string(),
  replaces: z.string().nullish(),
  skips: z.array(z.string()).nullish(),
  skipRange: z.string().nullish(),
});

/** A bundle's place in a channel, with the versions that upgrade to it. */
export type ChannelEntry = z.output<typeof entrySchema>;

const deprecationSchema = z.object({
  reference: z.object({ schema: z.enum(['olm.package', 'olm.channel', 'olm.bundle']), name: z.string().nullish() }),
  message: z.string(),
});

/** The objects of a catalog that say what can be installed. Objects of other schemas are to be skipped. */
export const catalogObjectSchema = z.discriminatedUnion('schema', [
  z.object({
    schema: z.literal('olm.package'),
    name: z.string(),
    defaultChannel: z.string().nullish(),
    // Unchecked, since a faulty icon is no reason to leave a package out.
    icon: z.unknown().optional(),
  }),
  z.object({ schema: z.literal('olm.deprecations'), package: z.string(), entries: z.array(deprecationSchema) }),
  z.object({ schema: z.literal('olm.channel'), package: z.string(), name: z.string(), entries: z.array(entrySchema) }),
  z.object({
    schema: z.literal('olm.bundle'),
    package: z.string(),
    name: z.string(),
    image: z.string().nullish(),
    properties: z.array(propertySchema),
    relatedImages: z.array(z.object({ name: z.string().nullish(), image: z.string() })).nullish(),
  }),
]);
/** One object of a file-based catalog, told apart by its `schema`. */
export type CatalogObject = z.output<typeof catalogObjectSchema>;

const api = z.object({ group: z.string(), version: z.string(), kind: z.string() });

/** The values of the properties that have a fixed meaning. */
export const PROPERTY_VALUES = {
  'olm.package': z.object({ packageName: z.string(), version: z.string(), release: z.string().nullish() }),
  'olm.package.required': z.object({ packageName: z.string(), versionRange: z.string() }),
  'olm.gvk': api,
  'olm.gvk.required': api,
  'olm.label': z.object({ label: z.string() }),
  'olm.label.required': z.object({ label: z.string() }),
  'olm.bundle.object': z.object({ data: z.string() }),
};
