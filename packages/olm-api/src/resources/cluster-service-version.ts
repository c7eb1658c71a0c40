import { defineResource, intOrString, type ObjectOf, opaque, stringMap, z } from '@ballast/framework';
import type { DeploymentSpec, LabelSelector, PolicyRule } from '@ballast/framework/kinds';
import { icon, OLM, text, texts } from './fields.ts';

const descriptors = z
  .array(z.object({ path: z.string(), displayName: text, description: text, 'x-descriptors': texts, value: text }))
  .optional();

const crdDescription = z.object({
  name: z.string(),
  version: z.string(),
  kind: z.string(),
  displayName: text,
  description: text,
  resources: z.array(z.object({ kind: z.string(), name: z.string().default(''), version: z.string() })).optional(),
  specDescriptors: descriptors,
  statusDescriptors: descriptors,
  actionDescriptors: descriptors,
});

const apiServiceDescription = crdDescription.extend({
  group: z.string(),
  deploymentName: text,
  containerPort: z.int().optional(),
});

const rule: z.ZodType<PolicyRule, PolicyRule> = z.object({
  apiGroups: texts,
  resources: texts,
  resourceNames: texts,
  nonResourceURLs: texts,
  verbs: z.array(z.string()),
});

const permissions = z.array(z.object({ serviceAccountName: z.string(), rules: z.array(rule) })).optional();

const webhook = z.object({
  type: z.enum(['ValidatingAdmissionWebhook', 'MutatingAdmissionWebhook', 'ConversionWebhook']),
  generateName: z.string(),
  deploymentName: text,
  containerPort: z.int().default(443),
  targetPort: intOrString().optional(),
  webhookPath: text,
  admissionReviewVersions: z.array(z.string()),
  sideEffects: z.string(),
  rules: z
    .array(z.object({ apiGroups: texts, apiVersions: texts, operations: texts, resources: texts, scope: text }))
    .optional(),
  failurePolicy: text,
  matchPolicy: text,
  objectSelector: opaque<LabelSelector>().optional(),
  timeoutSeconds: z.int().optional(),
  reinvocationPolicy: text,
  conversionCRDs: texts,
});

const link = z.object({ name: text, url: text });
const groupVersionKind = z.object({ group: z.string(), version: z.string(), kind: z.string() });
// Published CSVs have misspelt fields, and those of a later Kubernetes. So the server checks each Deployment instead.
const deployment = z.object({ name: z.string(), label: stringMap().optional(), spec: opaque<DeploymentSpec>() });

const spec = z.object({
  displayName: z.string(),
  description: text.describe('Markdown.'),
  version: text.describe('A semantic version.'),
  release: text,
  maturity: text,
  keywords: texts,
  maintainers: z.array(z.object({ name: text, email: text })).optional(),
  provider: link.optional(),
  links: z.array(link).optional(),
  icon: z.array(icon).optional(),
  labels: stringMap().optional(),
  annotations: stringMap().optional(),
  selector: opaque<LabelSelector>().optional(),
  relatedImages: z
    .array(z.object({ name: z.string(), image: z.string() }))
    .optional()
    .describe('Every image that it uses, for mirroring.'),
  replaces: text.describe('The CSV that upgrades to this one.'),
  skips: texts.describe('CSVs that upgrade to this one, and are never installed on the way.'),
  minKubeVersion: text.describe('It stays Pending on an older Kubernetes.'),
  nativeAPIs: z.array(groupVersionKind).optional().describe('Kinds that the cluster must serve.'),
  installModes: z
    .array(z.object({ type: z.string(), supported: z.boolean() }))
    .optional()
    .describe('Which sets of namespaces it can serve.'),
  webhookdefinitions: z.array(webhook).optional().describe('Webhooks, for which OLM keeps Services and certificates.'),
  customresourcedefinitions: z
    .object({ owned: z.array(crdDescription), required: z.array(crdDescription) })
    .partial()
    .optional()
    .describe('The CRDs that it owns and requires.'),
  apiservicedefinitions: z
    .object({ owned: z.array(apiServiceDescription), required: z.array(apiServiceDescription) })
    .partial()
    .optional()
    .describe('The aggregated APIs that it owns and requires.'),
  cleanup: z.object({ enabled: z.boolean() }).optional(),
  install: z
    .object({
      strategy: z.string(),
      spec: z.object({ deployments: z.array(deployment), permissions, clusterPermissions: permissions }).optional(),
    })
    .describe('Its Deployments, and their rights.'),
});

const transition = z.object({
  phase: text,
  reason: text,
  message: text,
  lastUpdateTime: text,
  lastTransitionTime: text,
});
const dependent = groupVersionKind.extend({ status: z.string(), message: text, uuid: text });
const requirement = dependent.extend({
  name: z.string(),
  message: z.string(),
  dependents: z.array(dependent).optional(),
});
const instance = z.object({ name: z.string(), namespace: text });
const pendingDeletion = z.array(z.object({ group: z.string(), kind: z.string(), instances: z.array(instance) }));

/** The label of a CSV's copy in a namespace that it serves. Its value is the namespace of the original. */
export const COPIED_FROM = 'olm.copiedFrom';

/** One version of an operator: what it provides, what it needs, and how it runs. */
export const ClusterServiceVersion = defineResource({
  ...OLM,
  kind: 'ClusterServiceVersion',
  description: 'One version of an operator: what it provides, what it needs, and how it runs.',
  shortNames: ['csv', 'csvs'],
  columns: [
    { name: 'Display', jsonPath: '.spec.displayName' },
    { name: 'Version', jsonPath: '.spec.version' },
    { name: 'Release', jsonPath: '.spec.release' },
    { name: 'Replaces', jsonPath: '.spec.replaces' },
    { name: 'Phase', jsonPath: '.status.phase' },
  ],
  spec,
  status: transition.extend({
    conditions: z.array(transition).optional(),
    requirementStatus: z.array(requirement).optional(),
    observedGeneration: z.int().optional(),
    grant: text.describe('A hash of the rights that an InstallPlan gave this CSV. OLM keeps up only those.'),
    grantSignature: text.describe('Shows that OLM itself recorded the grant, for this very CSV.'),
    configHash: text.describe("A hash of the Subscription's config that its phase is about."),
    paused: z.boolean().optional().describe('True from a pause until OLM has put its Deployments back.'),
    certsLastUpdated: text,
    certsRotateAt: text,
    cleanup: z.object({ pendingDeletion: pendingDeletion.optional() }).optional(),
  }),
});
export type ClusterServiceVersion = ObjectOf<typeof ClusterServiceVersion>;

/** One entry of a CSV's `status.requirementStatus`. */
export type RequirementStatus = z.output<typeof requirement>;
