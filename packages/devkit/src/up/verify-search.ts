import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Client, secretText, z } from '@ballast/framework';
import { addressOf, basicAuthorization, HttpClient } from '@ballast/framework/http';
import { Secret } from '@ballast/framework/kinds';
import { SEARCH_NODES, SEARCH_SERVICE } from './samples.ts';

/** Longer than OpenSearch is asked to wait for green. */
const IDLE_TIMEOUT_MS = 120_000;
const searchReply = z.object({ hits: z.object({ hits: z.array(z.object({ _id: z.string() })) }) });
const healthReply = z.object({ status: z.string(), number_of_nodes: z.number() });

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
  const health = healthReply.parse(await call('GET', '/_cluster/health?wait_for_status=green&timeout=60s'));
  if (health.status !== 'green' || health.number_of_nodes !== SEARCH_NODES)
    throw new Error(`OpenSearch is ${health.status} with ${health.number_of_nodes} nodes`);
  const { statusCode = 0 } = (await send('GET', '/notes/_search', 'admin')).resume();
  if (statusCode !== 401) throw new Error(`OpenSearch answered a wrong password with ${statusCode}`);
}
