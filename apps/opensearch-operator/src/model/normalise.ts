// Reads a spec as the original operator does, zero values and all. The rest of the operator sees only the result.
import { parseDuration, parseQuantity } from '@ballast/framework';
import type { NodeSettings, TlsSettings } from '../api/cluster-spec.ts';
import type { EffectiveSpec } from './spec.ts';

type Quantity = string | number | undefined;

/** Go stores an unset size as "0", and an unset duration as "0s". */
const size = (given: Quantity): Quantity => (given && parseQuantity(given) !== 0 ? given : undefined);
const timed = <T extends Pick<TlsSettings, 'duration'>>(block: T | undefined): T | undefined =>
  block?.duration && parseDuration(block.duration) === 0 ? { ...block, duration: undefined } : block;

/** The original's 2.x line passed `additionalConfig` as environment variables, so it holds some that are no settings. */
const isVariable = (key: string): boolean => /^([A-Z_]\w*|[a-z]+_proxy)$/.test(key);

function settingsIn(config: Record<string, string> | undefined): Record<string, string> | undefined {
  return config && Object.fromEntries(Object.entries(config).filter(([key]) => !isVariable(key)));
}

/** `alsoVariable` names the settings that must be given as variables too. */
export function normalized(
  cluster: EffectiveSpec,
  alsoVariable: (key: string, value: string, pool: string | undefined) => boolean,
): EffectiveSpec {
  const { general, bootstrap = {}, nodePools, security, dashboards } = cluster;
  const node = <T extends NodeSettings & { component?: string }>(settings: T): T => {
    const variables = Object.entries({ ...general.additionalConfig, ...settings.additionalConfig })
      .filter(([key, value]) => isVariable(key) || alsoVariable(key, value, settings.component))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, value]) => ({ name, value }));
    return {
      ...settings,
      diskSize: size(settings.diskSize),
      additionalConfig: settingsIn(settings.additionalConfig),
      env: [...variables, ...(settings.env ?? [])],
    };
  };
  const tls = security?.tls && { transport: timed(security.tls.transport), http: timed(security.tls.http) };
  return {
    ...cluster,
    general: { ...general, httpPort: general.httpPort || 9200, additionalConfig: settingsIn(general.additionalConfig) },
    bootstrap: node(bootstrap),
    nodePools: nodePools.map(node),
    security: security && { ...security, tls },
    dashboards: dashboards && { ...dashboards, tls: timed(dashboards.tls) },
  };
}
