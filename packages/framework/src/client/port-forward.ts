import { createServer, type Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { Pod, Service } from '../core/api/kinds.ts';
import { keyOf } from '../core/api/object.ts';
import { isPodReady } from '../core/api/workloads.ts';
import { isRecord } from '../core/values/json.ts';
import { listen } from '../http/listen.ts';
import type { Client } from './client.ts';
import type { Connection, Credentials } from './connection.ts';
import { renewed } from './server-access.ts';
import { webSocketConfig } from './web-socket.ts';

/** One port of a Service. */
export interface ServicePort {
  namespace: string;
  name: string;
  port: number;
}

/** An address that leads to a Service, until it is closed. */
export interface ServiceAddress {
  host: string;
  port: number;
  close(): void;
}

/** An address for a Service: its own name in a pod, and a port-forward anywhere else. Close it when done. */
export function reachService(client: Client, service: ServicePort): Promise<ServiceAddress> {
  if (!client.connection.inCluster) return forwardService(client, service);
  return Promise.resolve({ host: `${service.name}.${service.namespace}.svc`, port: service.port, close: () => {} });
}

/**
 * Listens on loopback, and forwards each connection through the API server to a pod that is ready at that moment.
 * The Service need not exist yet. `localPort` 0 takes any free port.
 */
export function forwardService(client: Client, service: ServicePort, localPort = 0): Promise<ServiceAddress> {
  return forward(client, () => pickTarget(client, service), localPort);
}

/** One pod's own address from a pod, and a port-forward anywhere else. The pod need not be ready. */
export function reachPod(client: Client, { metadata, status }: Pod, port: number): Promise<ServiceAddress> {
  if (client.connection.inCluster) return Promise.resolve({ host: status?.podIP ?? '', port, close: () => {} });
  return forward(client, () => Promise.resolve({ namespace: metadata.namespace, pod: metadata.name, port }), 0);
}

interface Target {
  namespace: string;
  pod: string;
  port: number;
}

async function forward(client: Client, choose: () => Promise<Target>, localPort: number): Promise<ServiceAddress> {
  // Log in now, while a failure can be thrown. Later the caller would see only a connection reset.
  await client.connection.credentials(false);
  const host = '127.0.0.1';
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
    // The caller sees a reset, as it would from a Service with no ready pod.
    choose()
      .then((target) => tunnel(client.connection, target, socket))
      .catch(() => socket.destroy());
  });
  const port = await listen(server, { host, port: localPort });
  server.unref();
  const close = (): void => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { host, port, close };
}

async function tunnel(connection: Connection, target: Target, socket: Socket): Promise<void> {
  const credentials = await connection.credentials(false);
  try {
    await tunnelAs(credentials, connection, target, socket);
  } catch (error) {
    // The WebSocket library gives the status only in words.
    if (!isRecord(error) || error.message !== 'Unexpected server response: 401') throw error;
    await tunnelAs(await renewed(connection, credentials), connection, target, socket);
  }
}

async function tunnelAs(
  credentials: Credentials,
  connection: Connection,
  { namespace, pod, port }: Target,
  socket: Socket,
): Promise<void> {
  const { PortForward } = await import('./client-node.ts');
  const forwarder = new PortForward(await webSocketConfig(connection, credentials));
  const errors = new PassThrough().once('data', () => socket.destroy());
  const opened = await forwarder.portForward(namespace, pod, [port], socket, errors, socket);
  const webSocket = typeof opened === 'function' ? opened() : opened;
  webSocket?.on('close', () => socket.end());
  if (socket.destroyed) webSocket?.terminate();
  else socket.on('close', () => webSocket?.terminate());
}

async function pickTarget(client: Client, ref: ServicePort): Promise<Target> {
  const spec = (await client.get(Service, ref))?.spec;
  const pods = spec?.selector
    ? await client.list(Pod, { namespace: ref.namespace, selector: { matchLabels: spec.selector } })
    : [];
  const pod = pods.find(isPodReady);
  const target = spec?.ports?.find(({ port }) => port === ref.port)?.targetPort;
  const named = pod?.spec?.containers.flatMap(({ ports = [] }) => ports).find(({ name }) => name === target);
  const port = typeof target === 'number' ? target : named?.containerPort;
  if (!pod || !port) throw new Error(`Service ${keyOf(ref)} has no ready pod behind port ${ref.port}`);
  return { namespace: ref.namespace, pod: pod.metadata.name, port };
}
