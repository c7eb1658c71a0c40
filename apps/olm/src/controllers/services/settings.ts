import { defineSettings, parseDuration, z } from '@ballast/framework';

const MIN_LIFETIME_MS = 30_000;

export const OlmSettings = defineSettings(
  {
    certificateLifetime: z
      .string()
      .transform((text) => parseDuration(text) ?? 0)
      .refine((ms) => ms >= MIN_LIFETIME_MS, 'Write a duration of 30s or more, such as 2160h')
      .optional()
      .describe('How long the certificates that OLM issues last, such as 2160h; by default two years'),
  },
  { env: { certificateLifetime: 'OLM_CERTIFICATE_LIFETIME' } },
);
