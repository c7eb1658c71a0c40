/** The name of the objects of the operand, which is the plugin server. */
export const OPERAND = 'openshift-cli-manager';
export const OPERAND_PODS = { selector: { matchLabels: { app: OPERAND } } };
export const OPERAND_PORT = 9449;
export const METRICS_PORT = 60_000;
/** The Secret with the certificate of the metrics. */
export const SERVING_CERTIFICATE = `${OPERAND}-serving-cert`;
/** The path of the krew index. */
export const INDEX_PATH = '/cli-manager';
export const DOWNLOAD_PATH = `${INDEX_PATH}/plugins/download/`;
/** How often replicas that lack an archive redirect one download. krew follows ten redirects. */
export const MAX_REDIRECTS = 8;
/** The `Prefer` header of another replica. Two that lack an archive would otherwise wait for each other. */
export const NO_WAIT = 'wait=0';

/** The ConfigMap through which the operator changes the server's settings with no restart. */
export const SETTINGS = { name: `${OPERAND}-config`, key: 'config.json' };
/** The ConfigMap of further CAs for registries. OpenShift fills it in, and elsewhere administrators may. */
export const TRUSTED_CA = { name: `${OPERAND}-trusted-ca`, key: 'ca-bundle.crt' };
/** Where OpenShift keeps the cluster's pull secret, and the CAs of its registries. */
export const OPENSHIFT_CONFIG = 'openshift-config';
/** Only the testing build takes this flag. */
export const PLAIN_HTTP_FLAG = '--serve-artifacts-in-http';
