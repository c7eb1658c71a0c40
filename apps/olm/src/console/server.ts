// The console's HTTP server. Other pages in the browser, and other users of the machine, can reach its port too.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { ApiError, type Client, formatJson, jsonHash, listen, messageOf } from '@ballast/framework';
import { parseDocuments } from '@ballast/framework/yaml';
import { CLUSTER_HEADER, failureSchema } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';
import { streamChanges } from './changes.ts';
import { PackageReader } from './packages.ts';
import { route } from './routes.ts';

interface ConsoleOptions {
  client: Client;
  port: number;
  signal: AbortSignal;
  /** Holds the page's script and styles. */
  pageFolder: string;
}

/** Twice the largest object that Kubernetes stores, since an edit sends two. */
const MAX_BODY_BYTES = 6 * 2 ** 20;
const ASSETS = { 'page.js': 'text/javascript', 'page.css': 'text/css' };

const pageWith = (nonce: string): string => `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>Operators</title><link rel="icon" href="data:,"><link rel="stylesheet" href="/page.css">
<script type="module" src="/page.js"></script></head><body><div id="root" data-style-nonce="${nonce}"></div></body></html>`;

function headersFor(nonce: string): Record<string, string> {
  const policy = `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-${nonce}'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;
  return {
    'content-security-policy': policy,
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'cache-control': 'no-store',
  };
}

/** Serves until `signal` aborts. Returns its URL. The token is in the fragment, which browsers never send or log. */
export async function startConsole({ client, port: wanted, signal, pageFolder }: ConsoleOptions): Promise<string> {
  const assets = await readAssets(pageFolder);
  const [token, packages] = [randomBytes(32).toString('base64url'), new PackageReader(client, signal)];

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const nonce = randomBytes(16).toString('base64');
    response.setHeaders(new Map(Object.entries(headersFor(nonce))));
    checkOrigin(request);
    const url = new URL(`http://console${request.url ?? ''}`);
    if (!url.pathname.startsWith('/api/')) {
      const { type, content } = assets.get(url.pathname) ?? { type: 'text/html', content: pageWith(nonce) };
      response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(content);
      return;
    }
    checkToken(request, token);
    checkCluster(request, response, client);
    if (url.pathname === '/api/changes') return streamChanges(client, url.searchParams, response);
    const call = { method: request.method ?? '', path: url.pathname, query: url.searchParams };
    const reply = await route({ ...call, body: await bodyOf(request) }, { client, packages });
    response.writeHead(200, { 'content-type': 'application/json' }).end(formatJson(reply ?? null));
  }

  const server = createServer({ requestTimeout: 30_000 }, (request, response) => {
    respond(request, response).catch((error: unknown) => fail(response, error));
  });
  const port = await listen(server, { host: '127.0.0.1', port: wanted });
  signal.addEventListener('abort', () => server.close().closeAllConnections());
  return `http://127.0.0.1:${port}/#token=${token}`;
}

async function readAssets(folder: string): Promise<Map<string, { type: string; content: Buffer }>> {
  try {
    const read = Object.entries(ASSETS).map(
      async ([name, type]) => [`/${name}`, { type, content: await readFile(join(folder, name)) }] as const,
    );
    return new Map(await Promise.all(read));
  } catch (cause) {
    throw new Error(
      `The console's page is not in ${folder}. Keep that folder beside the program; \`npm run build\` makes it.`,
      { cause },
    );
  }
}

/** Stops DNS rebinding: another site's name may resolve to loopback, and only the Host header shows that. */
function checkOrigin({ headers: { host = '', origin }, socket }: IncomingMessage): void {
  if (!['127.0.0.1', 'localhost'].some((name) => host === `${name}:${socket.localPort ?? 0}`))
    throw new StatusError(403, 'Forbidden', 'The console answers only under the address that it printed');
  if (origin !== undefined && origin !== `http://${host}`)
    throw new StatusError(403, 'Forbidden', 'The console answers only its own page');
}

function checkToken({ headers }: IncomingMessage, token: string): void {
  const [given, wanted] = [Buffer.from(headers.authorization ?? ''), Buffer.from(`Bearer ${token}`)];
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted))
    throw new StatusError(
      401,
      'Unauthorized',
      'Open the address that `olm console` printed, which is new at each start. Use a new tab, to keep the edits in this one.',
    );
}

/** An open tab gets the token of a later console on its port. What was typed for one cluster must not go to another. */
function checkCluster({ headers }: IncomingMessage, response: ServerResponse, { connection }: Client): void {
  const { name, cluster } = connection.context;
  const own = jsonHash([
    cluster.server,
    cluster['certificate-authority-data'] ?? cluster['certificate-authority'] ?? '',
  ]);
  response.setHeader(CLUSTER_HEADER, own);
  if ((headers[CLUSTER_HEADER] ?? own) === own) return;
  const remedy = "Start it again with this tab's --context, or reload the page and lose its unsaved edits.";
  throw new StatusError(412, 'PreconditionFailed', `The console now serves another cluster, ${name}. ${remedy}`);
}

async function bodyOf(request: AsyncIterable<Buffer>): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  if (size > MAX_BODY_BYTES) throw new StatusError(413, 'TooLarge', `The request is over ${MAX_BODY_BYTES} bytes`);
  return parseDocuments(Buffer.concat(chunks), 'The request')[0];
}

function fail(response: ServerResponse, error: unknown): void {
  if (response.headersSent) return void response.destroy();
  const code = error instanceof StatusError ? error.code : error instanceof ApiError ? error.status : 400;
  const failure = failureSchema.parse({ ...(error instanceof ApiError && error.details), message: messageOf(error) });
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(failure));
}
