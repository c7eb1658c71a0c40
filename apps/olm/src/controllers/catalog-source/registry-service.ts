// Gives each catalog an address, as the Go OLM's pods do: a Service in its namespace, which leads to a port of the leader.
import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import {
  type DraftOf,
  keyOf,
  messageOf,
  type ObjectRef,
  OwnershipError,
  type ReconcileContext,
} from '@ballast/framework';
import { EndpointSlice, Pod, Service } from '@ballast/framework/kinds';
import { type CatalogSource, GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import type { Catalog } from '../../catalog/content/model.ts';
import { CatalogListener } from '../../catalog/grpc/listener.ts';
import { GRPC_PORT, servingName } from '../../catalog/sources/pod-manifests.ts';

type Context = ReconcileContext<CatalogSource>;

/** With `true`, any pod may read a CatalogSource's content. With `false`, it has no address at all. */
const SERVE = 'ballast.dev/serve';
const PRIVATE = { denied: `this catalog is private. To let any pod read it, annotate its CatalogSource ${SERVE}=true` };
const LABELS = { 'ballast.dev/catalog-api': 'true' };
const SERVICE_NAME = /^[a-z]([a-z\d-]{0,61}[a-z\d])?$/;

/** The Service that answers for a catalog, or why there is none. Neither is set if it is not meant to have one. */
export interface Serving {
  service?: Service;
  problem?: string;
}

/** A catalog by address has a server of its own, which may not be open to all that can reach OLM. */
export function wantsService({ metadata, spec }: CatalogSource): boolean {
  return metadata.annotations?.[SERVE] !== 'false' && (spec.sourceType !== 'grpc' || Boolean(spec.image));
}

/** The registry API has no login. A tenant's catalog, or one that needs a pull secret, would leak to every other tenant. */
function isPublic({ metadata, spec }: CatalogSource): boolean {
  const isGlobal = metadata.namespace === GLOBAL_CATALOG_NAMESPACE;
  return metadata.annotations?.[SERVE] === 'true' || (isGlobal && !spec.secrets?.length);
}

/** The listeners of all catalogs, and the objects that lead to them. */
export class RegistryServices implements Disposable {
  readonly #listeners = new Map<string, { uid: string; listener: CatalogListener }>();
  #podIPs: string[] = [];

  /** Call it before pruning. Without `catalog`, it stops serving. It never throws: the catalog is usable regardless. */
  async reconcile(source: CatalogSource, catalog: Catalog | undefined, context: Context): Promise<Serving> {
    const { metadata } = source;
    if (!catalog || !wantsService(source) || this.#listeners.get(keyOf(metadata))?.uid !== metadata.uid)
      this.forget(metadata);
    if (!catalog || !wantsService(source)) return {};
    const served = isPublic(source) ? catalog : PRIVATE;
    const listener = this.#listeners.get(keyOf(metadata))?.listener ?? new CatalogListener(served);
    this.#listeners.set(keyOf(metadata), { uid: metadata.uid, listener });
    listener.serve(served);
    try {
      const port = await listener.port.catch((error: unknown) => {
        this.forget(metadata);
        throw error;
      });
      const podIPs = await this.#ownAddresses(context);
      const service = await applyService(source, context);
      await context.apply(EndpointSlice, sliceFor(source, service, podIPs, port), { recreate: true });
      return { service };
    } catch (error) {
      return { problem: messageOf(error) };
    }
  }

  forget(ref: ObjectRef): void {
    this.#listeners.get(keyOf(ref))?.listener[Symbol.dispose]();
    this.#listeners.delete(keyOf(ref));
  }

  [Symbol.dispose](): void {
    for (const { listener } of this.#listeners.values()) listener[Symbol.dispose]();
    this.#listeners.clear();
  }

  async #ownAddresses({ client }: Context): Promise<string[]> {
    if (this.#podIPs.length > 0) return this.#podIPs;
    const own = { namespace: GLOBAL_CATALOG_NAMESPACE, name: hostname() };
    this.#podIPs = (await client.get(Pod, own))?.status?.podIPs?.map(({ ip }) => ip) ?? [];
    if (this.#podIPs.length > 0) return this.#podIPs;
    throw new Error(`OLM finds no address of its own Pod ${keyOf(own)}. Leave its host name as the pod's name`);
  }
}

/** It has the Go OLM's name, on which clients rely, unless that is someone else's or no name for a Service. */
async function applyService(source: CatalogSource, { apply, cache, client }: Context): Promise<Service> {
  const { namespace, uid } = source.metadata;
  const [usual, spare] = [source.metadata.name.replaceAll('.', '-'), servingName({ source, purpose: 'api' })];
  const applyAs = (name: string): Promise<Service> =>
    apply(Service, {
      metadata: { namespace, name, labels: LABELS },
      spec: { ports: [{ name: 'grpc', port: GRPC_PORT }] },
    });
  // An address that has been reported stays, even once the usual name is free.
  if (!SERVICE_NAME.test(usual) || cache.peek(Service, { namespace, name: spare })) return applyAs(spare);
  try {
    return await applyAs(usual);
  } catch (error) {
    if (!(error instanceof OwnershipError)) throw error;
  }
  const other = await client.get(Service, { namespace, name: usual });
  // The Go OLM made it for this very CatalogSource, and its pods are gone.
  const isLeftOver =
    other?.spec?.selector?.['olm.catalogSource'] && other.metadata.ownerReferences?.some((owner) => owner.uid === uid);
  if (other && !isLeftOver) return applyAs(spare);
  if (other) await client.delete(Service, other.metadata);
  return applyAs(usual);
}

/** A Service cannot select a pod of another namespace, so its endpoint is written out. */
function sliceFor(
  source: CatalogSource,
  { metadata: { namespace, name }, spec }: Service,
  podIPs: readonly string[],
  port: number,
): DraftOf<typeof EndpointSlice> {
  const addressType = spec?.ipFamilies?.[0] ?? 'IPv4';
  const address = podIPs.find((ip) => isIPv6(ip) === (addressType === 'IPv6'));
  if (!address) throw new Error(`Service ${name} is for ${addressType}, and OLM's pod has no such address`);
  const labels = {
    ...LABELS,
    'kubernetes.io/service-name': name,
    'endpointslice.kubernetes.io/managed-by': 'olm.ballast.dev',
  };
  return {
    metadata: { namespace, name: servingName({ source, purpose: 'api' }), labels },
    addressType,
    endpoints: [{ addresses: [address], conditions: { ready: true } }],
    ports: [{ name: 'grpc', port, protocol: 'TCP' }],
  };
}
