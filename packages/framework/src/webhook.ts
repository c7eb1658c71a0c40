// Writing webhooks.
export { type AdmissionContext, type AdmissionWebhook, defineMutator, defineValidator } from './webhook/admission.ts';
export {
  type Conversion,
  type ConversionInput,
  type ConversionOutput,
  defineConversion,
} from './webhook/conversion.ts';
export { defineWebhooks } from './webhook/webhooks.ts';

// Installing them.
export {
  ADMISSION_TERMS,
  type CertificateProvider,
  webhookManifests,
  type WebhookWiring,
  wiredCrds,
} from './webhook/manifests.ts';
export {
  MutatingWebhookConfiguration,
  secretNameOf,
  ValidatingWebhookConfiguration,
  webhookNameOf,
} from './webhook/names.ts';
