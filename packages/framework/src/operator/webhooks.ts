// What an operator knows of its webhooks. Their code is in ../webhook, which only their users load.
import * as z from 'zod';
import type { Right } from '../controller/controller.ts';
import type { LabelSelector } from '../core/api/kinds.ts';
import { opaque } from '../core/schema/fields.ts';
import type { Resource } from '../core/schema/resource.ts';
import type { BindAddress } from '../http/listen.ts';
import type { Operator, Task } from './operator.ts';

/** The port on which a pod serves webhooks. */
export const WEBHOOK_PORT = 9443;
/** Where OLM mounts a webhook's certificate, and where controller-runtime looks for it. */
export const WEBHOOK_CERT_FOLDER = '/tmp/k8s-webhook-server/serving-certs';

const texts = z.array(z.string());

/** The schema of a webhook in an operator's definition. `id` is unique in the operator, and is the URL's path. */
export const webhookSpecSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('conversion'), id: z.string(), crd: z.string() }),
  z.object({
    type: z.enum(['validating', 'mutating']),
    id: z.string(),
    rules: z.array(z.object({ apiGroups: texts, apiVersions: texts, resources: texts, operations: texts })),
    failurePolicy: z.enum(['Fail', 'Ignore']),
    timeoutSeconds: z.int(),
    objectSelector: opaque<LabelSelector>().optional(),
    namespaceSelector: opaque<LabelSelector>().optional(),
    matchConditions: z.array(z.object({ name: z.string(), expression: z.string() })).optional(),
    reinvocationPolicy: z.enum(['Never', 'IfNeeded']).optional(),
  }),
]);

/** A webhook as plain JSON. */
export type WebhookSpec = z.output<typeof webhookSpecSchema>;

/** Options of the webhook certificate that an operator issues and rotates itself, when none is mounted. */
export interface SelfMadeOptions {
  /** The names that the API server calls. Default: the webhook Service's. */
  hosts?: string[];
  /** A certificate is replaced when two thirds of this have passed. Default: a year. */
  lifetimeMs?: number;
  /** How long API servers get to learn a new authority, before its certificate is served. Default: a minute. */
  settleMs?: number;
}

/** How webhooks are served. */
export interface WebhookServerOptions {
  address: BindAddress;
  /** Holds `tls.crt` and `tls.key`. Default: no folder, and the certificate is self-made. */
  certFolder?: string;
  selfMade?: SelfMadeOptions;
  /** How long it goes on serving after the shutdown begins, while the Service drops it. Default: 0. */
  drainMs?: number;
}

/** An operator's webhooks, from `defineWebhooks` in `@ballast/framework/webhook`. */
export interface Webhooks {
  readonly specs: readonly WebhookSpec[];
  /** The versions that they convert between, each stored one first. */
  readonly resources: readonly Resource[];
  readonly rights: readonly Right[];
  /** For {@link withWebhookServer}. */
  createTask(operator: string, options: WebhookServerOptions): Task;
}

/** The operator with a task that serves its webhooks. `runOperator` does this; do it yourself for a `Manager`. */
export function withWebhookServer(operator: Operator, options: WebhookServerOptions): Operator {
  const { name, tasks, webhooks } = operator;
  return webhooks ? { ...operator, tasks: [...tasks, webhooks.createTask(name, options)] } : operator;
}
