// The requests and replies of the console's API. The page imports this file, so it must not import Node's modules.
import * as z from 'zod';

// A catalog is untrusted, so a field of the wrong type reads as absent.
const text = z.string().catch('');
const listOf = <CatalogPackage extends z.ZodType>(item: CatalogPackage): z.ZodCatch<z.ZodArray<CatalogPackage>> =>
  z.array(item).catch([]);
const texts = listOf(z.string());
const fields = z.record(z.string(), z.unknown());

export const isNamespaceName = (name: string): boolean => /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name);

/** Why these cannot all be namespaces, if so. */
export function faultOfNamespaces(names: readonly string[]): string | undefined {
  const illegal = names.find((name) => !isNamespaceName(name));
  if (illegal === undefined) return undefined;
  return `${illegal || '""'} cannot be the name of a namespace. Write up to 63 lower-case letters, digits and dashes.`;
}

/** Each reply names the console's cluster in this header. A page sends back the first that it saw. */
export const CLUSTER_HEADER = 'olm-cluster';

export const sessionSchema = z.object({
  context: z.string(),
  namespace: z.string(),
  /** Absent if the user may not list them. */
  namespaces: z.array(z.string()).optional(),
});

/** Any other type, such as HTML, could run a script. */
export const ICON_TYPES = /^image\/(png|jpeg|gif|svg\+xml|webp)$/;
export const iconSchema = z.object({ base64data: z.string(), mediatype: z.string() });

// The package server keeps every card in memory, so these are cut short. A catalog could otherwise exhaust it.
const label = text.transform((whole) => whole.slice(0, 256));
const labels = texts.transform((all) => all.slice(0, 50).map((one) => one.slice(0, 64)));

const cardSchema = z.object({
  name: z.string(),
  /** NAMESPACE/NAME. */
  catalog: z.string(),
  displayName: label,
  summary: text,
  provider: label,
  version: text,
  categories: labels,
  keywords: labels,
  hasIcon: z.boolean(),
  deprecation: text,
});
export const cardsSchema = z.object({ cards: z.array(cardSchema), problems: texts });

const descriptors = listOf(
  z.object({ path: text, displayName: text, description: text, 'x-descriptors': texts, value: z.unknown().optional() }),
);
export const apiSchema = z.object({
  name: text,
  group: text,
  version: text,
  kind: text,
  displayName: text,
  description: text,
  resources: listOf(z.object({ kind: text, version: text })),
  specDescriptors: descriptors,
  statusDescriptors: descriptors,
  actionDescriptors: descriptors,
});

const graphSchema = z.object({
  nodes: z.array(
    z.object({
      name: z.string(),
      version: z.string().optional(),
      head: z.boolean(),
      skipped: z.boolean(),
      deprecated: z.boolean(),
      skipRange: z.string().optional(),
      successor: z.string().optional(),
    }),
  ),
  edges: z.array(z.object({ from: z.string(), to: z.string(), type: z.string() })),
});
const channelSchema = z.object({
  name: z.string(),
  version: text,
  deprecation: text,
  fault: text,
  deprecatedVersions: listOf(z.object({ name: text, message: text })),
  installModes: texts,
  graph: graphSchema,
});
export const packageSchema = cardSchema.extend({
  description: text,
  suggestedNamespace: text,
  defaultChannel: text,
  maintainers: listOf(z.object({ name: text, email: text })),
  links: listOf(z.object({ name: text, url: text })),
  apis: listOf(apiSchema),
  channels: z.array(channelSchema),
});

