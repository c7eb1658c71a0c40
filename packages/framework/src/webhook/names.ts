import { MutatingWebhookConfiguration, ValidatingWebhookConfiguration } from '../core/api/kinds.ts';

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
