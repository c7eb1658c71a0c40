import type { DraftOf } from '@ballast/framework';
import type { Container, Deployment } from '@ballast/framework/kinds';
import type { CliManager } from '../../api/cli-manager.ts';
import {
  INDEX_PATH,
  METRICS_PORT,
  OPERAND,
  OPERAND_PORT,
  PLAIN_HTTP_FLAG,
  SERVING_CERTIFICATE,
} from '../../api/names.ts';
import * as assets from './assets.ts';
import type { Config } from './config.ts';

export interface OperandSettings {
  image: string | undefined;
  /** Secrets of the server's namespace, for its own image. */
  imagePullSecrets?: readonly string[];
  /** Only the testing build sets it. */
  plainHttp?: boolean;
}

const VERBOSITY = { '': 2, Normal: 2, Debug: 4, Trace: 6, TraceAll: 8 };

/** The values that the assets share. */
export const ASSET_VALUES = { NAME: OPERAND, PORT: OPERAND_PORT, METRICS_PORT, INDEX_PATH };

export function deploymentOf(
  manager: CliManager,
  config: Config,
  { image = '', imagePullSecrets, plainHttp }: OperandSettings,
): DraftOf<typeof Deployment> {
  const { replicas, resources, proxy = {}, servingInfo: { minTLSVersion, cipherSuites = [] } = {} } = config;
  const draft = assets.deployment({
    ...ASSET_VALUES,
    IMAGE: image,
    REPLICAS: replicas,
    VERBOSITY: VERBOSITY[manager.spec.logLevel],
    CERTIFICATE: SERVING_CERTIFICATE,
    DATA_FOLDER: '/var/run/plugins',
  });
  const flags = [
    ...(minTLSVersion === 'VersionTLS13' ? ['--tls-min-version=TLSv1.3'] : []),
    ...(cipherSuites.length > 0 ? [`--tls-cipher-suites=${cipherSuites.join()}`] : []),
    ...(plainHttp ? [PLAIN_HTTP_FLAG] : []),
  ];
  const variables = { HTTP_PROXY: proxy.httpProxy, HTTPS_PROXY: proxy.httpsProxy, NO_PROXY: proxy.noProxy };
  // `$` is doubled, or the kubelet would expand `$(NAME)` in a proxy's password.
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
  if (pod && imagePullSecrets?.length) pod.imagePullSecrets = imagePullSecrets.map((name) => ({ name }));
  return draft;
}
