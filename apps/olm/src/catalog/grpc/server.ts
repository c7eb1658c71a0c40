import { once } from 'node:events';
import { isIPv6 } from 'node:net';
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

const requestSchema = z.record(z.string(), z.string());
const MAX_STREAMS = 100;

/** Serves a catalog over gRPC without TLS, with health and reflection. */
export async function serveCatalog(catalog: Catalog, host: string, port: number): Promise<RegistryServer> {
  const server = new Server({
    'grpc.max_receive_message_length': MESSAGE_LIMITS.requestBytes,
    'grpc.max_concurrent_streams': MAX_STREAMS,
    'grpc.enable_channelz': 0,
  });
  addRegistry(server, queriesOn(catalog));
  addHealth(server);
  addReflection(server, [REGISTRY, HEALTH]);
  const address = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  try {
    const bound = await promisify(server.bindAsync.bind(server))(address, ServerCredentials.createInsecure());
    return { port: bound, [Symbol.dispose]: () => server.forceShutdown() };
  } catch (cause) {
    throw new Error(`Cannot listen on ${address} (${messageOf(cause)}). Choose another with --port.`, { cause });
  }
}

function addRegistry(server: Server, queries: Record<string, Query>): void {
  const services = ['api.Registry', 'api.ExperimentalRegistry'].map((name) => serviceOf(REGISTRY, name));
  for (const [name, method] of services.flatMap((service) => Object.entries(service))) {
    const query = queries[name];
    if (!query) throw new Error(`Nothing answers ${method.path}`);
    const responseSerialize = name === 'ExperimentalListPackageCustomSchemas' ? asStruct : method.responseSerialize;
    server.addService(
      { [name]: { ...method, responseSerialize } },
      { [name]: method.responseStream ? streaming(query) : unary(query) },
    );
  }
}

/** The loader's own encoder does not take plain JSON for a `Struct`. */
function asStruct(object: unknown): Buffer {
  return Buffer.from(toBinary(StructSchema, fromJsonString(StructSchema, formatJson(object))));
}

function unary(query: Query): handleUnaryCall<unknown, unknown> {
  return (call, reply) => {
    try {
      const [answer] = query(requestSchema.parse(call.request));
      reply(null, answer);
    } catch (error) {
      reply(statusOf(error));
    }
  };
}

function streaming(query: Query): handleServerStreamingCall<unknown, unknown> {
  return (call) => {
    const ended = new AbortController();
    call.on('cancelled', () => ended.abort());
    const send = async (): Promise<void> => {
      for (const answer of query(requestSchema.parse(call.request))) {
        if (!call.write(answer)) await once(call, 'drain', { signal: ended.signal });
      }
      call.end();
    };
    send().catch((error: unknown) => call.cancelled || call.emit('error', statusOf(error)));
  };
}

function statusOf(error: unknown): Partial<StatusObject> {
  return { code: error instanceof NotFound ? status.NOT_FOUND : status.INTERNAL, details: messageOf(error) };
}
