import { defineResource, type ObjectOf, stringMap, z } from '@ballast/framework';
import * as k8s from '@ballast/framework/schemas';
import { AS_STORED, objectReference, OLM, olmConditions, text } from './fields.ts';

const config = z.object({
  env: z.array(k8s.envVar(AS_STORED)),
  envFrom: z.array(k8s.envFromSource(AS_STORED)),
  volumes: z.array(k8s.volume(AS_STORED)),
  volumeMounts: z.array(k8s.volumeMount(AS_STORED)),
  tolerations: z.array(k8s.toleration(AS_STORED)),
  resources: k8s.resourceRequirements(AS_STORED),
  // With a misspelt part pruned, what is left could be `{}`, which takes the operator's own affinity away.
  affinity: k8s.affinity(AS_STORED).meta({ 'x-kubernetes-preserve-unknown-fields': true }),
  selector: k8s.labelSelector(AS_STORED),
  nodeSelector: stringMap(),
  annotations: stringMap(),
});

/** Keeps one package of a catalog installed and up to date. */
export const Subscription = defineResource({
  ...OLM,
  kind: 'Subscription',
  description: 'Keeps one package of a catalog installed and up to date.',
  shortNames: ['sub', 'subs'],
  columns: [
    { name: 'Package', jsonPath: '.spec.name' },
    { name: 'Source', jsonPath: '.spec.source' },
    { name: 'Channel', jsonPath: '.spec.channel' },
    { name: 'Version', jsonPath: '.status.installedVersion' },
    { name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: 'Reason', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
    { name: 'Available', jsonPath: '.status.availableVersion' },
  ],
  spec: z.object({
    name: z.string().describe("The package's name."),
    source: z.string().describe("The CatalogSource's name."),
    sourceNamespace: z.string().describe("The CatalogSource's namespace: olm, or this one."),
    channel: text.describe("Default: the package's default channel."),
    startingCSV: text.describe("The version to install first. Default: the channel's head."),
    versionRange: text.describe(
      'The operator ends at the highest version in this range, such as ">=1.2.0 <2.0.0" or "1.2.x". A range below the installed version asks for a rollback.',
    ),
    installPlanApproval: text.describe('Automatic, which is the default, or Manual.'),
    paused: z
      .boolean()
      .optional()
      .describe(
        'While true, OLM neither upgrades the operator nor undoes changes to its Deployments. Its RBAC, Services and certificates are kept up. Its CSV is Pending while a Deployment is down.',
      ),
    deletionPolicy: z
      .enum(['Keep', 'Uninstall'])
      .optional()
      .describe(
        'What deleting the Subscription does. Keep, the default, leaves the operator running. Uninstall removes it, and the dependencies that came only for it. CRDs and their objects stay.',
      ),
    config: config.partial().optional().describe("Laid over each of the operator's Deployments."),
  }),
  // Helm and Flux take an object with no status for ready.
  initialStatus: { observedGeneration: -1 },
  status: z.object({
    observedGeneration: z
      .int()
      .optional()
      .describe('The generation that this status is about. -1 until OLM has seen it.'),
    installedVersion: text.describe('The version number of the operator that is installed.'),
    availableVersion: text.describe("The version number of its channel's head, if that is newer."),
    state: text,
    reason: text,
    currentCSV: text.describe('The version that it is on the way to.'),
    installedCSV: text.describe('The version that is installed.'),
    lastInstalledCSV: text.describe('The version that is restored if the CSV is deleted.'),
    installPlanRef: objectReference.optional().describe('Its latest plan.'),
    installPlanGeneration: z.int().optional(),
    installplan: z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uuid: z.string() }).optional(),
    catalogHealth: z
      .array(z.object({ catalogSourceRef: objectReference, healthy: z.boolean(), lastUpdated: z.string() }))
      .optional(),
    conditions: olmConditions,
    lastUpdated: text,
  }),
});
export type Subscription = ObjectOf<typeof Subscription>;
