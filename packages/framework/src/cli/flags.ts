import { existsSync } from 'node:fs';
import type { SecureVersion } from 'node:tls';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { loadConnection } from '../client/connection.ts';
import { fullMessageOf } from '../core/values/errors.ts';
import { parseBindAddress } from '../http/listen.ts';
import { Manager } from '../manager/manager.ts';
import { serveHistory } from '../observability/history-socket.ts';
import { createLogger, LOG_LEVELS, type LogLevel } from '../observability/logger.ts';
import type { Operator } from '../operator/operator.ts';
import { WEBHOOK_CERT_FOLDER, WEBHOOK_PORT, withWebhookServer } from '../operator/webhooks.ts';
import { shutdownSignal } from '../process/shutdown.ts';
import { parseTimeout } from './arguments.ts';
import { booleanOf } from './setting-text.ts';

/** The values of the flags that {@link addManagerFlags} adds, and of the webhook flags. */
export interface ManagerFlags {
  kubeconfig?: string;
  context?: string;
  leaderElect?: boolean;
  leaderElectionNamespace?: string;
  metricsBindAddress?: string;
  metricsSecure?: boolean;
  metricsCertPath?: string;
  metricsCertName?: string;
  metricsCertKey?: string;
  tlsMinVersion?: SecureVersion;
  tlsCipherSuites?: string;
  gracefulShutdownTimeout?: number;
  healthProbeBindAddress?: string;
  watchNamespace?: string;
  kubeApiQps?: number;
  kubeApiBurst?: number;
  logLevel: LogLevel;
  webhookBindAddress?: string;
  webhookCertPath?: string;
}

/** Adds controller-runtime's usual flags to a command of your own. Give their values to {@link runManager}. */
export function addManagerFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', "default: KUBECONFIG, the pod's service account, or ~/.kube/config")
    .option('--context <name>', "default: the kubeconfig's current one")
    .option(
      '--leader-elect [boolean]',
      'act only while holding a Lease, so that several replicas can run',
      parseBoolean,
    )
    .option('--leader-election-namespace <name>', "default: the pod's or the context's namespace")
    .option('--metrics-bind-address <address>', '0 for none; default: :8080 in a pod, and none elsewhere')
    .option(
      '--metrics-secure [boolean]',
      'serve metrics over TLS, to callers who may get /metrics; default: true in a pod',
      parseBoolean,
    )
    .option('--metrics-cert-path <folder>', 'serve metrics over TLS, with the certificate there; default: self-signed')
    .option('--metrics-cert-name <file>', 'the certificate in that folder; default: tls.crt')
    .option('--metrics-cert-key <file>', 'the key in that folder; default: tls.key')
    .addOption(new Option('--tls-min-version <version>', 'for the metrics').choices(['TLSv1.2', 'TLSv1.3']))
    .option('--tls-cipher-suites <names>', "for the metrics: OpenSSL's names, comma-separated")
    .option('--graceful-shutdown-timeout <duration>', 'how long work gets to end; default: 10s', parseTimeout)
    .option('--health-probe-bind-address <address>', '0 for none; default: :8081 in a pod, and none elsewhere')
    .option('--kube-api-qps <number>', 'limit the requests in a second; default: no limit', parsePositive)
    .option(
      '--kube-api-burst <number>',
      'how many may pass that limit at once; default: twice the limit',
      parsePositive,
    )
    .addOption(new Option('--watch-namespace <names>', 'comma-separated; default: all').env('WATCH_NAMESPACE'))
    .addOption(new Option('--log-level <level>').choices(LOG_LEVELS).default('info'));
}

/** Adds the flags of an operator that has webhooks. */
export function addWebhookFlags(command: Command): Command {
  return command
    .option('--webhook-bind-address <address>', `0 for none; default: :${WEBHOOK_PORT} in a pod, and none elsewhere`)
    .option(
      '--webhook-cert-path <folder>',
      `holds tls.crt and tls.key; default: ${WEBHOOK_CERT_FOLDER} if it exists, or else a self-made certificate`,
    );
}

/** Runs an operator as the flags say, until the process is asked to stop. It rejects as `Manager.run` does. */
export async function runManager(operator: Operator, flags: ManagerFlags): Promise<void> {
  const settings = operator.settings?.read(flags);
  const connection = loadConnection({ kubeconfig: flags.kubeconfig, context: flags.context });
  // Outside a pod, several operators share one machine's ports.
  const [metrics, probes] = connection.inCluster ? [':8080', ':8081'] : ['0', '0'];
  const namespace = flags.leaderElectionNamespace ?? connection.context.namespace;
  const { kubeApiQps: perSecond, kubeApiBurst: burst } = flags;
  const hide = settings && operator.settings?.hiderOf(settings);
  const log = createLogger(flags.logLevel, hide && { write: (line) => void process.stdout.write(hide(line)) });
  const manager = new Manager(withWebhookFlags(operator, flags, connection.inCluster), {
    connection,
    settings,
    log,
    namespaces: flags.watchNamespace?.split(/[\s,]+/).filter(Boolean),
    transport: perSecond ? { rateLimit: { perSecond, burst: burst ?? Math.max(1, 2 * perSecond) } } : undefined,
    leaderElection: flags.leaderElect ? { namespace } : undefined,
    metricsAddress: parseBindAddress(flags.metricsBindAddress ?? metrics),
    metricsSecure: flags.metricsSecure,
    metricsTls: {
      folder: flags.metricsCertPath,
      certName: flags.metricsCertName,
      keyName: flags.metricsCertKey,
      minVersion: flags.tlsMinVersion,
      ciphers: flags.tlsCipherSuites?.replaceAll(',', ':'),
    },
    shutdownGraceMs: flags.gracefulShutdownTimeout,
    probeAddress: parseBindAddress(flags.healthProbeBindAddress ?? probes),
  });
  const stopping = shutdownSignal();
  const speaker = { operator: operator.name, server: connection.context.cluster.server };
  const stopServing = await serveHistory(manager.history, speaker, log);
  await manager
    .run(stopping)
    .finally(stopServing)
    .catch((error: unknown) => {
      throw hide ? new Error(hide(fullMessageOf(error))) : error;
    });
}

function withWebhookFlags(operator: Operator, flags: ManagerFlags, inCluster: boolean): Operator {
  const address = parseBindAddress(flags.webhookBindAddress ?? (inCluster ? `:${WEBHOOK_PORT}` : '0'));
  if (!operator.webhooks || !address) return operator;
  const certFolder = flags.webhookCertPath ?? (existsSync(WEBHOOK_CERT_FOLDER) ? WEBHOOK_CERT_FOLDER : undefined);
  return withWebhookServer(operator, { address, certFolder, drainMs: inCluster ? 5000 : 0 });
}

/** Go programs take `--flag=false`, and users' Deployments say so. */
function parseBoolean(text: string): boolean {
  const value = booleanOf(text);
  if (value === undefined) throw new InvalidArgumentError('Write true or false.');
  return value;
}

function parsePositive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('Write a number above 0.');
  return Number(text);
}
