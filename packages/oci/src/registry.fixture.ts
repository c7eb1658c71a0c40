import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { digestOf, MEDIA_TYPES } from './manifest.ts';

/** A loopback server that lasts for one test. */
export async function serve(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ method: request.method, url: request.url, authorization: request.headers.authorization });
    handle(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { origin: `http://${host}`, image: `${host}/tool`, requests };
}

/** A request handler that offers one image, under any tag or digest. */
export function imageOf(...layers) {
  const config = Buffer.from('{}');
  const describe = (bytes) => ({ mediaType: MEDIA_TYPES.layer, digest: digestOf(bytes), size: bytes.length });
  const manifest = JSON.stringify({ config: describe(config), layers: layers.map(describe) });
  return ({ url }, response) =>
    response.end([config, ...layers].find((bytes) => url.endsWith(digestOf(bytes))) ?? manifest);
}
