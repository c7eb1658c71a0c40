import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { abortable, Client, connectionTo, formatKubeconfig, Transport, waitFor } from '@ballast/framework';
import { ServiceAccount } from '@ballast/framework/kinds';
import type { ClusterContext } from '../lifecycle/cluster.ts';
import type { Launcher } from '../process/supervisor.ts';
import { program } from '../tools/programs.ts';
import { type ClusterCredentials, createCredentials } from './credentials.ts';

/** Where the control plane runs and listens. */
interface ControlPlaneLayout {
  launcher: Launcher;
  /** The address on which the API server listens. */
  address: string;
  ports: { api: number; etcd: number; etcdPeers: number };
  /** The loopback port on which this process reaches the API server. */
  localPort: number;
  apiServerFlags?: Flags;
  controllerManagerFlags?: Flags;
}

export interface ControlPlane {
  client: Client;
  credentials: ClusterCredentials;
  /** The administrator's kubeconfig for this machine. */
  kubeconfig: string;
  /** The same, for programs that run beside the API server. */
  innerKubeconfig: string;
}

type Flags = Record<string, string | number | boolean>;

const SERVICE_RANGE = '10.96.0.0/16';
const KUBERNETES_SERVICE = '10.96.0.1';

export function commandLine(path: string, flags: Flags): string[] {
  return [path, ...Object.entries(flags).map(([name, value]) => `--${name}=${String(value)}`)];
}

/** Flags that the controller manager and the scheduler share. The default of 20 requests a second slows tests. */
export function controllerFlags(kubeconfig: string): Flags {
  return { kubeconfig, 'leader-elect': false, 'secure-port': 0, 'kube-api-qps': 500, 'kube-api-burst': 1000 };
}

/** Starts etcd, the API server and the controller manager, and returns when the API server is ready. */
export async function launchControlPlane(
  { folder, signal }: ClusterContext,
  layout: ControlPlaneLayout,
): Promise<ControlPlane> {
  const { launcher, address, ports } = layout;
  const [etcd, apiServer, controllerManager] = await abortable(
    Promise.all([program('etcd'), program('kube-apiserver'), program('kube-controller-manager')]),
    signal,
  );
  const [clients, peers] = [`http://127.0.0.1:${ports.etcd}`, `http://127.0.0.1:${ports.etcdPeers}`];
  launcher.start(
    'etcd',
    commandLine(etcd, {
      'data-dir': join(folder, 'etcd'),
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
      'quota-backend-bytes': 8 * 2 ** 30,
      // Safe here, since the data is deleted when the cluster stops.
      'unsafe-no-fsync': true,
    }),
  );

  const credentials = await createCredentials(folder, ['127.0.0.1', address, KUBERNETES_SERVICE]);
  const context = credentials.contextFor(`https://127.0.0.1:${layout.localPort}`);
  const [kubeconfig, innerKubeconfig] = [join(folder, 'kubeconfig'), join(folder, 'inner-kubeconfig')];
  const inner = credentials.contextFor(`https://${address}:${ports.api}`);
  await writeFile(kubeconfig, formatKubeconfig(context), { mode: 0o600 });
  await writeFile(innerKubeconfig, formatKubeconfig(inner), { mode: 0o600 });
  launcher.start(
    'kube-apiserver',
    commandLine(apiServer, {
      'etcd-servers': clients,
      'bind-address': address,
      'advertise-address': address,
      'secure-port': ports.api,
      ...apiServerFlags(credentials),
      ...layout.apiServerFlags,
    }),
  );

  const client = new Client(new Transport(connectionTo(context)));
  const isReady = (): Promise<unknown> => client.request({ method: 'GET', path: '/readyz', attempts: 1, signal });
  await waitFor('the API server', isReady, { signal, timeoutMs: 120_000 });
  launcher.start(
    'kube-controller-manager',
    commandLine(controllerManager, {
      ...controllerFlags(innerKubeconfig),
      'service-account-private-key-file': credentials.path('service-accounts.key'),
      'root-ca-file': credentials.path('ca.crt'),
      'flex-volume-plugin-dir': join(folder, 'volume-plugins'),
      ...layout.controllerManagerFlags,
    }),
  );
  return { client, credentials, kubeconfig, innerKubeconfig };
}

/** The default service account shows that the controller manager is at work. */
export async function waitForControllers(client: Client, signal: AbortSignal): Promise<void> {
  const account = { namespace: 'default', name: 'default' };
  await waitFor('the controller manager', () => client.get(ServiceAccount, account), { signal, timeoutMs: 120_000 });
}

function apiServerFlags({ path }: ClusterCredentials): Flags {
  return {
    'service-cluster-ip-range': SERVICE_RANGE,
    'authorization-mode': 'RBAC',
    'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
    'allow-privileged': true,
    'tls-cert-file': path('api.crt'),
    'tls-private-key-file': path('api.key'),
    'client-ca-file': path('ca.crt'),
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': path('service-accounts.key'),
    'service-account-signing-key-file': path('service-accounts.key'),
    'kubelet-client-certificate': path('admin.crt'),
    'kubelet-client-key': path('admin.key'),
    'kubelet-preferred-address-types': 'InternalIP',
    'proxy-client-cert-file': path('front-proxy.crt'),
    'proxy-client-key-file': path('front-proxy.key'),
    'requestheader-client-ca-file': path('ca.crt'),
    'requestheader-allowed-names': 'front-proxy',
    'requestheader-username-headers': 'X-Remote-User',
    'requestheader-group-headers': 'X-Remote-Group',
    'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
  };
}
