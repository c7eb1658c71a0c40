import { createHash } from 'node:crypto';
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

/** Mounts a Deployment's certificate in each container, where API servers and where webhook servers look for one. */
export function withCertificate(draft: DraftOf<typeof Deployment>, authority: string): DraftOf<typeof Deployment> {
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
  const template = {
    metadata: { ...spec.template.metadata, annotations },
    spec: { ...pod, volumes: mergedByName(pod.volumes, volumes), containers: pod.containers.map(mounted) },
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
