// Writing webhooks.
export { type AdmissionContext, type AdmissionWebhook, defineMutator, defineValidator } from './webhook/admission.ts';
export { defineConversion } from './webhook/conversion.ts';
export type { Conversion, ConversionInput, ConversionOutput } from './webhook/conversion.ts';
export { defineWebhooks } from './webhook/webhooks.ts';

// Installing them.
export { ADMISSION_DEFAULTS, webhookManifests, wiredCrds } from './webhook/manifests.ts';
export type { CertificateProvider, WebhookTarget } from './webhook/manifests.ts';
export { secretNameOf, webhookNameOf } from './webhook/names.ts';
