import { CatalogBuilder } from '../content/builder.ts';
import { FROM_REMOTE } from '../content/limits.ts';
import type { Share } from '../content/shares.ts';
import { addRegistry } from '../readers/registry/registry.ts';
import type { Content } from './store.ts';

export interface Connection extends Disposable {
  onLost(listener: () => void): void;
}

/** The caller disposes of both the catalog and the connection. */
export interface RegistryContent extends Content {
  connection: Connection;
}

/** Reads the whole catalog of a gRPC server. `name` stands for it in messages. */
export async function readRegistry(
  address: string,
  name: string,
  { signal, share }: { signal?: AbortSignal; share?: Share } = {},
): Promise<RegistryContent> {
  // Most installations never need gRPC, which costs 10 MiB.
  const { RegistryClient } = await import('../grpc/client.ts');
  using stack = new DisposableStack();
  const client = stack.use(await RegistryClient.connect(address));
  let digest = '';
  const read = async (builder: CatalogBuilder): Promise<void> => {
    digest = await addRegistry(builder, { client, file: name, signal });
  };
  const catalog = await CatalogBuilder.build(read, { ...FROM_REMOTE, share });
  stack.move();
  return { catalog, digest, connection: client };
}