const rightSchema = z.object({
  /** A namespace, or empty for the whole cluster. */
  where: z.string(),
  what: z.string(),
  kept: texts,
  added: texts,
  removed: texts,
});
const crdChangeSchema = z.object({
  name: z.string(),
  change: z.enum(['new', 'changed', 'unchanged', 'unknown']),
  notes: texts,
});
const objectRefSchema = z.object({ kind: z.string(), name: z.string() });
const bundleSchema = z.object({
  name: z.string(),
  packageName: z.string(),
  why: text,
  replaces: z.string().optional(),
  /** It is older than the one that it replaces. `why` says what that means. */
  goesBack: z.boolean().optional(),
  /** Why its rights, CRDs and objects are not known. */
  unreadable: z.string().optional(),
  rights: z.array(rightSchema),
  crds: z.array(crdChangeSchema),
  /** Its other objects, but for roles and bindings. */
  objects: z.array(objectRefSchema.extend({ isNew: z.boolean() })),
});
export const previewSchema = z.object({
  /** Why it cannot be done. */
  problem: z.string().optional(),
  /** What the preview could not take into account. */
  caveats: texts,
  /** What the plan installs, dependencies first. */
  bundles: z.array(bundleSchema),
  /** The upgrades that follow, in order, with the catalog as it is now. */
  later: z.array(bundleSchema),
  /** A write sends it back, and is refused if the preview would now show something else. */
  fingerprint: text,
});

export const groupSchema = z.object({
  /** Absent if the namespace has no OperatorGroup. Empty for all namespaces. */
  targets: z.array(z.string()).optional(),
  isNewNamespace: z.boolean(),
  /** Why the user cannot install there. */
  refusal: z.string().optional(),
});

/** What an access review asks. */
const needSchema = z.object({
  verb: z.string(),
  group: z.string().default(''),
  resource: z.string(),
  namespace: z.string().optional(),
  name: z.string().optional(),
});
export const needsSchema = z.array(needSchema).max(100);
export const accessSchema = z.object({ refusal: z.string().optional() });

const operatorSchema = z.object({
  namespace: z.string(),
  /** Its Subscription's, or with none its CSV's. */
  name: z.string(),
  uid: z.string(),
  isSubscribed: z.boolean(),
  isManual: z.boolean(),
  isDeleting: z.boolean(),
  versionRange: z.string().optional(),
  displayName: text,
  package: text,
  channel: text,
  version: text,
  state: z.enum(['Ready', 'Progressing', 'NeedsApproval', 'Stuck', 'Paused']),
  summary: text,
  notes: texts,
  /** Where it is installed, if that is another namespace. */
  installedIn: z.string().optional(),
  /** Its channel's head, if that is newer. */
  availableVersion: z.string().optional(),
  plan: z.object({ name: z.string(), uid: z.string(), isRollback: z.boolean(), findings: text }).optional(),
});
export const operatorsSchema = z.array(operatorSchema);
export const operatorDetailsSchema = operatorSchema.extend({
  description: text,
  icon: iconSchema.optional(),
  apis: listOf(apiSchema.extend({ namespaced: z.boolean() })),
  /** Empty for all namespaces. */
  targets: texts,
});

export const rollbackChoicesSchema = z.object({
  /** Older versions, highest first. `note` says how one fared here. */
  versions: z.array(z.object({ version: z.string(), note: text })),
  /** The last that ran well. */
  suggested: z.string().optional(),
});

const uninstallEntrySchema = objectRefSchema.extend({
  reason: z.string().optional(),
  /** It is listed as going, but OLM may yet keep it. */
  isUndecided: z.boolean().optional(),
});
const uninstallPreviewSchema = z.object({
  goes: z.array(uninstallEntrySchema),
  stays: z.array(uninstallEntrySchema),
  /** Why it is refused, unless it is forced. */
  obstacles: texts,
  /** What the user should know before it goes ahead. */
  warnings: texts,
  /** It changes when any of the above does, or when an object that goes is made anew. */
  fingerprint: text,
});
export const uninstallationSchema = uninstallPreviewSchema.extend({
  /** What goes with those in `goes`. */
  parts: z.array(objectRefSchema),
  /** The kinds that could not be listed. */
  unknown: texts,
});

