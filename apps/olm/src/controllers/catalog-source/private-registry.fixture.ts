import { once } from 'node:events';
import { createServer as createPlainServer, request as forward } from 'node:http';
import { createServer } from 'node:https';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { onTestFinished } from 'vitest';

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A front for a real registry, with a CA of its own and the login `reader:secret`. Setting `down` fails every call. */
export async function privateFront(registry, hosts = ['127.0.0.1']) {
  const authority = await createAuthority({ commonName: 'test' });
  const front = { ca: authority.cert, down: false };
  const server = createServer(
    await issueCertificate(authority, { commonName: 'registry', hosts }),
    (request, response) => {
      if (front.down) return response.writeHead(404).end();
      if (request.headers.authorization !== `Basic ${btoa('reader:secret')}`) {
        return response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
      }
      const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      request.pipe(forward(`http://${registry}${request.url}`, { headers: request.headers }, relay));
    },
  );
  front.port = await listening(server);
  front.host = `127.0.0.1:${front.port}`;
  return front;
}

/**
 * A front that lists its requests as `METHOD PATH`. While `refusal` holds a status and headers, that is every reply.
 * Replies wait for the promise `held`.
 */
export async function countingFront(registry) {
  const front = { requests: [], count: (pattern) => front.requests.filter((one) => pattern.test(one)).length };
  const server = createPlainServer(async ({ method, url, headers }, response) => {
    front.requests.push(`${method} ${url}`);
    await front.held;
    if (front.refusal) return response.writeHead(...front.refusal).end();
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    forward(`http://${registry}${url}`, { method, headers }, relay).end();
  });
  front.host = `127.0.0.1:${await listening(server)}`;
  return front;
}

export function pullSecret(namespace, host) {
  const auths = { [host]: { auth: btoa('reader:secret') } };
  const stringData = { '.dockerconfigjson': JSON.stringify({ auths }) };
  return { metadata: { namespace, name: 'login' }, type: 'kubernetes.io/dockerconfigjson', stringData };
}
