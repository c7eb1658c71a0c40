import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { DraftOf } from '@ballast/framework';
import type { Container, Deployment } from '@ballast/framework/kinds';
import { mergedByName } from './config.ts';

/** Changes with the CA, which rolls the pods. */
export const CA_HASH = 'olmcahash';

const VOLUMES = [
  { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates', file: 'apiserver' },
  { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs', file: 'tls' },
];

export function serviceNameOf(deployment: string): string {
  return `${deployment.replaceAll('.', '-')}-service`;
}

export function secretNameOf(deployment: string): string {
  return `${serviceNameOf(deployment)}-cert`;
}

export function hashOfCa(pem: string): string {
  return createHash('sha256').update(pem).digest('hex');
}

/**
 * Mounts a Deployment's certificate in each container and init container, where API servers and where webhook servers
 * look for one. `live` is the Deployment as it runs now.
 */
export function withCertificate(
  draft: DraftOf<typeof Deployment>,
  authority: string,
  live?: Deployment,
): DraftOf<typeof Deployment> {
  const { metadata, spec } = draft;
  const pod = spec?.template.spec;
  if (!pod) return draft;
  const volumes = VOLUMES.map(({ name, file }) => ({
    name,
    secret: {
      secretName: secretNameOf(metadata.name),
      items: ['crt', 'key'].map((type) => ({ key: `tls.${type}`, path: `${file}.${type}` })),
    },
  }));
  const annotations = { ...spec.template.metadata?.annotations, [CA_HASH]: hashOfCa(authority) };
  // A new mount would restart a running operator, so it waits for the next CA, which restarts the pods anyway.
  const { metadata: liveMetadata, spec: livePod } = live?.spec?.template ?? {};
  const running = liveMetadata?.annotations?.[CA_HASH] === hashOfCa(authority) ? livePod?.initContainers : undefined;
  const initContainers = pod.initContainers?.map((container) =>
    mountedInInit(
      container,
      running?.find(({ name }) => name === container.name),
    ),
  );
  const template = {
    metadata: { ...spec.template.metadata, annotations },
    spec: {
      ...pod,
      volumes: mergedByName(pod.volumes, volumes),
      containers: pod.containers.map(mounted),
      initContainers,
    },
  };
  return { metadata, spec: { ...spec, template } };
}

/** A mount with one of our volumes' names keeps its own path. Any other mount on one of our paths is replaced. */
function mounted(container: Container): Container {
  let volumeMounts = container.volumeMounts ?? [];
  for (const { name, mountPath } of VOLUMES) {
    if (volumeMounts.some((mount) => mount.name === name)) continue;
    const place = volumeMounts.findIndex((mount) => mount.mountPath.replace(/\/$/, '') === mountPath);
    volumeMounts = place < 0 ? [...volumeMounts, { name, mountPath }] : volumeMounts.with(place, { name, mountPath });
  }
  return { ...container, volumeMounts };
}

/**
 * Adds only the mounts that the `running` container has, if there is one. An init container with a volume of its own in
 * that folder keeps it: it may write there, and ours is read-only.
 */
function mountedInInit(container: Container, running: Container | undefined): Container {
  const own = container.volumeMounts ?? [];
  const added = VOLUMES.map(({ name, mountPath }) => ({ name, mountPath }))
    .filter(({ name }) => !running || running.volumeMounts?.some((mount) => mount.name === name))
    .filter(({ name, mountPath }) =>
      own.every((mount) => mount.name !== name && !mount.mountPath.startsWith(posix.dirname(mountPath))),
    );
  return added.length > 0 ? { ...container, volumeMounts: [...own, ...added] } : container;
}
