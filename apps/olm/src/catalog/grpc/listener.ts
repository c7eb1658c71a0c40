// Serves a CatalogSource's content from OLM's own process. Any pod can connect, so nothing here may grow without limit.
import { createServer, type Socket } from 'node:net';
import { KeyedLimiter, listen, untilAborted } from '@ballast/framework';
import type { Catalog } from '../content/model.ts';
import type { Admit, Denial, SocketServer } from './server.ts';

/** docs/olm/limits.md states each of these. */
export const LISTENER_LIMITS = {
  connections: 64,
  allConnections: 256,
  streams: 8,
  /** Further calls wait. Each may hold a bundle's manifests, or a list of all bundles. */
  calls: 2,
  allCalls: 8,
  callMs: 2 * 60_000,
} as const;

const KEEP_ALIVE_MS = 60_000;
const allSockets = new Set<Socket>();
const allCalls = new KeyedLimiter(LISTENER_LIMITS.allCalls);

/** A port of its own for one catalog, since the registry API has no way to name one. */
export class CatalogListener implements Disposable {
  readonly #sockets = new Set<Socket>();
  readonly #calls = new KeyedLimiter(LISTENER_LIMITS.calls);
  readonly #listener = createServer(
    { noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS },
    (socket) => this.#accept(socket),
  );
  #catalog: Catalog | Denial;
  #server: Promise<SocketServer> | undefined;
  readonly port: Promise<number>;

  /** Listens on a free port. Default `host`: every interface. */
  constructor(catalog: Catalog | Denial, host?: string) {
    this.#catalog = catalog;
    // An error after the start, such as a lack of descriptors, affects only the connection that met it.
    this.#listener.on('error', () => {}).maxConnections = LISTENER_LIMITS.connections;
    this.port = listen(this.#listener, { host, port: 0 });
  }

  /** New content ends every connection, as a catalog pod's restart does. That is how clients learn of it. */
  serve(catalog: Catalog | Denial): void {
    if (catalog === this.#catalog) return;
    this.#catalog = catalog;
    this.#hangUp();
  }

  [Symbol.dispose](): void {
    this.#listener.close();
    this.#hangUp();
  }

  #hangUp(): void {
    for (const socket of this.#sockets) socket.destroy();
    this.#server?.then(
      (server) => server[Symbol.dispose](),
      () => {},
    );
    this.#server = undefined;
  }

  #accept(socket: Socket): void {
    if (allSockets.size >= LISTENER_LIMITS.allConnections) return void socket.destroy();
    const sets = [this.#sockets, allSockets];
    for (const set of sets) set.add(socket);
    socket.on('error', () => {}).on('close', () => sets.forEach((set) => set.delete(socket)));
    const catalog = this.#catalog;
    // Most catalogs are never asked, and gRPC costs 10 MiB.
    this.#server ??= import('./server.ts').then(({ socketServer }) =>
      socketServer(catalog, { streams: LISTENER_LIMITS.streams, admit: this.#admit }),
    );
    this.#server.then((server) => socket.destroyed || server.accept(socket)).catch(() => socket.destroy());
  }

  readonly #admit: Admit = (peer, ended, start) => {
    const run = async (): Promise<void> => {
      // A client that stops reading would otherwise keep its turn for ever.
      const late = setTimeout(() => this.#socketOf(peer)?.destroy(), LISTENER_LIMITS.callMs);
      start();
      await untilAborted(ended);
      clearTimeout(late);
    };
    // This rejects only for a call that ends while it waits.
    this.#calls.run('', () => allCalls.run('', run, ended), ended).catch(() => {});
  };

  #socketOf(peer: string): Socket | undefined {
    return this.#sockets
      .values()
      .find(({ remoteAddress = '', remotePort = 0 }) => peer === `${remoteAddress}:${remotePort}`);
  }
}
