import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '@ballast/framework';
import { addressOf, basicAuthorization, readAll } from '@ballast/framework/http';
import * as z from 'zod';
import { allowsPlainHttp, isTlsRefusal } from './addresses.ts';
import { type Keychain, TOKEN_USER } from './credentials.ts';
import { type HttpRequest, type NetworkOptions, send } from './http.ts';
import { type Descriptor, digestOf, MANIFEST_TYPES } from './manifest.ts';
import { DOCKER_HUB, type ImageReference } from './reference.ts';

/** How to reach a registry and log in to it. */
export interface RegistryOptions extends NetworkOptions {
  keychain?: Keychain;
}

/** A registry's error reply, with its HTTP status. */
export class RegistryError extends Error {
  override readonly name = 'RegistryError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The distribution specification's limit for a manifest. It serves for tokens and configurations too. */
export const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;
const RETRY_DELAYS_MS = [250, 1000];
const tokenReply = z.object({ token: z.string().optional(), access_token: z.string().optional() });

/** One repository of a registry, through the OCI distribution API. */
export class Repository {
  readonly #image: ImageReference;
  readonly #options: RegistryOptions;
  #origin: Promise<string> | undefined;
  #authorization: string | undefined;

  constructor(image: ImageReference, options: RegistryOptions = {}) {
    this.#image = image;
    this.#options = options;
  }

  /** Fetches a manifest or an index by tag or digest. One that was asked for by digest is verified. */
  async getManifest(target: string): Promise<{ bytes: Buffer; digest: string }> {
    const response = await this.#call(`manifests/${target}`, { headers: { accept: MANIFEST_TYPES.join(', ') } });
    const bytes = await readAll(response, MAX_DOCUMENT_BYTES, `Manifest ${target}`);
    const digest = digestOf(bytes);
    if (target.includes(':') && digest !== target) throw new Error(`Manifest ${target} arrived with digest ${digest}`);
    return { bytes, digest };
  }

  /** Streams a blob. It throws at the end if the digest is wrong, so trust nothing until it has ended. */
  async *getBlob({ digest, size }: Descriptor): AsyncGenerator<Buffer> {
    const response: AsyncIterable<Buffer> = await this.#call(`blobs/${digest}`, {});
    const hash = createHash('sha256');
    let received = 0;
    for await (const chunk of response) {
      if ((received += chunk.length) > size) throw new Error(`Blob ${digest} is longer than its ${size} bytes`);
      hash.update(chunk);
      yield chunk;
    }
    if (`sha256:${hash.digest('hex')}` !== digest) throw new Error(`Blob ${digest} does not match its digest`);
  }

