import type { IncomingMessage } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { type Client, secretText, z } from '@ballast/framework';
import { addressOf, basicAuthorization, HttpClient } from '@ballast/framework/http';
import { Secret } from '@ballast/framework/kinds';
import { SEARCH_NODES, SEARCH_SERVICE } from './samples.ts';

/** Longer than OpenSearch is asked to wait for green. */
const IDLE_TIMEOUT_MS = 120_000;
const searchReply = z.object({ hits: z.object({ hits: z.array(z.object({ _id: z.string() })) }) });
const healthReply = z.object({ status: z.string(), number_of_nodes: z.number() });
const decider = z.object({ decider: z.string(), explanation: z.string() });
const explainReply = z.object({
  node_allocation_decisions: z.array(z.object({ deciders: z.array(decider).default([]) })).default([]),
});

/** Why no node takes a shard, such as a disk that is over 85% full. One reason of each kind. */
export function whyUnassigned(reply: unknown): string[] {
  const reasons = explainReply.parse(reply).node_allocation_decisions.flatMap(({ deciders }) => deciders);
  const byKind = new Map(reasons.map((one) => [one.decider, one.explanation]));
  // The node that has the primary always refuses the replica.
  if (byKind.size > 1) byKind.delete('same_shard');
  return [...byKind.values()];
}

/** Uses the sample cluster over verified TLS. It throws unless that works with the admin's password, and only with that. */
export async function indexAndFind(url: string, client: Client, signal: AbortSignal): Promise<void> {
  const { namespace, name } = SEARCH_SERVICE;
  const read = async (secret: string, key: string): Promise<string> =>
    secretText(await client.get(Secret, { namespace, name: `${name}-${secret}` }), key);
  const [ca, password] = [await read('http-cert', 'ca.crt'), await read('admin-password', 'password')];
  const search = new HttpClient({ tls: { ca, servername: name } });
  const send = (method: string, path: string, adminPassword: string, body?: object): Promise<IncomingMessage> =>
    search.send({
      ...addressOf(new URL(url)),
      method,
      path,
      headers: { 'content-type': 'application/json', authorization: basicAuthorization('admin', adminPassword) },
      body: body && JSON.stringify(body),
      signal,
      silenceMs: IDLE_TIMEOUT_MS,
    });
  const call = async (method: string, path: string, body?: object): Promise<unknown> => {
    const response = await send(method, path, password, body);
    const [status = 0, reply] = [response.statusCode, await text(response)];
    if (status >= 300) throw new Error(`OpenSearch answered ${method} ${path} with ${status}: ${reply}`);
    return JSON.parse(reply);
  };
  await call('PUT', '/notes/_doc/1?refresh=true', { text: 'Ballast keeps a ship upright' });
  const { hits } = searchReply.parse(await call('GET', '/notes/_search?q=ship')).hits;
  if (hits[0]?._id !== '1') throw new Error('OpenSearch did not find the document that it had indexed');
  // A wait that runs out is answered with 408, and the health all the same.
  const waited = await send('GET', '/_cluster/health?wait_for_status=green&timeout=60s', password);
  const { status, number_of_nodes: nodes } = healthReply.parse(await json(waited));
  if (status !== 'green' || nodes !== SEARCH_NODES) {
    const why = status === 'green' ? [] : whyUnassigned(await call('GET', '/_cluster/allocation/explain'));
    throw new Error([`OpenSearch is ${status} with ${nodes} of ${SEARCH_NODES} nodes`, ...why].join('\n  '));
  }
  const { statusCode = 0 } = (await send('GET', '/notes/_search', 'admin')).resume();
  if (statusCode !== 401) throw new Error(`OpenSearch answered a wrong password with ${statusCode}`);
}
