import { conditionsSchema, defineResource, type ObjectOf, z } from '@ballast/framework';

const platform = z.object({
  platform: z
    .string()
    .describe(
      'linux, darwin or windows, a slash, and amd64, arm64, ppc64le or s390x. From a multi-platform image, macOS and Windows take linux/amd64, or else Linux on their own architecture, or else any Linux.',
    ),
  image: z
    .string()
    .describe(
      'The image that holds the files. A tag is resolved again only when this or the version changes, or when both the archive and its digest are lost.',
    ),
  files: z.array(
    z.object({
      from: z.string().describe('The absolute path of one file in the image. Links are followed.'),
      to: z.string().describe('Its new name, or "." to keep its name.').default('.'),
    }),
  ),
  bin: z.string().describe("The installed file that kubectl runs. Default: the Plugin's name.").optional(),
  imagePullSecret: z
    .string()
    .describe("A name in the server's namespace, or NAMESPACE/NAME in one that the CliManager lists.")
    .optional(),
  caBundle: z.string().describe('Further certificates to trust for the pull: PEM, in base64.').optional(),
  proxyURL: z.string().optional().describe("A proxy for the pull, in place of the cluster's."),
});

export const pluginSpecSchema = z.object({
  shortDescription: z.string().describe('One line, which `krew search` shows.'),
  version: z.string().describe('v and a semantic version. krew upgrades only when it rises.'),
  platforms: z.array(platform),
  description: z.string().optional(),
  caveats: z.string().optional().describe('What krew prints after installing it.'),
  homepage: z.string().optional(),
});

const archive = z.object({
  platform: z.string(),
  imageDigest: z
    .string()
    .regex(/^sha256:[\da-f]{64}$/)
    .describe('What the image resolved to. Every replica builds from it.'),
  sha256: z.string().regex(/^[\da-f]{64}$/),
  size: z.int(),
  warning: z.string().optional(),
});

export const publicationSchema = z.object({
  spec: pluginSpecSchema,
  archives: z.array(archive).describe('One for each platform.'),
  warning: z.string().optional(),
});

/** A kubectl plugin whose files are in container images. */
export const Plugin = defineResource({
  group: 'config.openshift.io',
  version: 'v1alpha1',
  kind: 'Plugin',
  scope: 'Cluster',
  description: 'A kubectl plugin, served to krew from container images.',
  columns: [
    { name: 'Version', jsonPath: '.spec.version' },
    { name: 'Served', jsonPath: '.status.published.spec.version' },
    { name: 'Installed', jsonPath: '.status.conditions[?(@.type=="PluginInstalled")].status' },
    { name: 'Reason', jsonPath: '.status.conditions[?(@.type=="PluginInstalled")].reason' },
  ],
  spec: pluginSpecSchema.optional(),
  status: z.object({
    conditions: conditionsSchema.optional(),
    observedGeneration: z.int().optional(),
    published: publicationSchema.describe('The last good version, which every replica serves.').optional(),
  }),
});
export type Plugin = ObjectOf<typeof Plugin>;
export type Publication = z.output<typeof publicationSchema>;
export type PublishedArchive = z.output<typeof archive>;
export type PluginSpec = z.output<typeof pluginSpecSchema>;
export type PluginPlatform = z.output<typeof platform>;
