// Specs of clusters that are small enough to share a machine.
import { defineKind, type Draft, type Kind, type NamespacedObject } from '@ballast/framework';

type Fields = Record<string, unknown>;

export const SMALL = { jvm: '-Xms512m -Xmx512m -XX:TieredStopAtLevel=1', resources: { requests: { cpu: '100m' } } };
export const SHARED_MACHINE = {
  'node.store.allow_mmap': 'false',
  'cluster.routing.allocation.disk.threshold_enabled': 'false',
};
export const SECURED = { tls: { transport: { generate: true }, http: { generate: true } } };
/** For an image without the security plugin. */
export const OPEN = { tls: { http: { enabled: false } } };
export const SECURITY_API = '/_plugins/_security/api';

export function kindOf(
  kind: string,
  group = 'opensearch.org',
): Kind<NamespacedObject & { status?: { state?: string } }, Draft & { spec: object }> {
  return defineKind({ group, version: 'v1', kind });
}

export function pool(
  component: string,
  replicas: number,
  roles = ['cluster_manager', 'data'],
  more: Fields = {},
): Fields {
  return { component, replicas, roles, diskSize: '1Gi', ...SMALL, ...more };
}

export function specOf(
  nodePools: Fields[],
  { general = {}, ...rest }: Fields & { general?: Fields & { additionalConfig?: Fields } } = {},
): Fields {
  const additionalConfig = { ...SHARED_MACHINE, ...general.additionalConfig };
  return {
    general: { serviceName: 'search', version: '2.19.1', setVMMaxMapCount: false, ...general, additionalConfig },
    bootstrap: SMALL,
    security: OPEN,
    nodePools,
    ...rest,
  };
}
