// The tenants of a benchmark cluster. Each is a namespace, a group for itself, and a Subscription to one shared package.
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { freePort, killTied, spawnTied } from '@ballast/cluster';
import { type Client, metadataOnly, waitFor } from '@ballast/framework';
import { Namespace, Role } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { NODE } from './node.ts';
import { packageObjects } from './olm-catalog.ts';
import { OLM } from './olm-tenants-contenders.ts';
import { mirror, type Until } from './probes.ts';

const PACKAGE = 'shared';
const SOURCE = { namespace: 'olm', name: 'bench' };
const AT_ONCE = 4;

export const namespaceOf = (tenant: number): string => `tenant-${tenant}`;

export class Tenants {
  /** How many have been created. */
  count = 0;
  /** How many of them have been seen running the catalog's latest version. */
  running = 0;
  #versions = 0;
  readonly #client: Client;
  readonly #succeeded: Until<true>;

  private constructor(client: Client, succeeded: Until<true>) {
    this.#client = client;
    this.#succeeded = succeeded;
  }

  static async on(client: Client): Promise<Tenants> {
    const pick = ({ status }: ClusterServiceVersion): true | undefined => status?.phase === 'Succeeded' || undefined;
    return new Tenants(client, await mirror(client, ClusterServiceVersion, undefined, pick));
  }

  /** Starts a server for a catalog with one more version. The result points the CatalogSource at it. */
  async nextCatalog(folder: string, stack: AsyncDisposableStack): Promise<() => Promise<void>> {
    const [path, port] = [join(folder, `catalog-${this.#versions}.json`), await freePort()];
    const objects = packageObjects(PACKAGE, this.#versions + 1, 'registry.example.com/idle:1');
    await writeFile(path, objects.map((object) => JSON.stringify(object)).join('\n'));
    const command = [...NODE, OLM, 'catalog', 'serve', path, '--port', String(port)];
    const server = stack.adopt(spawnTied(command, { stdio: ['ignore', 'ignore', 'inherit'] }), killTied);
    await waitFor('the catalog server', () => server.exitCode === null && isListening(port));
    return async () => {
      const spec = { sourceType: 'grpc', address: `127.0.0.1:${port}` };
      await this.#client.apply(CatalogSource, { metadata: SOURCE, spec }, { fieldManager: 'bench' });
      [this.#versions, this.running] = [this.#versions + 1, 0];
    };
  }

  async add(count: number): Promise<void> {
    const first = this.count;
    this.count += count;
    await times(count, async (index) => {
      const namespace = namespaceOf(first + index);
      const metadata = { namespace, name: PACKAGE };
      await this.#client.create(Namespace, { metadata: { name: namespace } });
      await this.#client.create(OperatorGroup, { metadata, spec: { targetNamespaces: [namespace] } });
      const spec = { name: PACKAGE, channel: 'stable', source: SOURCE.name, sourceNamespace: SOURCE.namespace };
      await this.#client.create(Subscription, { metadata, spec });
    });
  }

  /** Roles that no operator has to do with, spread over the tenants' namespaces. */
  addRoles(count: number): Promise<void> {
    return times(count, async (index) => {
      const metadata = { namespace: namespaceOf(index % this.count), name: `unrelated-${index}` };
      const rules = [{ apiGroups: [''], resources: ['configmaps'], resourceNames: [metadata.name], verbs: ['get'] }];
      await this.#client.create(Role, { metadata, rules });
    });
  }

  /** Resolves when every tenant runs the latest version. */
  installed(): Promise<void> {
    return this.#succeeded((seen) => {
      while (seen.has(`${namespaceOf(this.running)}/${PACKAGE}.v1.0.${this.#versions - 1}`)) this.running++;
      return this.running >= this.count;
    });
  }

  /** Resolves when no CSV of the version before is left. */
  async retired(signal: AbortSignal): Promise<void> {
    const [kind, name] = [metadataOnly(ClusterServiceVersion), `${PACKAGE}.v1.0.${this.#versions - 2}`];
    const isGone = async (): Promise<boolean> => (await this.#client.list(kind, { name })).length === 0;
    await waitFor('the old CSVs to go', isGone, { signal, intervalMs: 500, timeoutMs: 3_600_000 });
  }
}

async function times(count: number, work: (index: number) => Promise<void>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
  return true;
}
