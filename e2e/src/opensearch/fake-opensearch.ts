// An HTTP server that answers as an idle OpenSearch cluster does, for pods that are simulated.
import { createServer, type Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Client, listen, type ObjectRef, z } from '@ballast/framework';
import { PersistentVolumeClaim } from '@ballast/framework/kinds';
import { kindOf, pool, specOf } from './specs.ts';

type Answer = [status: number, body: unknown];
export type Route = (method: string, url: URL, body: unknown) => Answer | undefined;

const settingsBody = z.object({ transient: z.record(z.string(), z.unknown()).default({}) });

export class FakeOpenSearch {
  readonly writes: string[] = [];
  /** While this is set, requests are taken and never answered. */
  isSilent = false;
  /** The same, for these paths alone. */
  unanswered: string[] = [];
  health = 'green';
  version = '2.19.1';
  uuid = 'fake';
  readonly nodes: string[];
  /** Members that the cluster lists, and that do not answer. */
  slow: string[] = [];
  /** Each index has one shard. Its copies, primary first, are nodes' names; `null` is unassigned, `+name` recovering. */
  indices: Record<string, (string | null)[]> = {};
  /** The allocation decider that keeps every unassigned replica off every node. */
  decider = 'throttling';
  transient: Record<string, unknown> = {};
  /** How often every shard has been listed. */
  listings = 0;
  readonly #server: Server;

  /** `more` answers what a plugin would. */
  constructor(nodes: string[], more: Route = () => undefined) {
    this.nodes = nodes;
    const described = (names: readonly string[]): object =>
      Object.fromEntries(
        names.map((name) => [name, { name, version: this.version, roles: ['cluster_manager', 'data'] }]),
      );
    const replies: Record<string, (url: URL, body: string) => object> = {
      '/_cluster/health': () => ({ status: this.health, timed_out: false }),
      '/_cluster/settings': (_, body) => this.#settings(body),
      '/_cluster/allocation': () => ({
        node_allocation_decisions: nodes.map(() => ({ deciders: [{ decider: this.decider, decision: 'NO' }] })),
      }),
      '/_flush': () => ({}),
      // With or without the name of an index.
      '/_cluster/state': ({ pathname }) => ({
        ...(pathname.includes('routing_table') && this.#routingTable()),
        cluster_uuid: this.uuid,
        master_node: nodes[0],
        nodes: described(nodes),
        metadata: { cluster_coordination: { last_committed_config: nodes } },
      }),
      '/_nodes/_all': () => ({ nodes: described(nodes.filter((name) => !this.slow.includes(name))) }),
    };
    this.#server = createServer((request, response) => {
      void text(request).then((body) => {
        if (this.isSilent) return;
        const [method, url] = [request.method ?? '', new URL(request.url ?? '', 'http://fake')];
        if (method !== 'GET') this.writes.push(`${method} ${url.pathname}`);
        if (this.unanswered.includes(url.pathname)) return;
        const known = replies[url.pathname.split('/', 3).join('/')]?.(url, body);
        const [status, reply] = known
          ? [200, known]
          : (more(method, url, body && JSON.parse(body)) ?? [400, { error: `no handler for ${url.pathname}` }]);
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
      });
    });
  }

  #settings(body: string): object {
    const change = body ? settingsBody.parse(JSON.parse(body)).transient : {};
    const all = Object.entries({ ...this.transient, ...change });
    this.transient = Object.fromEntries(all.filter(([, value]) => value !== null));
    return { transient: this.transient };
  }

  #routingTable(): object {
    this.listings++;
    const copyOf = (node: string | null, position: number): object => ({
      primary: position === 0,
      node: node?.replace('+', ''),
      state: node === null ? 'UNASSIGNED' : node.startsWith('+') ? 'INITIALIZING' : 'STARTED',
    });
    const indices = Object.entries(this.indices).map(
      ([name, copies]) => [name, { shards: { 0: copies.map(copyOf) } }] as const,
    );
    return { routing_table: { indices: Object.fromEntries(indices) } };
  }

  listen(): Promise<number> {
    return listen(this.#server, { host: '127.0.0.1', port: 0 });
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}

/** Declares a cluster that answers on a loopback port. An old data claim spares it the bootstrap. */
export async function declareAt(
  client: Client,
  ref: Required<ObjectRef>,
  httpPort: number,
  {
    replicas = 1,
    general: given,
    pool: fields,
    ...more
  }: {
    replicas?: number;
    pool?: Record<string, unknown>;
    security?: object;
    general?: object;
    dashboards?: object;
  } = {},
): Promise<void> {
  const volume = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await client.create(PersistentVolumeClaim, { metadata: { ...ref, name: `data-${ref.name}-nodes-0` }, spec: volume });
  const general = { ...given, serviceName: ref.name, operatorClusterURL: '127.0.0.1', httpPort };
  await client.create(kindOf('OpenSearchCluster'), {
    metadata: ref,
    spec: specOf([pool('nodes', replicas, undefined, fields)], { general, ...more }),
  });
}
