// Stands between a client and the API server, so that writes are checked and remembered but never stored.
import { randomUUID } from 'node:crypto';
import { ApiError, ignoreStatus } from '../client/api-error.ts';
import type { Send } from '../client/client.ts';
import { JSON_PATCH, STRATEGIC_PATCH } from '../client/patches.ts';
import type { ApiRequest } from '../client/transport.ts';
import type { KubeObject } from '../core/api/object.ts';
import { isRecord, jsonEqual, withMergePatch } from '../core/values/json.ts';

/** What the writes to one object come to. One that is created has no `before`, and one that is deleted no `after`. */
export interface RecordedChange {
  before?: KubeObject;
  after?: KubeObject;
}

interface Entry extends RecordedChange {
  /** The server still has the object that we deleted, so it cannot check writes to its successor. */
  wasDeleted?: boolean;
}

const RESOURCE_PATH =
  /^(\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/[^/]+(?!\/(?:status|finalize)$))?\/[^/]+)(?:\/([^/]+))?(?:\/(.+))?$/;
/** Above any real resource version, so that a cache prefers what was recorded. */
const FIRST_VERSION = 2n ** 64n;

const isObject = (value: unknown): value is KubeObject => isRecord(value) && isRecord(value.metadata);

/** Without what every write changes. */
function contentOf(object: KubeObject | undefined): unknown {
  return (
    object && { ...object, metadata: { ...object.metadata, resourceVersion: undefined, managedFields: undefined } }
  );
}

/**
 * Give `intercept` to `client.scoped`. The server checks and defaults each object's writes by its own dry run, and a
 * later `get` sees the result; lists do not. Other writes, such as an eviction, are never sent.
 */
export class WriteRecorder {
  /**
   * The writes that are not to an object or its status, such as `POST /api/v1/namespaces/a/pods/b/eviction`, and any JSON
   * or strategic patch of an object that this dry run had already changed.
   */
  readonly unsent: string[] = [];
  readonly #entries = new Map<string, Entry>();
  #version = FIRST_VERSION;

  /** In the order of each object's first write. */
  get changes(): RecordedChange[] {
    return [...this.#entries.values()]
      .filter(({ before, after }) => !jsonEqual(contentOf(before), contentOf(after)))
      .map(({ before, after }) => ({ before, after }));
  }

  readonly intercept = async (request: ApiRequest, send: Send): Promise<unknown> => {
    const { method, body } = request;
    const [, collection = '', named, subresource] = RESOURCE_PATH.exec(request.path) ?? [];
    if (method === 'GET') return this.#entries.has(request.path) ? this.#read(request.path) : send(request);
    const created = method === 'POST' && isObject(body) && (body.metadata.name || randomUUID());
    const name = named ?? (created && encodeURIComponent(created));
    if (!collection || !name || (subresource && subresource !== 'status')) {
      this.unsent.push(`${method} ${request.path}`);
      return body;
    }
    return request.query?.dryRun ? send(asDryRun(request)) : this.#record(`${collection}/${name}`, request, send);
  };

  async #record(path: string, request: ApiRequest, send: Send): Promise<unknown> {
    const known = this.#entries.get(path);
    const current = known ? known.after : await stored(path, request, send);
    // Only the server can work these out, and only for the object as it has stored it.
    const needsServer = request.contentType === JSON_PATCH || request.contentType === STRATEGIC_PATCH;
    if (needsServer && known && known.after !== known.before) {
      const object = this.#read(path);
      this.unsent.push(`${request.method} ${request.path}`);
      return object;
    }
    const result =
      !needsServer && (known || request.path === `${path}/status`)
        ? await follow(request, { ...known, after: current }, send)
        : await send(asDryRun(request));
    const entry = known ?? { before: current, after: current };
    this.#entries.set(path, entry);
    if (request.method === 'DELETE') {
      Object.assign(entry, { after: undefined, wasDeleted: true });
      return { details: { uid: current?.metadata.uid } };
    }
    if (isObject(result)) entry.after = this.#stamped(result, current);
    return this.#read(path);
  }

  #read(path: string): KubeObject {
    return structuredClone(present(this.#entries.get(path)?.after));
  }

  #stamped(result: KubeObject, current: KubeObject | undefined): KubeObject {
    const uid = current?.metadata.uid ?? randomUUID();
    const next = { ...result, metadata: { ...result.metadata, uid, resourceVersion: String(this.#version++) } };
    return current && jsonEqual(contentOf(current), contentOf(next)) ? current : next;
  }
}

/** The server ignores the query of a DELETE that has a body, and would really delete. */
function asDryRun(request: ApiRequest): ApiRequest {
  const { method, query, body } = request;
  const options = method === 'DELETE' && { body: { ...(isRecord(body) && body), dryRun: ['All'] } };
  return { ...request, query: { ...query, dryRun: 'All' }, ...options };
}

function present(object: KubeObject | undefined): KubeObject {
  if (!object) throw new ApiError(404, { reason: 'NotFound', message: 'The object does not exist in this dry run' });
  return object;
}

async function stored(path: string, { signal, impersonate }: ApiRequest, send: Send): Promise<KubeObject | undefined> {
  const reply = await send({ method: 'GET', path, signal, impersonate }).catch(ignoreStatus(404));
  return isObject(reply) ? reply : undefined;
}

/** The server cannot check a write's conditions, since the uids and versions of a dry run are made up. */
function withoutConditions(request: ApiRequest, current: KubeObject | undefined): ApiRequest {
  const { body, contentType } = request;
  if (!contentType?.includes('apply-patch') || !isRecord(body) || !isRecord(body.metadata)) return request;
  const { uid, resourceVersion, ...metadata } = body.metadata;
  const isOther = uid !== undefined && uid !== current?.metadata.uid;
  if (isOther || (current && resourceVersion !== undefined && resourceVersion !== current.metadata.resourceVersion))
    throw new ApiError(409, { reason: 'Conflict', message: 'The object is not the one that was read' });
  return { ...request, body: { ...body, metadata } };
}

/** Works out a write that builds on earlier ones, which the server has not seen. */
async function follow(asked: ApiRequest, { after: current, wasDeleted }: Entry, send: Send): Promise<unknown> {
  const request = withoutConditions(asked, current);
  const { method, path, body, contentType = '' } = request;
  const isApply = contentType.includes('apply-patch') && !path.endsWith('/status');
  if (method === 'POST' && current) throw new ApiError(409, { reason: 'AlreadyExists', message: 'The name is taken' });
  if (!current && (isApply || method === 'POST')) {
    // The server finds the name taken only after it has found nothing else wrong.
    const creation = { method: 'POST', path: isApply ? path.replace(/\/[^/]+$/, '') : path, body } as const;
    return (await send(asDryRun({ ...creation, signal: request.signal })).catch(ignoreStatus(409))) ?? body;
  }
  const merged = method === 'PUT' ? body : withMergePatch(present(current), body);
  if (!isApply || wasDeleted) return merged;
  // An earlier write may have removed what the server objects to.
  return (await send(asDryRun(request)).catch(ignoreStatus(422))) ?? merged;
}
