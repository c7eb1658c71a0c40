import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Archives } from '../../store/archives.ts';
import type { KrewIndex } from '../../store/krew-index.ts';

/** What requests are answered from. */
export interface ServerState {
  index: KrewIndex;
  archives: Archives;
  /** Whether this replica is building a Plugin. */
  isBuilding: (name: string) => boolean;
}

export interface RequestContext extends ServerState {
  request: IncomingMessage;
  response: ServerResponse;
  query: URLSearchParams;
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${message}\n`);
}

/** The location is relative, so that it holds behind any proxy. */
export function redirect(response: ServerResponse, status: number, path: string, query: URLSearchParams): void {
  response.writeHead(status, { location: `${path}?${query.toString()}`, 'content-length': 0 }).end();
}
