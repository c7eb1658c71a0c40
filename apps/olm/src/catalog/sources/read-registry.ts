import { type CatalogSource, GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import { CatalogBuilder } from '../content/builder.ts';
import { FROM_REMOTE } from '../content/limits.ts';
import { ALL_CATALOGS, type ByteBudget, TENANTS_CATALOGS } from '../content/memory.ts';
import { addRegistry } from '../readers/registry/registry.ts';
import type { Content } from './store.ts';

export interface Connection extends Disposable {
  onLost(listener: () => void): void;
}

/** The caller disposes of both the catalog and the connection. */
export interface RegistryContent extends Content {
  connection: Connection;
}

/** The memory that a CatalogSource's content counts against. */
export function poolOf({ metadata }: CatalogSource): ByteBudget {
  return metadata.namespace === GLOBAL_CATALOG_NAMESPACE ? ALL_CATALOGS : TENANTS_CATALOGS;
}

/** Reads the whole catalog of a gRPC server. `name` stands for it in messages. */
export async function readRegistry(
  address: string,
  name: string,
  { signal, pool }: { signal?: AbortSignal; pool?: ByteBudget } = {},
): Promise<RegistryContent> {
  // Most installations never need gRPC, which costs 10 MiB.
  const { RegistryClient } = await import('../grpc/client.ts');
  using stack = new DisposableStack();
  const client = stack.use(await RegistryClient.connect(address));
  let digest = '';
  const read = async (builder: CatalogBuilder): Promise<void> => {
    digest = await addRegistry(builder, { client, file: name, signal });
  };
  const catalog = await CatalogBuilder.build(read, { ...FROM_REMOTE, pool });
  stack.move();
  return { catalog, digest, connection: client };
}
