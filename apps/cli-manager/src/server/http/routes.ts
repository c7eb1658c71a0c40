import { createServer, type Server } from 'node:http';
import { messageOf, type TaskContext } from '@ballast/framework';
import { Counter } from 'prom-client';
import { DOWNLOAD_PATH, INDEX_PATH } from '../../api/names.ts';
import { download } from './download.ts';
import { type RequestContext, redirect, refuse, type ServerState } from './context.ts';
import { pack, references } from './git.ts';

const ROUTES = new Map<string, { methods: string[]; handle: (context: RequestContext) => Promise<void> | void }>([
  [`${INDEX_PATH}/info/refs`, { methods: ['GET'], handle: references }],
  [`${INDEX_PATH}/git-upload-pack`, { methods: ['POST'], handle: pack }],
  [DOWNLOAD_PATH, { methods: ['GET', 'HEAD'], handle: download }],
]);

const LIMITS = { maxHeaderSize: 64 * 1024, headersTimeout: 30_000, requestTimeout: 60_000 };
const MAX_CONNECTIONS = 1024;
const IDLE_TIMEOUT_MS = 60_000;

/** The server that git and krew talk to. Once `signal` aborts, it keeps no connection for a further request. */
export function createIndexServer(state: ServerState, { log, metrics, signal }: TaskContext): Server {
  const requests = new Counter({
    name: 'cli_manager_git_api_requests_total',
    help: 'Requests from git and krew, by path',
    labelNames: ['name'],
    registers: [metrics.registry],
  });
  for (const name of ROUTES.keys()) requests.inc({ name }, 0);
  const server = createServer(LIMITS, (request, response) => {
    const { pathname = '', searchParams: query = new URLSearchParams() } =
      URL.parse(`http://host${request.url ?? ''}`) ?? {};
    const route = ROUTES.get(pathname);
    if (signal.aborted) response.setHeader('connection', 'close');
    if (pathname === '/healthz') response.end();
    else if (`${pathname}/` === DOWNLOAD_PATH) redirect(response, 301, 'download/', query);
    else if (!route) refuse(response, 404, 'Not found');
    else if (!route.methods.includes(request.method ?? ''))
      refuse(response.setHeader('allow', route.methods), 405, `Use ${route.methods.join(' or ')}`);
    else {
      requests.inc({ name: pathname });
      Promise.try(route.handle, { ...state, request, response, query }).catch((error: unknown) => {
        log[request.readableAborted ? 'debug' : 'warn']({ path: pathname, error: messageOf(error) }, 'Request failed');
        if (response.headersSent) response.destroy();
        else refuse(response, 500, 'Internal error');
      });
    }
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server.setTimeout(IDLE_TIMEOUT_MS);
}
