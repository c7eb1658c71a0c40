import { conditionsSchema, defineResource, intOrString, type ObjectOf, opaque, stringMap, z } from '@ballast/framework';
import type { Affinity, Toleration } from '@ballast/framework/kinds';
import { icon, OLM, text, texts } from './fields.ts';

const grpcPodConfig = z.object({
  nodeSelector: stringMap(),
  // A misspelt field has the catalog's Deployment refused. Pruned, it would let the pod run on any machine.
  tolerations: z.array(opaque<Toleration>()),
  affinity: opaque<Affinity>(),
  priorityClassName: z.string(),
  securityContextConfig: z
    .enum(['legacy', 'restricted'])
    .describe('The pod meets the restricted Pod Security level, unless this is legacy.'),
  memoryTarget: intOrString(),
  extractContent: z
    .object({ catalogDir: z.string(), cacheDir: text })
    .describe(
      'For an image that holds only data. OLM copies its own server into the pod, from the image that its OLM_IMAGE names.',
    ),
});

/** Where a catalog of operators is found. */
export const CatalogSource = defineResource({
  ...OLM,
  kind: 'CatalogSource',
  description: 'Where a catalog of operators is found.',
  shortNames: ['catsrc'],
  columns: [
    { name: 'Display', jsonPath: '.spec.displayName' },
    { name: 'Type', jsonPath: '.spec.sourceType' },
    { name: 'Publisher', jsonPath: '.spec.publisher' },
    { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
  ],
  spec: z.object({
    sourceType: z.string().describe('grpc for an image or an address; configmap or internal for a ConfigMap.'),
    image: text.describe('A catalog image.'),
    address: text.describe("A registry server's HOST:PORT."),
    configMap: text.describe('The name of a ConfigMap in this namespace.'),
    priority: z.int().optional().describe('For dependencies, a catalog with a higher one is preferred.'),
    secrets: texts.describe(
      'Pull secrets in this namespace, for the catalog and its bundles. No login or download is shared with another CatalogSource.',
    ),
    updateStrategy: z
      .object({
        registryPoll: z
          .object({
            interval: text.describe(
              'How often to look for a new image, such as 10m. It is 1s at least, and 15m if it cannot be read.',
            ),
          })
          .optional(),
      })
      .optional(),
    grpcPodConfig: grpcPodConfig
      .partial()
      .optional()
      .describe('For the pod that serves an image which OLM cannot read itself.'),
    displayName: text,
    description: text,
    publisher: text,
    icon: icon.optional(),
  }),
  status: z.object({
    reason: text,
    message: text,
    conditions: conditionsSchema.optional(),
    connectionState: z
      .object({
        lastObservedState: z.string().describe('READY, CONNECTING while a catalog pod starts, or TRANSIENT_FAILURE.'),
        address: text.describe('Where its gRPC API answers. Empty while nothing does.'),
        lastConnect: text.describe('When the state or the content last changed.'),
      })
      .optional(),
    contentDigest: text.describe('The content that OLM last read. No replica acts on older content.'),
    latestImageRegistryPoll: text.describe('Moves only when a poll changes something.'),
    registryService: z
      .object({ protocol: text, serviceName: text, serviceNamespace: text, port: text, createdAt: text })
      .optional()
      .describe(
        'The Service of its gRPC API. Dots in the name become dashes, and a name that is taken or invalid becomes catalog-NAME-HASH. It has none when OLM runs outside a pod.',
      ),
    configMapReference: z
      .object({ name: z.string(), namespace: z.string(), uid: text, resourceVersion: text, lastUpdateTime: text })
      .optional(),
  }),
});
export type CatalogSource = ObjectOf<typeof CatalogSource>;
