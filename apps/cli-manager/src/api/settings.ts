// What the operator tells the server.
import { z } from '@ballast/framework';
import { mirrorRuleSchema } from '@ballast/oci';

export const externalUrlSchema = z.string().regex(/^https?:\/\/[^\s?#@]+$/);

export const SECRET_NAME = /^([a-z\d-]+\/)?[a-z\d][a-z\d.-]*$/;

export const registriesSchema = z.object({
  mirrors: z
    .array(mirrorRuleSchema)
    .describe('Other places that hold the images beneath a name, in the order to try.')
    .optional(),
  pullSecrets: z
    .array(z.string().regex(SECRET_NAME))
    .describe("Logins for every Plugin: NAMESPACE/NAME, or a name in the server's namespace.")
    .optional(),
  secretNamespaces: z
    .array(z.string())
    .describe("The namespaces, beside the server's, whose Secrets a Plugin may name. Default: none.")
    .optional(),
});

export const settingsSchema = z.object({
  externalURL: externalUrlSchema.optional(),
  registries: registriesSchema.optional(),
});
export type Settings = z.output<typeof settingsSchema>;
