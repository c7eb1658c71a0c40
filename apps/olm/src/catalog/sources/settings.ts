// How OLM reaches registries. Administrators set it in a ConfigMap, which takes effect without a restart.
import { type CacheReader, type Client, keyOf, metadataOnly, parseWith, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { parseDocuments, ReadBudget } from '@ballast/framework/yaml';
import { hasPemCertificate, mirrorRuleSchema, type PullOptions } from '@ballast/oci';
import { GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';

export const SETTINGS = { namespace: GLOBAL_CATALOG_NAMESPACE, name: 'olm-registries' };

/** Catalogs and settings are in ConfigMaps of any name. Their content is fetched when their version changes. */
export const ConfigMapMetadata = metadataOnly(ConfigMap);

interface Settings extends Pick<PullOptions, 'ca' | 'proxy' | 'mirrors'> {
  /** The only hosts that catalogs outside the global namespace may name. Default: any. */
  tenantHosts?: string[];
}

/** They are read again for each pull, and aliases can make much of a small ConfigMap. */
const SETTINGS_LIMITS = { bytes: 4 * 2 ** 20, depth: 200, values: 50_000 };
const SUBJECT = `ConfigMap ${keyOf(SETTINGS)}`;
const dataSchema = z
  .strictObject({
    'ca-bundle.crt': z.string().refine((text) => !text.trim() || hasPemCertificate(text), 'expected PEM certificates'),
    proxy: z
      .string()
      .trim()
      .regex(/^(https?:\/\/\S+)?$/, 'expected a URL such as http://proxy.example.com:3128'),
    mirrors: z.string(),
    tenantHosts: z.string(),
  })
  .partial();
const mirrorsSchema = z.array(mirrorRuleSchema.extend({ mirrors: mirrorRuleSchema.shape.mirrors.min(1) }).strict());

export async function readSettings(cache: CacheReader, client: Client): Promise<Settings> {
  const stored = cache.get(ConfigMapMetadata, SETTINGS) && (await client.get(ConfigMap, SETTINGS));
  return parseSettings(stored?.data ?? {});
}

export function parseSettings(data: Record<string, string>): Settings {
  const { 'ca-bundle.crt': ca, proxy, mirrors = '', tenantHosts } = parseWith(dataSchema, data, SUBJECT);
  const listIn = <Item>(key: string, text: string, schema: z.ZodType<Item[]>): Item[] => {
    const subject = `${SUBJECT}, key ${key}`;
    return parseWith(schema, parseDocuments(text, subject, new ReadBudget(SETTINGS_LIMITS)).flat(), subject);
  };
  return {
    ca: ca?.trim(),
    proxy,
    mirrors: listIn('mirrors', mirrors, mirrorsSchema),
    tenantHosts: tenantHosts === undefined ? undefined : listIn('tenantHosts', tenantHosts, z.array(z.string())),
  };
}
