import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { basicAuthorization } from '../http/client.ts';
import { execLogin } from './exec-login.ts';
import { type KubeContext, readKubeconfig, toClientNodeConfig } from './kubeconfig.ts';

/** What one request authenticates with. */
export interface Credentials {
  authorization?: string;
  cert?: string;
  key?: string;
}

/** How to reach one API server. */
export interface Connection {
  readonly context: KubeContext;
  /** True in a pod, where Service names resolve. */
  readonly inCluster: boolean;
  /** Returns the same object for as long as it is valid. `refresh` is set after a 401. */
  credentials(refresh: boolean): Promise<Credentials>;
}

/** Chooses a cluster. */
export interface ConnectOptions {
  /** A kubeconfig file. Default: `KUBECONFIG`, then the pod's service account, then `~/.kube/config`. */
  kubeconfig?: string;
  /** Default: the file's current context. With one, the pod's service account is never used. */
  context?: string;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const REREAD_MS = 60_000;

/** Finds the cluster as controller-runtime does. With nothing to go on it throws, and never guesses an address. */
export function loadConnection({ kubeconfig, context }: ConnectOptions = {}): Connection {
  if (kubeconfig) return connectionTo(readKubeconfig([kubeconfig], context));
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  // Whoever names a context means a kubeconfig's. The pod's own cluster may be quite another.
  const usesPod = listed.length === 0 && context === undefined && process.env.KUBERNETES_SERVICE_HOST;
  if (usesPod) return connectionTo(podContext(), true);
  const candidates = listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  const files = candidates.filter((file) => existsSync(file));
  if (files.length === 0) {
    const purpose = context === undefined ? '' : `, to find context ${JSON.stringify(context)} in`;
    throw new Error(
      `No kubeconfig at ${candidates.join(' or ')}${purpose}. Set KUBECONFIG, or pass --kubeconfig FILE.`,
    );
  }
  return connectionTo(readKubeconfig(files, context));
}

/**
 * A connection for a context that is already read. Token and certificate files are read again every minute, and a login
 * command is run again when its credentials expire.
 */
export function connectionTo(context: KubeContext, inCluster = false): Connection {
  const login = loginFor(context);
  let current: Session | undefined;
  let pending: Promise<Credentials> | undefined;
  const renew = async (refresh: boolean): Promise<Credentials> => {
    current = undefined;
    current = await login(refresh);
    return current.credentials;
  };
  return {
    context,
    inCluster,
    credentials(refresh) {
      if (current && !refresh && Date.now() < current.expiresAt) return Promise.resolve(current.credentials);
      // Callers share one login, which may be asking a person for a code.
      return (pending ??= renew(refresh).finally(() => (pending = undefined)));
    },
  };
}

/** The result of one login. */
export interface Session {
  credentials: Credentials;
  /** In milliseconds since 1970. */
  expiresAt: number;
}

type Login = (refresh: boolean) => Promise<Session>;

function loginFor(context: KubeContext): Login {
  const { user } = context;
  const hasPair =
    (user['client-certificate'] ?? user['client-certificate-data']) && (user['client-key'] ?? user['client-key-data']);
  // As for kubectl, credentials that are written out win over a command.
  const exec = (user.token ?? user.tokenFile ?? user.username ?? hasPair) ? undefined : user.exec;
  if (exec) return () => execLogin(context, exec);
  return user['auth-provider'] ? providerLogin(context) : plainLogin(context);
}

function plainLogin({ user }: KubeContext): Login {
  const read = async (data?: string, file?: string): Promise<string | undefined> =>
    data ? Buffer.from(data, 'base64').toString() : file && readFile(file, 'utf8');
  return async () => {
    const token = (await read(undefined, user.tokenFile))?.trim() ?? user.token;
    const basic = user.username && basicAuthorization(user.username, user.password ?? '');
    const credentials = {
      authorization: token ? `Bearer ${token}` : basic,
      cert: await read(user['client-certificate-data'], user['client-certificate']),
      key: await read(user['client-key-data'], user['client-key']),
    };
    return { credentials, expiresAt: Date.now() + REREAD_MS };
  };
}

/** An `auth-provider`, such as OIDC, is left to client-node, which is loaded only then. */
function providerLogin(context: KubeContext): Login {
  let config: ReturnType<typeof toClientNodeConfig> | undefined;
  return async (refresh) => {
    // A new KubeConfig forgets the token that the server has just refused.
    if (refresh || !config) config = toClientNodeConfig(context);
    const options: { headers: Record<string, string>; cert?: string; key?: string } = { headers: {} };
    await (await config).applyToHTTPSOptions(options);
    const credentials = {
      authorization: options.headers.Authorization,
      cert: options.cert?.toString(),
      key: options.key?.toString(),
    };
    return { credentials, expiresAt: Date.now() + REREAD_MS };
  };
}

function podContext(): KubeContext {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  return {
    name: 'in-cluster',
    namespace: readFileSync(join(SERVICE_ACCOUNT, 'namespace'), 'utf8').trim(),
    cluster: {
      server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
      'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt'),
    },
    user: { tokenFile: join(SERVICE_ACCOUNT, 'token') },
  };
}
