import { lookup } from 'node:dns/promises';
import { messageOf } from '@ballast/framework';
import { isLinkLocal, RefusedAddressError } from '@ballast/oci';
import { Client, connectivityState, credentials, Metadata } from '@grpc/grpc-js';
import { checkFields, MESSAGE_LIMITS, REGISTRY, serviceOf } from './protocol.ts';

const CALL_TIMEOUT_MS = 5 * 60_000;
const CONNECT_TIMEOUT_MS = 10_000;

const methods = serviceOf(REGISTRY, 'api.Registry');

/** A connection to a registry server, without TLS. */
export class RegistryClient implements Disposable {
  readonly #client: Client;
  /** gRPC limits message size per connection, so unary calls, which have a lower limit, get a second one. */
  readonly #describing: Client;
  #closed = false;

  private constructor(target: string, authority: string) {
    const clientFor = (maxBytes: number): Client =>
      new Client(target, credentials.createInsecure(), {
        'grpc.max_receive_message_length': maxBytes,
        'grpc.default_authority': authority,
        'grpc.enable_http_proxy': 0,
        'grpc.enable_channelz': 0,
        'grpc.use_local_subchannel_pool': 1,
        // A Go server hangs up on more than one ping in five minutes.
        'grpc.keepalive_time_ms': 6 * 60_000,
      });
    this.#client = clientFor(MESSAGE_LIMITS.replyBytes);
    this.#describing = clientFor(MESSAGE_LIMITS.descriptionBytes);
  }

  /** Connects to `host:port` by the IPs that were checked. A second DNS lookup could return a link-local address. */
  static async connect(address: string): Promise<RegistryClient> {
    const [, bracketed, plain, port] = /^(?:dns:\/\/\/)?(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address) ?? [];
    const host = bracketed ?? plain;
    if (!host || !port || Number(port) > 65_535) throw new Error('it is not an address. Write HOST:PORT');
    const found = await lookup(host, { all: true });
    if (found.some((one) => isLinkLocal(one.address)))
      throw new RefusedAddressError(`Refusing to reach ${host}, which is a link-local address`);
    let failure: unknown;
    for (const { address: ip, family } of found) {
      const client = new RegistryClient(family === 6 ? `ipv6:[${ip}]:${port}` : `ipv4:${ip}:${port}`, address);
      try {
        await client.#connected();
        return client;
      } catch (error) {
        client[Symbol.dispose]();
        failure = error;
      }
    }
    throw failure;
  }

  /** The replies to a streaming call. */
  call(name: string, request: object, signal?: AbortSignal): AsyncGenerator {
    return this.#call(this.#client, name, request, signal);
  }

  /** The one reply to a call that describes a package or a bundle. */
  async unary(name: string, request: object, signal?: AbortSignal): Promise<unknown> {
    const replies: unknown[] = [];
    for await (const reply of this.#call(this.#describing, name, request, signal))
      if (replies.push(reply) > 1) throw new Error(`${name} got more than one reply`);
    return replies[0];
  }

  async *#call(client: Client, name: string, request: object, signal?: AbortSignal): AsyncGenerator {
    const method = methods[name];
    if (!method) throw new Error(`The registry API has no method ${name}`);
    signal?.throwIfAborted();
    const { path, requestSerialize, responseDeserialize } = method;
    const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
    const replies = client.makeServerStreamRequest(
      path,
      requestSerialize,
      (reply) => {
        checkFields(reply);
        const decoded: unknown = responseDeserialize(reply);
        return decoded;
      },
      request,
      new Metadata(),
      options,
    );
    const cancel = (): void => replies.on('error', () => {}).cancel();
    signal?.addEventListener('abort', cancel);
    try {
      yield* replies;
    } catch (cause) {
      throw new Error(`${name} failed: ${messageOf(cause)}`, { cause });
    } finally {
      signal?.removeEventListener('abort', cancel);
      cancel();
    }
  }

  /** Calls `listener` once, when the connection ends. A server that comes back may have new content. */
  onLost(listener: () => void): void {
    this.#client.getChannel().watchConnectivityState(connectivityState.READY, Infinity, () => {
      if (!this.#closed) listener();
    });
  }

  [Symbol.dispose](): void {
    this.#closed = true;
    this.#client.close();
    this.#describing.close();
  }

  async #connected(): Promise<void> {
    const channel = this.#client.getChannel();
    const deadline = Date.now() + CONNECT_TIMEOUT_MS;
    for (let state = channel.getConnectivityState(true); state !== connectivityState.READY;) {
      const late = await new Promise((changed) => channel.watchConnectivityState(state, deadline, changed));
      state = channel.getConnectivityState(false);
      if (late || state === connectivityState.TRANSIENT_FAILURE) throw new Error('no gRPC server answers there');
    }
  }
}