  /** Uploads a blob, unless the repository has it, or can share it with `source` in the same registry. */
  async putBlob({ digest, size }: Descriptor, open: () => Readable, source?: Repository): Promise<void> {
    const existing = await this.#call(`blobs/${digest}`, { method: 'HEAD' }, [404]);
    if (existing.resume().statusCode !== 404) return;
    const from = source && source.#image.registry === this.#image.registry && source.#image.repository;
    const start = `blobs/uploads/${from ? `?mount=${digest}&from=${from}` : ''}`;
    const started = await this.#call(start, { method: 'POST', headers: { 'content-length': '0' } });
    if (started.resume().statusCode === 201) return;
    const upload = new URL(started.headers.location ?? '', await this.#url('blobs/uploads/'));
    upload.search += `${upload.search ? '&' : ''}digest=${digest}`;
    const headers = { 'content-type': 'application/octet-stream', 'content-length': String(size) };
    (await this.#call(upload, { method: 'PUT', headers, body: open })).resume();
  }

  /** Uploads a manifest or an index under `tag`, or else under its digest. */
  async putManifest(manifest: { mediaType: string }, tag?: string): Promise<Descriptor> {
    const bytes = Buffer.from(JSON.stringify(manifest));
    const descriptor = { mediaType: manifest.mediaType, digest: digestOf(bytes), size: bytes.length };
    const headers = { 'content-type': manifest.mediaType, 'content-length': String(bytes.length) };
    const request = { method: 'PUT', headers, body: () => Readable.from([bytes]) };
    (await this.#call(`manifests/${tag ?? descriptor.digest}`, request)).resume();
    return descriptor;
  }

  async #call(path: string | URL, request: HttpRequest, tolerated: number[] = []): Promise<IncomingMessage> {
    const url = typeof path === 'string' ? await this.#url(path) : path;
    // An upload's location may be on another host, which must not get this registry's credentials.
    const isSameOrigin = url.origin === (await this.#origin);
    let response = await this.#sendWithRetries(url, request, isSameOrigin);
    const challenge = response.headers['www-authenticate'];
    if (response.statusCode === 401 && isSameOrigin && challenge) {
      response.destroy();
      this.#authorization = await this.#authenticate(challenge);
      response = await this.#sendWithRetries(url, request, isSameOrigin);
    }
    const status = response.statusCode ?? 0;
    if (status < 300 || tolerated.includes(status)) return response;
    throw new RegistryError(status, `${this.#image.registry} answered ${status}${await explanation(response)}`);
  }

  async #sendWithRetries(url: URL, request: HttpRequest, authorized: boolean): Promise<IncomingMessage> {
    const authorization = authorized ? this.#authorization : undefined;
    const headers = { ...request.headers, ...(authorization && { authorization }) };
    const attempt = (): Promise<IncomingMessage> => send(url, { ...request, headers }, this.#options);
    for (const delay of RETRY_DELAYS_MS) {
      const response = await attempt().catch((error: unknown) => {
        if (codeOf(error) !== 'ECONNRESET') throw error;
      });
      if (response && ![408, 429, 500, 502, 503, 504].includes(response.statusCode ?? 0)) return response;
      response?.destroy();
      await sleep(delay, undefined, { signal: this.#options.signal });
    }
    return attempt();
  }

  /** Turns a `WWW-Authenticate` challenge into an `Authorization` header. */
  async #authenticate(challenge: string): Promise<string | undefined> {
    const login = await this.#options.keychain?.(this.#image);
    const basic = login && basicAuthorization(login.username, login.password);
    const fields = new Map([...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, name, value = '']) => [name, value]));
    const realm = /^bearer /i.test(challenge) ? URL.parse(fields.get('realm') ?? '') : null;
    if (!realm) return basic;
    realm.searchParams.set('service', fields.get('service') ?? this.#image.registry);
    realm.searchParams.set('scope', fields.get('scope') ?? `repository:${this.#image.repository}:pull`);
    const request =
      login?.username === TOKEN_USER
        ? refreshRequest(realm, login.password)
        : { headers: { ...(basic && { authorization: basic }) } };
    const response = await send(realm, request, this.#options);
    const status = response.statusCode ?? 0;
    if (status !== 200) throw new RegistryError(status, `${realm.host} gave no token${await explanation(response)}`);
    const token = tokenIn(await readAll(response, MAX_DOCUMENT_BYTES, 'The token'));
    if (!token) throw new Error(`${realm.host} gave no token`);
    return `Bearer ${token}`;
  }

  async #url(path: string): Promise<URL> {
    this.#origin ??= this.#findOrigin();
    return new URL(`/v2/${this.#image.repository}/${path}`, await this.#origin);
  }

  /** A private host gets plain HTTP only if it does not speak TLS at all. A bad certificate is still an error. */
  async #findOrigin(): Promise<string> {
    const { registry } = this.#image;
    const secure = new URL(`https://${registry === DOCKER_HUB ? 'registry-1.docker.io' : registry}/v2/`);
    if (!allowsPlainHttp(addressOf(secure).host)) return secure.origin;
    try {
      (await send(secure, {}, this.#options)).destroy();
      return secure.origin;
    } catch (error) {
      if (isTlsRefusal(error)) throw error;
      return new URL(`http://${registry}`).origin;
    }
  }
}

/** An identity token is traded in an OAuth 2 form. */
function refreshRequest({ searchParams }: URL, token: string): HttpRequest {
  const fields = { grant_type: 'refresh_token', client_id: 'ballast', refresh_token: token };
  const form = new URLSearchParams([...searchParams, ...Object.entries(fields)]).toString();
  const headers = { 'content-type': 'application/x-www-form-urlencoded', 'content-length': String(form.length) };
  return { method: 'POST', headers, body: () => Readable.from([form]), isSecret: true };
}

/** The parser's own error is dropped, since it quotes the reply, which may hold a secret. */
function tokenIn(reply: Buffer): string | undefined {
  try {
    const { token, access_token } = tokenReply.parse(JSON.parse(reply.toString()));
    return token || access_token;
  } catch {
    return undefined;
  }
}

async function explanation(response: IncomingMessage): Promise<string> {
  const hint = [401, 403].includes(response.statusCode ?? 0) ? '. Check the name of the image, and the login' : '';
  try {
    const body: unknown = JSON.parse((await readAll(response, 65_536, 'The error')).toString());
    const { errors } = z.object({ errors: z.array(z.object({ message: z.string() })) }).parse(body);
    const text = errors.map(({ message }) => message).join('; ');
    return `: ${text.slice(0, 500)}${hint}`;
  } catch {
    return hint;
  }
}
