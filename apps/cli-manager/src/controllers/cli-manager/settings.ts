import { defineSettings, z } from '@ballast/framework';

export const OperatorSettings = defineSettings({
  operandImagePullSecrets: z
    .array(z.string())
    .transform((names) => names.flatMap((name) => name.match(/\S+/g) ?? []))
    .optional()
    .describe("Secrets of the operator's namespace, for the server's image"),
});
