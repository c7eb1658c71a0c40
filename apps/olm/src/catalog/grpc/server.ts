import { type EventEmitter, once } from 'node:events';
import { isIPv6, type Socket } from 'node:net';
import { promisify } from 'node:util';
import { formatJson, messageOf, z } from '@ballast/framework';
import { fromJsonString, toBinary } from '@bufbuild/protobuf';
import { StructSchema } from '@bufbuild/protobuf/wkt';
import {
  type handleServerStreamingCall,
  type handleUnaryCall,
  Server,
  ServerCredentials,
  status,
  type StatusObject,
} from '@grpc/grpc-js';
import type { Catalog } from '../content/model.ts';
import { addHealth, HEALTH } from './health.ts';
import { MESSAGE_LIMITS, REGISTRY, serviceOf } from './protocol.ts';
import { NotFound, queriesOn, type Query } from './queries.ts';
import { addReflection } from './reflection.ts';

interface RegistryServer extends Disposable {
  port: number;
}

/** A server for connections that something else has accepted. */
export interface SocketServer extends Disposable {
  accept(socket: Socket): void;
}

/** Decides when a call is answered, by calling `start`. `ended` aborts once its reply is sent, or it is given up. */
export type Admit = (peer: string, ended: AbortSignal, start: () => void) => void;

/** In place of a catalog: health and reflection answer, and each query is refused with these words. */
export interface Denial {
  denied: string;
}

class Denied extends Error {}

interface CallLimits {
  streams: number;
  admit: Admit;
}

const requestSchema = z.record(z.string(), z.string());
const STANDALONE: CallLimits = { streams: 100, admit: (_peer, _ended, start) => start() };

/** Serves a catalog over gRPC without TLS, with health and reflection. */
export async function serveCatalog(catalog: Catalog, host: string, port: number): Promise<RegistryServer> {
  const server = serverFor(catalog, STANDALONE);
  const address = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  try {
    const bound = await promisify(server.bindAsync.bind(server))(address, ServerCredentials.createInsecure());
    return { port: bound, [Symbol.dispose]: () => server.forceShutdown() };
  } catch (cause) {
    throw new Error(`Cannot listen on ${address} (${messageOf(cause)}). Choose another with --port.`, { cause });
  }
}

export function socketServer(catalog: Catalog | Denial, limits: CallLimits): SocketServer {
  const server = serverFor(catalog, limits);
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  return { accept: (socket) => injector.injectConnection(socket), [Symbol.dispose]: () => server.forceShutdown() };
}

function serverFor(catalog: Catalog | Denial, { streams, admit }: CallLimits): Server {
  const server = new Server({
    'grpc.max_receive_message_length': MESSAGE_LIMITS.requestBytes,
    'grpc.max_concurrent_streams': streams,
    'grpc.enable_channelz': 0,
  });
  addRegistry(server, catalog, admit);
  addHealth(server);
  addReflection(server, [REGISTRY, HEALTH]);
  return server;
}

function addRegistry(server: Server, catalog: Catalog | Denial, admit: Admit): void {
  const queries = 'denied' in catalog ? {} : queriesOn(catalog);
  const services = ['api.Registry', 'api.ExperimentalRegistry'].map((name) => serviceOf(REGISTRY, name));
  for (const [name, method] of services.flatMap((service) => Object.entries(service))) {
    const query = 'denied' in catalog ? denying(catalog) : queries[name];
    if (!query) throw new Error(`Nothing answers ${method.path}`);
    const responseSerialize = name === 'ExperimentalListPackageCustomSchemas' ? asStruct : method.responseSerialize;
    server.addService(
      { [name]: { ...method, responseSerialize } },
      { [name]: method.responseStream ? streaming(query, admit) : unary(query, admit) },
    );
  }
}

function denying({ denied }: Denial): Query {
  return () => {
    throw new Denied(denied);
  };
}

/** The loader's own encoder does not take plain JSON for a `Struct`. */
function asStruct(object: unknown): Buffer {
  return Buffer.from(toBinary(StructSchema, fromJsonString(StructSchema, formatJson(object))));
}

/** grpc-js says `cancelled` at the end of every call, however it ends. */
function endOf(call: EventEmitter): AbortSignal {
  const ended = new AbortController();
  call.once('cancelled', () => ended.abort());
  return ended.signal;
}

function unary(query: Query, admit: Admit): handleUnaryCall<unknown, unknown> {
  return (call, reply) =>
    admit(call.getPeer(), endOf(call), () => {
      try {
        const [answer] = query(requestSchema.parse(call.request));
        reply(null, answer);
      } catch (error) {
        reply(statusOf(error));
      }
    });
}

function streaming(query: Query, admit: Admit): handleServerStreamingCall<unknown, unknown> {
  return (call) => {
    const signal = endOf(call);
    const send = async (): Promise<void> => {
      for (const answer of query(requestSchema.parse(call.request))) {
        if (!call.write(answer)) await once(call, 'drain', { signal });
      }
      call.end();
    };
    admit(call.getPeer(), signal, () => {
      send().catch((error: unknown) => call.cancelled || call.emit('error', statusOf(error)));
    });
  };
}

function statusOf(error: unknown): Partial<StatusObject> {
  if (error instanceof Denied) return { code: status.PERMISSION_DENIED, details: error.message };
  return { code: error instanceof NotFound ? status.NOT_FOUND : status.INTERNAL, details: messageOf(error) };
}