export const objectSchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({
    name: text,
    namespace: z.string().optional(),
    uid: z.string().optional(),
    creationTimestamp: z.string().optional(),
  }),
});
export const objectsSchema = z.array(objectSchema);

/** As much of an OpenAPI schema as a form needs. */
export interface FieldSchema {
  type?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  required?: string[];
  properties?: Record<string, FieldSchema>;
  items?: FieldSchema;
  additionalProperties?: FieldSchema;
  format?: string;
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: string;
  'x-kubernetes-int-or-string'?: boolean;
}
export const fieldSchema: z.ZodType<FieldSchema> = z.lazy(() =>
  z
    .object({
      type: z.string(),
      description: z.string(),
      enum: z.array(z.unknown()),
      default: z.unknown(),
      required: z.array(z.string()),
      properties: z.record(z.string(), fieldSchema),
      items: fieldSchema,
      additionalProperties: fieldSchema,
      format: z.string(),
      'x-kubernetes-list-type': z.string(),
      'x-kubernetes-list-map-keys': z.array(z.string()),
      'x-kubernetes-map-type': z.string(),
      'x-kubernetes-int-or-string': z.boolean(),
    })
    .partial()
    .catch({}),
);
export const formSchema = z.object({ namespaced: z.boolean(), schema: fieldSchema, example: fields });

export const childrenSchema = z.object({
  children: z.array(z.object({ kind: z.string(), name: z.string(), state: text, podProblem: text })),
  /** The kinds that could not be listed. */
  unknown: texts,
});
export const deletionSchema = z.object({
  goes: z.array(objectRefSchema),
  /** Their chain of owners could not be followed to its end. */
  mayGo: z.array(objectRefSchema),
  stays: z.array(objectRefSchema),
  /** The kinds that could not be listed. */
  unknown: texts,
  finalizers: texts,
  /** The delete sends it back, and is refused if something else would now go. */
  fingerprint: text,
});
export const namesSchema = z.array(z.string());

export const failureSchema = z.object({
  message: z.string(),
  causes: listOf(z.object({ field: text, message: text })),
});

export const installSchema = z.object({
  package: z.string(),
  catalog: z.string(),
  channel: z.string(),
  manual: z.boolean(),
  startingCsv: z.string().optional(),
  versionRange: z.string().optional(),
  fingerprint: z.string(),
  /** Only if the namespace has no OperatorGroup. Empty for all namespaces. */
  targets: z.array(z.string()).optional(),
});
export const consentSchema = z.object({ uid: z.string(), fingerprint: z.string() });
export const rollbackSchema = consentSchema.extend({ version: z.string() });
export const editSchema = z.object({ original: fields, edited: fields });

export type Session = z.output<typeof sessionSchema>;
export type Cards = z.output<typeof cardsSchema>;
export type Card = z.output<typeof cardSchema>;
export type PackageDetails = z.output<typeof packageSchema>;
export type ChannelDetails = z.output<typeof channelSchema>;
export type Api = z.output<typeof apiSchema>;
export type Descriptor = Api['specDescriptors'][number];
export type Preview = z.output<typeof previewSchema>;
export type BundlePreview = z.output<typeof bundleSchema>;
export type NamespaceFacts = z.output<typeof groupSchema>;
export type Need = z.input<typeof needSchema>;
export type PermissionRow = z.output<typeof rightSchema>;
export type CrdChange = z.output<typeof crdChangeSchema>;
export type OperatorRow = z.output<typeof operatorSchema>;
export type OperatorDetails = z.output<typeof operatorDetailsSchema>;
export type UninstallEntry = z.output<typeof uninstallEntrySchema>;
export type UninstallPreview = z.output<typeof uninstallPreviewSchema>;
export type Uninstallation = z.output<typeof uninstallationSchema>;
export type Operand = z.output<typeof objectSchema>;
export type Form = z.output<typeof formSchema>;
export type Cause = z.output<typeof failureSchema>['causes'][number];
