import type { EventEmitter } from 'node:events';
import type { ClientRequest } from 'node:http';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Connection, Credentials } from './connection.ts';
import { toClientNodeConfig } from './kubeconfig.ts';
import { httpClientFor, identityHeaders } from './server-access.ts';

interface WebSocketOptions {
  impersonate?: string;
  /** Gets the handshake and its WebSocket before anything is sent, and must end the request. */
  finishRequest?: (handshake: ClientRequest, socket: EventEmitter & { terminate(): void }) => void;
}

/** What client-node opens a WebSocket with. Alone it would log in again each time, and has its own rules for proxies and trust. */
export async function webSocketConfig(
  connection: Connection,
  credentials: Credentials,
  { impersonate, finishRequest }: WebSocketOptions = {},
): Promise<KubeConfig> {
  const config = await toClientNodeConfig({ ...connection.context, user: {} });
  config.applyToHTTPSOptions = (options) => {
    const { agent } = httpClientFor(connection, credentials);
    Object.assign(options, { agent, headers: identityHeaders(connection, credentials, impersonate), finishRequest });
    return Promise.resolve();
  };
  return config;
}
