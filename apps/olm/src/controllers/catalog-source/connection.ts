// `connectionState` and `registryService`, by which clients wait for a catalog and then find it.
import { type KubeObject, type StatusOf, timestamp } from '@ballast/framework';
import type { CatalogSource } from '@ballast/olm-api';
import { GRPC_PORT } from '../../catalog/sources/pod-manifests.ts';

type Status = StatusOf<CatalogSource>;

interface ConnectionFacts {
  state: string;
  /** The Service that answers for the catalog. */
  service?: KubeObject;
  /** The CatalogSource's own server, if that has answered. */
  address?: string;
  /** Its ConfigMap's `lastUpdateTime`. */
  updatedAt?: string;
  /** This process has just replaced its content. */
  isNew?: boolean;
}

/** No address is given that does not answer, and no time moves unless something has happened. */
export function connectionStatus(
  stored: Status | undefined,
  facts: ConnectionFacts,
  now: number,
): Pick<Status, 'connectionState' | 'registryService'> {
  const { state, service, updatedAt = '', isNew } = facts;
  const { name, namespace = '', creationTimestamp } = service?.metadata ?? {};
  const address = name ? `${name}.${namespace}.svc:${GRPC_PORT}` : facts.address;
  const old = stored?.connectionState;
  // Clients wait for `lastConnect` to pass `lastUpdateTime`. Both are in whole seconds, so this one is rounded up.
  const earliest = Date.parse(updatedAt) + 1000 || 0;
  const isSame = old?.lastObservedState === state && !isNew && Date.parse(old.lastConnect ?? '') >= earliest;
  const lastConnect = isSame ? old.lastConnect : timestamp(new Date(Math.max(now, earliest)));
  const registryService = name
    ? { serviceName: name, serviceNamespace: namespace, port: String(GRPC_PORT), createdAt: creationTimestamp }
    : address && { createdAt: stored?.registryService?.createdAt ?? timestamp(new Date(now)) };
  return {
    connectionState: { address, lastObservedState: state, lastConnect },
    registryService: registryService ? { protocol: 'grpc', ...registryService } : undefined,
  };
}
