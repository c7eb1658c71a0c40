// The server's rights and Deployment.
import { type DraftOf, REVIEW_RULES, type Rules, rulesOf } from '@ballast/framework';
import { type Container, type Deployment } from '@ballast/framework/kinds';
import type { CliManager } from '../api/cli-manager.ts';
import { INDEX_PATH, METRICS_PORT, OPERAND, OPERAND_PORT, PLAIN_HTTP_FLAG } from '../api/names.ts';
import { createPluginServer } from '../server/server.ts';
import * as assets from './assets.ts';
import { SERVING_CERTIFICATE } from './certificate.ts';
import type { Config } from './config.ts';

export interface OperandSettings {
  image: string | undefined;
  /** Only the testing build sets it. */
  plainHttp?: boolean;
}

const VERBOSITY = { '': 2, Normal: 2, Debug: 4, Trace: 6, TraceAll: 8 };
const DATA_FOLDER = '/var/run/plugins';

/** Derived from the server's own controller, so that the two cannot drift apart. */
export function serverRules(): Rules {
  const rules = rulesOf(
    createPluginServer({ address: { port: OPERAND_PORT }, namespace: 'any', dataFolder: DATA_FOLDER }),
  );
  return { ...rules, cluster: [...rules.cluster, ...REVIEW_RULES] };
}

/** The values that the assets share. */
export function valuesOf({
  metadata,
}: CliManager): Record<'NAME' | 'NAMESPACE' | 'PORT' | 'METRICS_PORT' | 'INDEX_PATH', string | number> {
  return { NAME: OPERAND, NAMESPACE: metadata.namespace, PORT: OPERAND_PORT, METRICS_PORT, INDEX_PATH };
}

export function deploymentOf(
  manager: CliManager,
  config: Config,
  { image = '', plainHttp }: OperandSettings,
): DraftOf<typeof Deployment> {
  const { replicas, resources, proxy = {}, servingInfo: { minTLSVersion, cipherSuites = [] } = {} } = config;
  const draft = assets.deployment({
    ...valuesOf(manager),
    IMAGE: image,
    REPLICAS: replicas,
    VERBOSITY: VERBOSITY[manager.spec.logLevel],
    CERTIFICATE: SERVING_CERTIFICATE,
    DATA_FOLDER,
  });
  const flags = [
    ...(minTLSVersion === 'VersionTLS13' ? ['--tls-min-version=TLSv1.3'] : []),
    ...(cipherSuites.length > 0 ? [`--tls-cipher-suites=${cipherSuites.join()}`] : []),
    ...(plainHttp ? [PLAIN_HTTP_FLAG] : []),
  ];
  const variables = { HTTP_PROXY: proxy.httpProxy, HTTPS_PROXY: proxy.httpsProxy, NO_PROXY: proxy.noProxy };
  // The kubelet would expand `$(NAME)`.
  const env = Object.entries(variables).flatMap(([name, value]) =>
    value ? [{ name, value: value.split('$').join('$$') }] : [],
  );
  const configured = (container: Container): Container => ({
    ...container,
    env,
    args: [...(container.args ?? []), ...flags],
    resources: resources ?? container.resources,
  });
  const pod = draft.spec?.template.spec;
  if (pod) pod.containers = pod.containers.map(configured);
  return draft;
}
