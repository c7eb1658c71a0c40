import { nodeImage, opensearchImage } from '@ballast/cluster';
import { createLayer } from '@ballast/oci';

const HOME = 'usr/share/opensearch-dashboards';

// It starts only if the files that its configuration names are there, and is ready only while OpenSearch takes its login.
const SERVER = `
const { readFileSync } = require('node:fs');
const text = readFileSync('config/opensearch_dashboards.yml', 'utf8');
const setting = (key) => new RegExp('^' + key + ':\\\\s+(?:- )?(.*)$', 'm').exec(text)?.[1];
const { OPENSEARCH_HOSTS, OPENSEARCH_USERNAME, OPENSEARCH_PASSWORD, SERVER_HOST } = process.env;
const ca = readFileSync(setting('opensearch.ssl.certificateAuthorities'));
const tls = { key: readFileSync(setting('server.ssl.key')), cert: readFileSync(setting('server.ssl.certificate')) };
const https = require('node:https');
https.createServer(tls, (request, response) => {
  if (!request.url.startsWith(setting('server.basePath') + '/')) return response.writeHead(404).end();
  https
    .get(OPENSEARCH_HOSTS + '/_nodes/http', { ca, auth: OPENSEARCH_USERNAME + ':' + OPENSEARCH_PASSWORD }, (reply) => response.writeHead(reply.resume().statusCode).end())
    .on('error', (error) => response.writeHead(503).end(error.message));
}).listen(5601, SERVER_HOST);
process.on('SIGTERM', () => process.exit());
console.log(text);
`;

/** A fake of `opensearchproject/opensearch-dashboards`, with security and TLS. */
export async function dashboardsImage() {
  const [{ layers, config }, withBash] = [await nodeImage(), await opensearchImage('2.19.1')];
  const own = await createLayer([
    { path: `${HOME}/server.js`, content: SERVER },
    { path: `${HOME}/config`, directory: true, owner: 1000 },
    {
      path: `${HOME}/opensearch-dashboards-docker-entrypoint.sh`,
      content: '#!/bin/sh\nexec node server.js\n',
      mode: 0o755,
    },
    { path: `${HOME}/bin/opensearch-dashboards-plugin`, content: '#!/bin/sh\necho "plugin $*"\n', mode: 0o755 },
  ]);
  return {
    layers: [...withBash.layers, layers.at(-1), own],
    config: {
      Env: config.Env,
      User: '1000',
      WorkingDir: `/${HOME}`,
      Entrypoint: ['./opensearch-dashboards-docker-entrypoint.sh'],
    },
  };
}
