// Settings: whoever installs the operator chooses the domain, by a flag, a variable or a chart value.
import { defineController, defineOperator, defineResource, defineSettings, z } from '@ballast/framework';

/** `domain` is `--domain`, `DOMAIN` and the chart's `settings.domain`. */
const Settings = defineSettings({
  domain: z.hostname().describe('Sites get their names below this one'),
  https: z.boolean().default(true).describe('Whether links use TLS'),
});

/** Asks for an address. */
export const Site = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Site',
  spec: z.object({}),
  status: z.object({ url: z.string().optional() }),
});

const sites = defineController({
  for: Site,
  reconcile({ metadata }, { settings, status }) {
    const { domain, https } = settings(Settings);
    status.set({ url: `${https ? 'https' : 'http'}://${metadata.name}.${metadata.namespace}.${domain}` });
  },
});

/** Gives each Site its address. */
export const siteOperator = defineOperator({ name: 'site-operator', settings: Settings, controllers: [sites] });
