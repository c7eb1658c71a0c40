// No probe needs a login or a quorum. A password can then change freely, and an election takes no node out of the Service.
import type { Container } from '@ballast/framework/kinds';
import type { NodePool, ProbeSettings } from '../../api/cluster-spec.ts';
import { NO_INDEX } from '../../client/observe.ts';
import { isTlsOnly } from '../../model/security-mode.ts';
import { type EffectiveSpec, settingOf } from '../../model/spec.ts';
import { tlsOf } from '../../model/tls.ts';

type Probe = NonNullable<Container['readinessProbe']>;

/** A probe that fails until the node has joined the cluster, if the kubelet can make one. */
function joinedCheck(cluster: EffectiveSpec, pool: NodePool | undefined): Probe | undefined {
  const { general, templateFormat } = cluster;
  const [port, tls] = [general.httpPort, tlsOf(cluster)];
  const mode = settingOf(cluster, pool, 'plugins.security.ssl.http.clientauth_mode');
  // The kubelet has no client certificate.
  if (templateFormat === 1 || (tls && mode?.toUpperCase() === 'REQUIRE')) return undefined;
  // The plugin is up once it has read its index from the cluster. `error_trace` keeps each refusal out of the node's log.
  const path =
    tls && !isTlsOnly(cluster)
      ? '/_plugins/_security/health'
      : `/${NO_INDEX}/_count?ignore_unavailable=true&error_trace=true`;
  return { httpGet: { port, path, scheme: tls?.http ? 'HTTPS' : 'HTTP' } };
}

export function probesOf(cluster: EffectiveSpec, pool: NodePool | undefined): Partial<Container> {
  const { startup, readiness, liveness } = pool?.probes ?? {};
  const open = { tcpSocket: { port: cluster.general.httpPort } };
  const probe = (check: Probe, defaults: ProbeSettings, { command, ...given }: ProbeSettings = {}): Probe => ({
    ...(command?.length ? { exec: { command } } : check),
    timeoutSeconds: 5,
    ...defaults,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value > 0)),
  });
  return {
    startupProbe: probe(open, { periodSeconds: 2, failureThreshold: 300 }, startup),
    readinessProbe: probe(joinedCheck(cluster, pool) ?? open, { periodSeconds: 2, failureThreshold: 5 }, readiness),
    livenessProbe: probe(open, { periodSeconds: 20, failureThreshold: 10 }, liveness),
  };
}
