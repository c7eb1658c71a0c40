import * as z from 'zod';
import type { PolicyRule } from '../core/api/kinds.ts';
import { isManifest, type Manifest } from '../core/api/object.ts';
import { opaque, stringMap } from '../core/schema/fields.ts';
import { crdsOf } from '../core/schema/resource.ts';
import type { SettingSpec } from '../process/settings.ts';
import type { Operator } from './operator.ts';
import { rulesOf } from './rights.ts';
import { webhookSpecSchema } from './webhooks.ts';

const manifests = z.array(z.custom<Manifest>(isManifest, 'expected a Kubernetes object'));
const rules = z.array(opaque<PolicyRule>());

const descriptorSchema = z.object({
  path: z.string(),
  displayName: z.string(),
  description: z.string().optional(),
  'x-descriptors': z.array(z.string()).optional(),
});

/**
 * Describes a field below `spec` or `status`, for `packaging.listing`. A hint is the end of an OLM descriptor's URN, such
 * as `podCount`, `select:a`, `advanced`, `io.kubernetes:Secret` or `org.w3:link`.
 */
export function describeField(
  path: string,
  displayName: string,
  hints: readonly string[] = [],
  description?: string,
): z.output<typeof descriptorSchema> {
  const urnOf = (hint: string): string =>
    `urn:alm:descriptor:${/^(io|org)\./.test(hint) ? '' : 'com.tectonic.ui:'}${hint}`;
  return { path, displayName, description, 'x-descriptors': hints.map(urnOf) };
}

/** How catalogs and consoles show an operator. */
const listingSchema = z
  .object({
    /** The text of an SVG. */
    icon: z.string(),
    provider: z.string(),
    /** Markdown. Default: the description. */
    about: z.string(),
    categories: z.array(z.string()),
    keywords: z.array(z.string()),
    /** By the name of a CRD, as in a CSV. Those that are `internal` are not shown. */
    apis: z.record(
      z.string(),
      z.object({
        displayName: z.string().optional(),
        description: z.string().optional(),
        internal: z.boolean().optional(),
        resources: z.array(z.object({ kind: z.string(), version: z.string() })).optional(),
        specDescriptors: z.array(descriptorSchema).optional(),
        statusDescriptors: z.array(descriptorSchema).optional(),
      }),
    ),
  })
  .partial();

/** A Prometheus alert. */
const alertSchema = z.object({
  name: z.string(),
  expr: z.string(),
  /** How long `expr` must hold, such as `10m`. */
  for: z.string(),
  severity: z.enum(['warning', 'critical']),
  summary: z.string(),
});

const packagingSchema = z.object({
  /** A semantic version. */
  version: z.string(),
  displayName: z.string(),
  description: z.string(),
  listing: listingSchema.optional(),
  /** The name of the program, its image and its OLM package. */
  program: z.string(),
  /** The arguments that make the program run this operator. */
  args: z.array(z.string()),
  /** The namespace that it is installed in. */
  namespace: z.string(),
  /** Whether it watches all namespaces, or only the one that it runs in. */
  watches: z.enum(['all', 'own']),
  channel: z.string(),
  env: stringMap(),
  /** Variables that are set to the operator's own image. */
  imageEnv: z.array(z.string()),
  /** One leads, and the others stand by. */
  replicas: z.int().min(1),
  /** Of its container. */
  resources: z.object({ requests: stringMap(), limits: stringMap().optional() }),
  /** Beside those that every operator gets. */
  alerts: z.array(alertSchema),
  /** The size limit of `/tmp`, the one place where it can write. */
  scratchSize: z.string(),
  /** Sample custom resources. */
  examples: manifests,
  /** Further objects that an installation from plain manifests creates. */
  extraObjects: manifests,
});

/** How an operator is shipped. */
export type Packaging = z.output<typeof packagingSchema>;

/** The schema of what an operator's `definition` command prints. */
export const definitionSchema = packagingSchema.extend({
  name: z.string(),
  leaseName: z.string(),
  crds: manifests,
  settings: z.array(opaque<SettingSpec>()).default([]),
  webhooks: z.array(webhookSpecSchema).default([]),
  rules: z.object({ watched: rules, cluster: rules, optional: rules.default([]), own: rules }),
});

/** An operator as plain JSON, from which its manifests, image and bundle are made. */
export type OperatorDefinition = z.output<typeof definitionSchema>;

/** An operator's CRDs, RBAC and packaging, with defaults. It throws for a schema that a CRD cannot express. */
export function definitionOf(operator: Operator): OperatorDefinition {
  const { name, leaseName, resources, settings, webhooks, packaging } = operator;
  return {
    name,
    leaseName,
    version: '0.1.0',
    displayName: name,
    description: '',
    program: name,
    args: [],
    namespace: name,
    watches: 'all',
    channel: 'stable',
    env: {},
    imageEnv: [],
    replicas: 1,
    resources: { requests: { cpu: '20m', memory: '160Mi' } },
    alerts: [],
    scratchSize: '64Mi',
    examples: [],
    extraObjects: [],
    ...packaging,
    crds: crdsOf(resources),
    settings: [...(settings?.specs ?? [])],
    webhooks: [...(webhooks?.specs ?? [])],
    rules: rulesOf(operator),
  };
}

/**
 * What an operator's image starts Node with. V8 sizes its heap for throughput, and lets garbage grow to several times
 * what is live. An operator mostly waits for the API server, so it collects sooner.
 */
export const IMAGE_NODE_FLAGS = ['--max-semi-space-size=4', '--heap-growing-percent=25'] as const;
