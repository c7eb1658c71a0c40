import { defineValidator } from '@ballast/framework/webhook';
import { Store } from './store.ts';

/** Kubernetes takes no longer name for a CronJob. */
const MAX_NAME = 52;

export const storeValidator = defineValidator({
  for: Store,
  validate({ metadata, spec }, { deny, warn }) {
    if (metadata.name.length > MAX_NAME) deny(`metadata.name must have at most ${MAX_NAME} characters`);
    if (!spec.resources?.limits) warn('spec.resources has no limits');
  },
});
