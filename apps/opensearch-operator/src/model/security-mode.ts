// Whether a cluster has security. Nodes with and without TLS cannot talk, so one that exists keeps the mode that it
// runs in.
import type { NodePool } from '../api/cluster-spec.ts';
import { containerOf, isOurPod, type PodLike, variableOf, versionOf } from './live.ts';
import { type EffectiveSpec, settingOf } from './spec.ts';
import { tlsOf } from './tls.ts';
import { majorOf } from './versions.ts';

export type Mode = 'on' | 'off';

/**
 * The original can also leave `demo`: no settings, so that the image installs its demo security if it has any. And
 * `plainHttp`: security without HTTP TLS, where a certificate cannot log in.
 */
export type RunningMode = Mode | 'demo' | 'plainHttp';

export const TURN_OFF = 'spec.security.tls.http.enabled: false';

const DISABLING = ['DISABLE_SECURITY_PLUGIN', 'plugins.security.disabled'];
const isTrue = (value: string | undefined): boolean => value?.toLowerCase() === 'true';

/** Whether a pool's own settings switch the plugin off. */
export function disablesPlugin(cluster: EffectiveSpec, pool: NodePool): boolean {
  return DISABLING.some((name) => isTrue(settingOf(cluster, pool, name)));
}

/** Whether the plugin does TLS and asks for no login. */
export function isTlsOnly(cluster: EffectiveSpec): boolean {
  return cluster.nodePools.some((pool) => isTrue(settingOf(cluster, pool, 'plugins.security.ssl_only')));
}

/**
 * The mode that the spec explicitly asks for. Leaving TLS out asks for none, and nor does disabling the plugin in one
 * pool.
 */
export function askedMode(cluster: EffectiveSpec): Mode | undefined {
  const { nodePools, security } = cluster;
  if (nodePools.length > 0 && nodePools.every((pool) => disablesPlugin(cluster, pool))) return 'off';
  if (tlsOf(cluster)) return 'on';
  return security?.tls?.http?.enabled === false || security?.tls?.transport?.enabled === false ? 'off' : undefined;
}

function mounts(pod: PodLike, path: string): boolean {
  return containerOf(pod.spec)?.volumeMounts?.some(({ mountPath }) => mountPath.includes(`/config/${path}`)) ?? false;
}

function modeOf(pod: PodLike): RunningMode {
  if (DISABLING.some((name) => isTrue(variableOf(pod.spec, name)))) return 'off';
  if (isOurPod(pod)) return mounts(pod, 'tls-transport') ? 'on' : 'off';
  if (mounts(pod, 'tls-http')) return 'on';
  if (!mounts(pod, 'opensearch.yml')) return 'demo';
  if (!mounts(pod, 'tls-transport')) return 'off';
  if (majorOf(versionOf(pod) ?? '2.0.0') < 2) return 'on';
  // The original's 3.x line, which sets this variable, turns the plugin off when there is no HTTP TLS. Its 2.x line
  // does not.
  const { env = [] } = containerOf(pod.spec) ?? {};
  const isThirdLine = env.some(({ name, valueFrom }) => name === 'OPENSEARCH_INITIAL_ADMIN_PASSWORD' && valueFrom);
  return isThirdLine ? 'off' : 'plainHttp';
}

/** Where pools differ, the most secure mode counts, so that no pool loses its security by accident. */
export function runningMode(pods: readonly PodLike[]): RunningMode | undefined {
  const modes = pods.map(modeOf);
  return (['on', 'plainHttp', 'demo', 'off'] as const).find((mode) => modes.includes(mode));
}

/** The spec, changed no more than it takes to mean `mode`. */
export function inMode(cluster: EffectiveSpec, mode: Mode): EffectiveSpec {
  const enabled = mode === 'on';
  if ((tlsOf(cluster) !== undefined) === enabled) return cluster;
  const { transport, http } = cluster.security?.tls ?? {};
  const tls = { transport: { ...transport, enabled }, http: { ...http, enabled } };
  return { ...cluster, security: { ...cluster.security, tls } };
}

/** The Secret from which a pod has its transport certificate. */
export function transportSecretOf({ spec }: PodLike): string | undefined {
  const { volumeMounts = [] } = containerOf(spec) ?? {};
  const mount = volumeMounts.find(({ mountPath }) => /\/config\/tls-transport(\/tls\.crt)?$/.test(mountPath));
  return spec?.volumes?.find(({ name }) => name === mount?.name)?.secret?.secretName;
}
