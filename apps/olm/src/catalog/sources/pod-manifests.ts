// The objects of a catalog pod. The kubelet pulls an image that OLM cannot, and it is served over gRPC.
import {
  type DraftOf,
  IMAGE_NODE_FLAGS,
  jsonHash,
  parseQuantity,
  RESTRICTED_CONTAINER,
  RESTRICTED_POD,
} from '@ballast/framework';
import type { Container, Deployment, NetworkPolicy, Service } from '@ballast/framework/kinds';
import { parseReference } from '@ballast/oci';
import { type CatalogSource, GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';

/** A pod that serves one catalog or bundle image. */
export interface CatalogPod {
  /** Gives the namespace, the pull secrets and `grpcPodConfig`. */
  source: CatalogSource;
  /** Tells apart the pods of one source. */
  purpose: string;
  image: string;
  /** Copies OLM from `olmImage` into the pod, to serve this folder. Default: the image runs its own server. */
  ownServer?: { folder: string; olmImage: string };
  /** A new value pulls the image again. */
  polledAt?: string;
}

export const SERVING_LABEL = 'ballast.dev/serving';
export const POLLED_AT = 'ballast.dev/polled-at';
export const GRPC_PORT = 50051;

const RUNTIME = '/.olm';
const USER = 1001;

export function servingName({ source: { metadata }, purpose }: Pick<CatalogPod, 'source' | 'purpose'>): string {
  const stem = metadata.name.replaceAll('.', '-').slice(0, 40);
  return `catalog-${stem}-${jsonHash([metadata.name, purpose]).slice(0, 10)}`;
}

export function serviceFor(pod: CatalogPod): DraftOf<typeof Service> {
  const name = servingName(pod);
  return {
    metadata: { name, namespace: pod.source.metadata.namespace },
    spec: { selector: { [SERVING_LABEL]: name }, ports: [{ name: 'grpc', port: GRPC_PORT, targetPort: GRPC_PORT }] },
  };
}

/** The pod's API has no login, so any tenant could read a private catalog or bundle. Only OLM's namespace may call it. */
export function policyFor(pod: CatalogPod): DraftOf<typeof NetworkPolicy> {
  const name = servingName(pod);
  const olm = { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': GLOBAL_CATALOG_NAMESPACE } } };
  return {
    metadata: { name, namespace: pod.source.metadata.namespace, labels: { [SERVING_LABEL]: name } },
    spec: {
      podSelector: { matchLabels: { [SERVING_LABEL]: name } },
      policyTypes: ['Ingress'],
      ingress: [{ from: [olm], ports: [{ protocol: 'TCP', port: GRPC_PORT }] }],
    },
  };
}

/** A Deployment replaces a pod that dies, and keeps the old one serving until a new one works. */
export function deploymentFor(pod: CatalogPod): DraftOf<typeof Deployment> {
  const { source, ownServer, polledAt } = pod;
  const { nodeSelector, tolerations, affinity, priorityClassName, securityContextConfig } =
    source.spec.grpcPodConfig ?? {};
  const name = servingName(pod);
  const labels = { [SERVING_LABEL]: name };
  const restricted = securityContextConfig !== 'legacy';
  const mounts = [{ name: 'runtime', mountPath: RUNTIME }];
  const copier = ownServer && {
    name: 'copy-runtime',
    image: ownServer.olmImage,
    command: ['olm', 'copy-runtime', RUNTIME],
    securityContext: RESTRICTED_CONTAINER,
    volumeMounts: mounts,
  };
  return {
    metadata: { name, namespace: source.metadata.namespace },
    spec: {
      replicas: 1,
      revisionHistoryLimit: 1,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels, annotations: polledAt ? { [POLLED_AT]: polledAt } : undefined },
        spec: {
          nodeSelector: nodeSelector ?? { 'kubernetes.io/os': 'linux' },
          tolerations,
          affinity,
          priorityClassName,
          automountServiceAccountToken: false,
          terminationGracePeriodSeconds: 5,
          imagePullSecrets: source.spec.secrets?.map((secret) => ({ name: secret })),
          securityContext: restricted ? { ...RESTRICTED_POD, runAsUser: USER } : undefined,
          initContainers: copier && [copier],
          containers: [{ ...serverFor(pod, restricted), volumeMounts: ownServer && mounts }],
          volumes: ownServer && [{ name: 'runtime', emptyDir: {} }],
        },
      },
    },
  };
}

function serverFor({ source, image, ownServer, polledAt }: CatalogPod, restricted: boolean): Container {
  const target = source.spec.grpcPodConfig?.memoryTarget;
  const bytes = target === undefined ? undefined : parseQuantity(String(target));
  // The image may hold nothing but data, so Node comes with its own loader and libraries.
  const node = [`${RUNTIME}/loader`, '--library-path', RUNTIME, `${RUNTIME}/node`, ...IMAGE_NODE_FLAGS];
  const serve = ['catalog', 'serve', '--host', '0.0.0.0', '--port', String(GRPC_PORT), '--'];
  return {
    name: 'registry-server',
    image,
    imagePullPolicy: polledAt && !parseReference(image).digest ? 'Always' : undefined,
    command: ownServer && [...node, `${RUNTIME}/olm.mjs`, ...serve, ownServer.folder],
    env: [
      ...(ownServer ? [{ name: 'TMPDIR', value: RUNTIME }] : []),
      ...(bytes ? [{ name: 'GOMEMLIMIT', value: `${Math.ceil(bytes)}B` }] : []),
    ],
    ports: [{ name: 'grpc', containerPort: GRPC_PORT }],
    // There is no start-up or liveness probe, which would kill a large catalog while it loads.
    readinessProbe: { grpc: { port: GRPC_PORT }, periodSeconds: 2, timeoutSeconds: 5 },
    resources: { requests: { cpu: '10m', memory: target === undefined ? '50Mi' : String(target) } },
    // A SQLite index's server writes a copy of its database.
    securityContext: restricted
      ? { ...RESTRICTED_CONTAINER, readOnlyRootFilesystem: ownServer !== undefined }
      : undefined,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}
