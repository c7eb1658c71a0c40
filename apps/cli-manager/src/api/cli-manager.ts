import {
  conditionsSchema,
  defineResource,
  generationsSchema,
  type ObjectOf,
  opaque,
  stringMap,
  z,
} from '@ballast/framework';
import { externalUrlSchema, registriesSchema } from './settings.ts';

const host = z
  .string()
  .max(253)
  .regex(/^[a-z\d]([a-z\d.-]*[a-z\d])?$/);
const logLevel = z.enum(['', 'Normal', 'Debug', 'Trace', 'TraceAll']).default('Normal');

/** The singleton `cluster`, which has the operator run the plugin server. */
export const CliManager = defineResource({
  group: 'operator.openshift.io',
  version: 'v1',
  kind: 'CliManager',
  description: 'Runs the server that offers Plugins to krew. Only the one named "cluster" is acted on.',
  columns: [
    { name: 'Available', jsonPath: '.status.conditions[?(@.type=="Available")].status' },
    { name: 'Index', jsonPath: '.status.indexURL' },
  ],
  spec: z.object({
    managementState: z
      .string()
      .regex(/^(Managed|Unmanaged|Force|Removed)$/)
      .optional()
      .describe(
        'Managed, the default, and Force run the server. Unmanaged leaves it alone. Removed deletes it, and keeps the Plugins.',
      ),
    logLevel: logLevel.describe("The server's. A change rolls its pods."),
    operatorLogLevel: logLevel.describe("The operator's, with no restart. Normal is the level of its --log-level."),
    observedConfig: opaque()
      .nullish()
      .describe(
        'proxy (httpProxy, httpsProxy, noProxy) and, for the metrics, servingInfo (minTLSVersion, cipherSuites). On OpenShift the operator fills it in. Elsewhere you may.',
      ),
    unsupportedConfigOverrides: opaque()
      .nullish()
      .describe(
        'Merged last, over proxy, servingInfo, externalURL, registries, replicas and resources. It makes Upgradeable false, unless the state is Force.',
      ),
    externalURL: externalUrlSchema
      .describe(
        'Where users reach the server. Default: the host of the Ingress, gateway or Route, or else the Service.',
      )
      .optional(),
    ingress: z
      .object({
        host,
        className: z.string().optional(),
        tlsSecretName: z.string().describe("Default: a certificate from the operator's own CA.").optional(),
        annotations: stringMap().optional(),
      })
      .describe('Exposes the index by an Ingress.')
      .optional(),
    gateway: z
      .object({ host, name: z.string(), namespace: z.string().optional(), sectionName: z.string().optional() })
      .describe('Exposes the index by an HTTPRoute on this Gateway, which ends TLS.')
      .optional(),
    registries: registriesSchema.optional(),
  }),
  status: z.object({
    conditions: conditionsSchema.optional(),
    generations: generationsSchema.optional(),
    observedGeneration: z.int().optional(),
    readyReplicas: z.int().optional(),
    version: z.string().optional(),
    indexURL: z.string().describe('What to give to `kubectl krew index add`.').optional(),
  }),
});
export type CliManager = ObjectOf<typeof CliManager>;
