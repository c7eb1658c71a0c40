// A server that answers for simulated pods.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from '@ballast/framework';
import { onTestFinished } from 'vitest';

export const podName = (ordinal) => `logs-nodes-${ordinal}`;

/** Answers as a cluster whose members are `state.members`, and which has no manager unless `state.isElected`. */
export async function serve(state, members = () => state.members.map(podName)) {
  const transient = (state.transient = {});
  const server = createServer(async (request, response) => {
    const [{ pathname, search }, body] = [new URL(request.url, 'http://fake'), await text(request)];
    const described = (name) => [name, { name, version: '2.19.1', roles: ['cluster_manager', 'data'] }];
    const nodes = Object.fromEntries((await members()).map(described));
    for (const [key, value] of Object.entries(body ? (JSON.parse(body).transient ?? {}) : {}))
      transient[key] = value ?? undefined;
    if (pathname.includes('voting')) state.excluded = new URLSearchParams(search).get('node_names');
    const cluster_coordination = {
      last_committed_config: Object.keys(nodes).filter((name) => name !== state.excluded),
      voting_config_exclusions: state.excluded ? [{ node_name: state.excluded }] : [],
    };
    const shards = {
      0: [{ primary: true, ...(state.isRed ? { state: 'UNASSIGNED' } : { state: 'STARTED', node: podName(0) }) }],
    };
    const reply = {
      ...{ nodes, transient, status: state.isRed ? 'red' : 'green', timed_out: false, cluster_uuid: state.uuid },
      ...{
        metadata: { cluster_coordination },
        routing_table: { indices: state.isEmpty ? {} : { orders: { shards } } },
      },
      master_node: state.isElected ? podName(0) : null,
    };
    const code = state.isElected || search.includes('local=true') ? 200 : 503;
    response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
  onTestFinished(() => server.close().closeAllConnections());
  return listen(server, { host: '127.0.0.1', port: 0 });
}
