import type * as models from '@kubernetes/client-node/dist/gen/models/all.js';
import { defineKind } from '../core/api/kind.ts';
import type { Draft, KubeObject } from '../core/api/object.ts';
import type { Wire } from '../core/api/wire.ts';

type Entries<Model> = { webhooks?: Wire<Model>[] };
const ADMISSION = { group: 'admissionregistration.k8s.io', version: 'v1', namespaced: false };

/** Kubernetes' list of validating webhooks. */
export const ValidatingWebhookConfiguration = defineKind<
  KubeObject & Entries<models.V1ValidatingWebhook>,
  Draft & Entries<models.V1ValidatingWebhook>
>({ ...ADMISSION, kind: 'ValidatingWebhookConfiguration' });

/** Kubernetes' list of mutating webhooks. */
export const MutatingWebhookConfiguration = defineKind<
  KubeObject & Entries<models.V1MutatingWebhook>,
  Draft & Entries<models.V1MutatingWebhook>
>({ ...ADMISSION, kind: 'MutatingWebhookConfiguration' });

/** The kind that holds each type of admission webhook. An operator's configurations have the operator's name. */
export const CONFIGURATIONS = { mutating: MutatingWebhookConfiguration, validating: ValidatingWebhookConfiguration };

/** The name of an operator's webhook Service, and of what goes with it. */
export function serviceNameOf(operator: string): string {
  return `${operator.slice(0, 55)}-webhook`;
}

/** The name of the Secret that holds an operator's certificate. */
export function secretNameOf(operator: string): string {
  return `${operator}-webhook-cert`;
}

/** The name by which the API server, and its messages, know a webhook. */
export function webhookNameOf(operator: string, { id }: { id: string }): string {
  return `${id}.${operator}.ballast`;
}
