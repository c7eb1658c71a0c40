// The operand's configuration. Later layers win: defaults, observedConfig, the spec, and overrides.
import { type CacheReader, describeIssues, fieldsOf, isRecord, TerminalError, z } from '@ballast/framework';
import { ClusterProxy } from '@ballast/framework/kinds';
import type { CliManager } from '../../api/cli-manager.ts';
import { APIServerConfig } from '../../api/foreign-kinds.ts';
import { settingsSchema } from '../../api/settings.ts';

type Fields = Record<string, unknown>;

const quantities = z.record(
  z.string(),
  z.union([z.string(), z.number().transform(String), z.bigint().transform(String)]),
);
const configSchema = settingsSchema.extend({
  replicas: z.int().min(0).default(2),
  resources: z.object({ requests: quantities.optional(), limits: quantities.optional() }).optional(),
  proxy: z.object({ httpProxy: z.string(), httpsProxy: z.string(), noProxy: z.string() }).partial().optional(),
  servingInfo: z
    .object({
      minTLSVersion: z.string().regex(/^VersionTLS1[0-3]$/),
      cipherSuites: z.array(z.string().regex(/^[\w-]+$/)),
    })
    .partial()
    .optional(),
});
export type Config = z.output<typeof configSchema>;

export const OBSERVED_KINDS = [ClusterProxy, APIServerConfig];
const CLUSTER = { name: 'cluster' };

/** `spec.observedConfig` as it should be. A key whose API this cluster lacks is the user's to set. */
export function observe({ spec }: CliManager, cache: CacheReader): Fields {
  const { httpProxy, httpsProxy, noProxy } = cache.get(ClusterProxy, CLUSTER)?.status ?? {};
  const { type, custom } = cache.get(APIServerConfig, CLUSTER)?.spec?.tlsSecurityProfile ?? {};
  const profile =
    type === 'Custom'
      ? { minTLSVersion: custom?.minTLSVersion, cipherSuites: custom?.ciphers }
      : { minTLSVersion: type === 'Modern' ? 'VersionTLS13' : 'VersionTLS12' };
  return {
    ...spec.observedConfig,
    ...(cache.serves(ClusterProxy) && {
      proxy: httpProxy || httpsProxy ? { httpProxy, httpsProxy, noProxy } : undefined,
    }),
    ...(cache.serves(APIServerConfig) && { servingInfo: type ? profile : undefined }),
  };
}

/** `unknown` lists the overrides that have no effect. */
export function configOf({ spec }: CliManager, observed: Fields): { config: Config; unknown: string[] } {
  const { externalURL, registries, unsupportedConfigOverrides: overrides } = spec;
  const check = (field: string, layers: unknown[]): Config => {
    const { data, error } = configSchema.safeParse(layers.reduce(merged));
    if (error) throw new TerminalError('InvalidConfig', `Correct this: ${describeIssues(error, ['spec', field])}`);
    return data;
  };
  check('observedConfig', [{}, observed]);
  const config = check('unsupportedConfigOverrides', [{}, observed, { externalURL, registries }, overrides ?? {}]);
  return { config, unknown: unreadPaths(overrides, config) };
}

/** Applies a JSON merge patch. */
function merged(under: unknown, over: unknown): unknown {
  if (over === undefined) return under;
  if (!isRecord(over)) return over ?? undefined;
  const base = fieldsOf(under);
  return Object.fromEntries(Object.keys({ ...base, ...over }).map((key) => [key, merged(base[key], over[key])]));
}

function unreadPaths(given: unknown, read: unknown): string[] {
  if (!isRecord(given) || !isRecord(read)) return [];
  return Object.keys(given).flatMap((key) =>
    Object.hasOwn(read, key) ? unreadPaths(given[key], read[key]).map((path) => `${key}.${path}`) : [key],
  );
}
