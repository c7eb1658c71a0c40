import type { Filter } from '../core/api/filter.ts';
import { defineKind, isOfKind, type Kind } from '../core/api/kind.ts';
import { Pod } from '../core/api/kinds.ts';
import type { Draft, KubeObject, ObjectRef } from '../core/api/object.ts';
import { fieldsOf, isList, isRecord } from '../core/values/json.ts';
import { parseJson } from '../core/values/json-text.ts';
import { logOnce } from '../observability/log-once.ts';
import { ApiError, hasStatus, ignoreStatus, isNotFound, isUidMismatch, namingRight } from './api-error.ts';
import { type Connection, type ConnectOptions, loadConnection } from './connection.ts';
import { acceptFor, checkScope, decode, decodeWhole } from './decode.ts';
import { deleteMatching } from './delete-all.ts';
import { type Eviction, evictionRequest, refusedEviction } from './eviction.ts';
import { APPLY_PATCH, explainingPatch, type Patch, patchTypeOf } from './patches.ts';
import { collectionPath, filterQuery, namespaceOf, objectPath } from './paths.ts';
import { withoutSecretValues } from './secret-errors.ts';
import { type ApiRequest, Transport, type TransportOptions } from './transport.ts';

/** Objects as they were at one resource version. */
export interface Snapshot<T> {
  items: T[];
  resourceVersion: string;
}

/** One event of a watch. A bookmark's object has only its resource version. */
export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
  /** Who owns which field. The object itself lacks them. */
  managedFields?: unknown;
}

/** Whether an event is the bookmark that ends the objects of a streaming list. */
export function endsList({ type, object }: WatchEvent<KubeObject>): boolean {
  return type === 'BOOKMARK' && object.metadata.annotations?.['k8s.io/initial-events-end'] === 'true';
}

/** Options that every write takes. */
export interface WriteOptions {
  /** Such as `status`. A patch of `scale` returns a Scale. */
  subresource?: string;
  /** Has the server check the write without storing it. */
  dryRun?: boolean;
}

interface PatchOptions extends WriteOptions {
  fieldManager?: string;
  strategic?: boolean;
}

/** What the subresource `scale` shows of an object. A count of 0 is left out of `spec`. */
interface Scale extends KubeObject {
  spec?: { replicas?: number };
  status?: { replicas: number; selector?: string };
}

const SCALE = defineKind<Scale>({ group: 'autoscaling', version: 'v1', kind: 'Scale' });

interface ApplyRequestOptions extends WriteOptions {
  fieldManager: string;
  /** Has the server refuse it unless the object does not exist, or is this incarnation. Default: either. */
  expect?: 'absent' | { uid: string };
}

/** Options of {@link Client.delete}. */
export interface DeleteOptions {
  /** Default: `Background`. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  gracePeriodSeconds?: number;
  /** Fails with a conflict if the object has changed since this version. Default: any version. */
  resourceVersion?: string;
}

/** Sends one request to the API server, and gives its reply. */
export type Send = (request: ApiRequest) => Promise<unknown>;

/** A write that succeeded. It left `object`, or removed the object with `deletedUid`. `existed` is set if it cannot have created it. */
export type Write = { kind: Kind; origin: string | undefined } & (
  { object: KubeObject; existed?: boolean } | { ref: ObjectRef; deletedUid: string }
);

/** What a view of a client adds to each of its calls. */
interface ClientScope {
  signal?: AbortSignal;
  /** Called before each attempt at a write. It stops the write by throwing. */
  beforeWrite?: () => void;
  /** Hears of every call but a watch, as it begins. */
  onRequest?: (reply: Promise<unknown>) => void;
  /** Called when any call but a watch has ended, however it did. */
  onReply?: () => void;
  /** Awaited before each write. It stops the write by rejecting. */
  prepareWrite?: () => Promise<unknown> | undefined;
  /** Awaited after each write, so that a cache can show it. */
  afterWrite?: (write: Write) => Promise<void> | void;
  /** Passed to `afterWrite`, to say who wrote. */
  origin?: string;
  /** Acts as this user, such as `system:serviceaccount:NAMESPACE:NAME`. It needs the right to `impersonate`. */
  impersonate?: string;
  /** Called with each warning that the server sends. Default: those about writes go to standard error, once each. */
  onWarning?: (text: string) => void;
  /** Takes a 404 as it is, without asking discovery whether the kind is described wrongly. */
  trustsKinds?: boolean;
  /** Handles every call but a watch, as a `WriteRecorder` does. */
  intercept?: (request: ApiRequest, send: Send) => Promise<unknown>;
}

const PAGE_SIZE = 500;
/** etcd's revision 1 is its empty state. */
const NO_VERSION = '1';

/** A warning is the only sign that the server has dropped an unknown field. */
const printWarning = logOnce((text) => console.warn(`Warning: ${text}`));

/** A client for the cluster that `loadConnection` finds. It throws if there is none. Call `close` when done. */
export function createClient(options: ConnectOptions & TransportOptions = {}): Client {
  return new Client(new Transport(loadConnection(options), options));
}

/**
 * Typed calls to the API server. Objects are plain JSON, without `managedFields`. A call throws an `ApiError` if it is
 * refused, and a `ConnectionError` if no reply came. One that is safe to repeat is first tried five times. A kind with a
 * wrong plural, scope or version gives the reason `WrongKind`.
 */
export class Client {
  readonly #transport: Transport;
  readonly #scope: ClientScope;

  constructor(transport: Transport, scope: ClientScope = {}) {
    this.#transport = transport;
    this.#scope = scope;
  }

  get connection(): Connection {
    return this.#transport.connection;
  }

  /** A view that shares this client's connections. */
  scoped(scope: ClientScope): Client {
    return new Client(this.#transport, { ...this.#scope, ...scope });
  }

  /** Closes the connections of this client and of all its views. */
  close(): void {
    this.#transport.close();
  }

  /**
   * Calls any path, with this client's retries and credentials. Caches do not learn of what it writes. Given the path's
   * `kind`, it tells a kind that is described wrongly from one that is not found.
   */
  request(request: ApiRequest, kind?: Kind): Promise<unknown> {
    const prepared = request.method === 'GET' ? undefined : this.#scope.prepareWrite?.();
    const sent = prepared ? prepared.then(() => this.#send(request)) : this.#send(request);
    const reply = kind ? sent.catch((error: unknown) => this.#explain(kind, error)) : sent;
    const { onRequest, onReply } = this.#scope;
    onRequest?.(reply);
    if (onReply) reply.then(onReply, onReply);
    // A new promise, so that a failure which the caller ignores still counts as unhandled.
    return reply.then();
  }

  #send(request: ApiRequest): Promise<unknown> {
    const beforeSend = request.method === 'GET' ? undefined : this.#scope.beforeWrite;
    const { signal, impersonate, intercept } = this.#scope;
    const { onWarning = request.method === 'GET' ? undefined : printWarning } = this.#scope;
    const whole = { signal, beforeSend, impersonate, onWarning, ...request };
    const send: Send = (one) =>
      this.#transport.json(one).catch((error: unknown) => {
        throw one.method === 'GET' ? error : withoutSecretValues(one.path, error);
      });
    return intercept ? intercept(whole, send) : send(whole);
  }

  /** Throws the error, or a `WrongKind` in place of a 404 if the cluster serves the kind at another path. */
  async #explain(kind: Kind, error: unknown): Promise<never> {
    // The server names an object that it has looked for, so an ordinary miss costs nothing more.
    if (isNotFound(error) && !error.details.name && !this.#scope.trustsKinds)
      await (await import('./wrong-kind.ts')).checkNames(this, kind);
    throw error;
  }

  /** Returns `undefined` if the object, or its kind, does not exist. */
  async get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    const request: ApiRequest = { method: 'GET', path: objectPath(kind, ref), accept: acceptFor(kind) };
    const reply = await this.request(request, kind).catch(ignoreStatus(404));
    return reply === undefined ? undefined : decode(kind, reply);
  }

  async list<T extends KubeObject>(kind: Kind<T>, filter: Filter = {}): Promise<T[]> {
    return (await this.snapshot(kind, filter)).items;
  }

  /** A consistent list, read in pages. If a page token expires, it is read again in one piece. */
  async snapshot<T extends KubeObject>(kind: Kind<T>, filter: Filter = {}): Promise<Snapshot<T>> {
    let page = await this.page(kind, filter, { limit: PAGE_SIZE });
    const items = page.items;
    try {
      while (page.continue) {
        page = await this.page(kind, filter, { limit: PAGE_SIZE, continue: page.continue });
        items.push(...page.items);
      }
    } catch (error) {
      if (hasStatus(error, 410)) return this.page(kind, filter, {});
      throw error;
    }
    return { items, resourceVersion: page.resourceVersion };
  }

  /** One page of a list. It may be empty and still have a `continue` token. */
  async page<T extends KubeObject>(
    kind: Kind<T>,
    filter: Filter,
    paging: { limit?: number; continue?: string },
  ): Promise<Snapshot<T> & { continue?: string }> {
    const path = collectionPath(kind, filter.namespace);
    const query = { ...filterQuery(kind, filter), ...paging };
    const list = await this.request({ method: 'GET', path, query, filter, accept: acceptFor(kind, 'List') }, kind);
    if (!isRecord(list) || !isRecord(list.metadata)) throw new Error(`GET ${path} did not return a list`);
    const { resourceVersion, continue: token } = list.metadata;
    // The items of a built-in kind's list do not say what they are.
    const typed = (item: unknown): T =>
      decode(kind, Object.assign({ apiVersion: kind.apiVersion, kind: kind.kind }, item));
    const items = isList(list.items) ? list.items.map(typed) : [];
    // The filter's namespace would have been ignored.
    if (items[0] && !kind.namespaced) checkScope(kind, items[0]);
    return {
      items,
      resourceVersion: typeof resourceVersion === 'string' ? resourceVersion : '',
      continue: typeof token === 'string' ? token : undefined,
    };
  }

  /**
   * Passes on every change after `resourceVersion`, and resolves when the server ends the watch. Without one it is a
   * streaming list: every object comes first as an addition, up to a bookmark for which {@link endsList} holds.
   */
  async watch<T extends KubeObject>(
    kind: Kind<T>,
    filter: Filter & { resourceVersion?: string },
    onEvent: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    const request: ApiRequest = {
      method: 'GET',
      path: collectionPath(kind, filter.namespace),
      query: {
        ...filterQuery(kind, filter),
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion: filter.resourceVersion,
        ...(filter.resourceVersion === undefined && { sendInitialEvents: true, resourceVersionMatch: 'NotOlderThan' }),
        // Below the limit on silence, since an idle kind may get no bookmarks.
        timeoutSeconds: 100 + Math.floor(Math.random() * 40),
      },
      signal: this.#scope.signal,
      impersonate: this.#scope.impersonate,
      accept: acceptFor(kind),
      // A retry in the transport would hide an outage from the informer, which must check for a restore after one.
      attempts: 1,
    };
    const onLine = (line: string): void => {
      const event = parseJson(line);
      const { type, object } = fieldsOf(event);
      if (type !== 'ADDED' && type !== 'MODIFIED' && type !== 'DELETED' && type !== 'BOOKMARK') {
        throw new ApiError(isRecord(object) && typeof object.code === 'number' ? object.code : 500, object ?? line);
      }
      const { managedFields } = fieldsOf(fieldsOf(object).metadata);
      const decoded = decode(kind, object);
      if (type !== 'BOOKMARK') checkScope(kind, decoded);
      onEvent({ type, object: decoded, managedFields });
    };
    await this.#transport.lines(request, onLine).catch((error: unknown) => this.#explain(kind, error));
  }

  async create<T extends KubeObject, D extends Draft>(
    kind: Kind<T, D>,
    draft: NoInfer<D>,
    options: Pick<WriteOptions, 'dryRun'> = {},
  ): Promise<T> {
    const path = collectionPath(kind, namespaceOf(kind, draft.metadata));
    return this.#write(kind, { method: 'POST', path, body: withType(kind, draft) }, options);
  }

  /** Replaces an object. Fails with a conflict if it has changed since it was read. */
  async update<T extends KubeObject>(kind: Kind<T>, object: NoInfer<T>, options: WriteOptions = {}): Promise<T> {
    if (kind.metadataOnly) throw new Error(`Replacing a ${kind.kind} with its metadata would erase the rest: patch it`);
    const path = objectPath(kind, object.metadata, options.subresource);
    return this.#write(kind, { method: 'PUT', path, body: object }, options);
  }

  /**
   * Sends a merge patch, which `metadata.resourceVersion` makes conditional. With `strategic`, a built-in kind's lists
   * are merged by key. A list of steps is a JSON patch: a `test` makes it conditional, and it is not sent again after a
   * lost reply. A failed `test` is a 422. A dry run works out a JSON or strategic patch only for an object that it has
   * not changed yet, and lists any other as not sent.
   */
  patch(kind: Kind, ref: ObjectRef, body: Patch, options: PatchOptions & { subresource: 'scale' }): Promise<Scale>;
  patch<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, body: Patch, options?: PatchOptions): Promise<T>;
  async patch(kind: Kind, ref: ObjectRef, body: Patch, options: PatchOptions = {}): Promise<KubeObject> {
    const [path, query] = [objectPath(kind, ref, options.subresource), { fieldManager: options.fieldManager }];
    const contentType = patchTypeOf(body, options.strategic);
    const request: ApiRequest = { method: 'PATCH', path, query, body, contentType };
    const written =
      options.subresource === 'scale' ? this.#scale(kind, ref, request, options) : this.#write(kind, request, options);
    return written.catch(explainingPatch(kind, ref, contentType));
  }

  async #scale(kind: Kind, ref: ObjectRef, request: ApiRequest, { dryRun }: WriteOptions): Promise<Scale> {
    const query = { ...request.query, dryRun: dryRun ? 'All' : undefined };
    const scale = decode(SCALE, await this.request({ ...request, query }, kind));
    if (!dryRun) await this.#reportByReading(kind, ref);
    return scale;
  }

  /** Server-side apply, taking over any conflicting field. It always sends; `applyObject` sends only on change. */
  async apply<T extends KubeObject, D extends Draft>(
    kind: Kind<T, D>,
    draft: NoInfer<D>,
    options: ApplyRequestOptions,
  ): Promise<T> {
    const { expect } = options;
    // This makes the apply create-only: a create ignores the version, and no stored object can match it.
    const condition = expect === 'absent' ? { resourceVersion: NO_VERSION } : expect && { uid: expect.uid };
    const request: ApiRequest = {
      method: 'PATCH',
      path: objectPath(kind, draft.metadata, options.subresource),
      query: { fieldManager: options.fieldManager, force: true },
      body: { ...withType(kind, draft), metadata: { ...draft.metadata, ...condition } },
      contentType: APPLY_PATCH,
    };
    return this.#write(kind, request, options);
  }

  /** Returns false if there was nothing to delete. Given an object's `metadata`, it deletes only that incarnation. */
  async delete(kind: Kind, ref: ObjectRef & { uid?: string }, options: DeleteOptions = {}): Promise<boolean> {
    const { uid } = ref;
    const { propagation: propagationPolicy = 'Background', gracePeriodSeconds, resourceVersion } = options;
    const preconditions = uid || resourceVersion ? { uid, resourceVersion } : undefined;
    const body = { propagationPolicy, gracePeriodSeconds, preconditions };
    let reply: unknown;
    try {
      reply = await this.request({ method: 'DELETE', path: objectPath(kind, ref), body }, kind);
    } catch (error) {
      if (isNotFound(error) || (uid && isUidMismatch(error))) return false;
      throw error;
    }
    const { afterWrite, origin } = this.#scope;
    const object = isOfKind(kind, reply) ? decodeWhole(kind, reply) : undefined;
    const details = fieldsOf(fieldsOf(reply).details);
    const deletedUid = object?.metadata.uid ?? details.uid;
    if (object?.metadata.deletionTimestamp) await this.#report(kind, object, origin);
    else if (typeof deletedUid === 'string') await afterWrite?.({ kind, origin, ref, deletedUid });
    return true;
  }

  /**
   * Deletes each object that passes a filter, whoever made it, and returns how many. It throws for a filter that has no
   * namespace or selects everything. It needs `allow(Kind, 'deleteAll')`. An object that stops matching meanwhile is
   * spared. Dependents, such as a Job's pods, go too.
   */
  deleteAll(kind: Kind, filter: Filter, options: Omit<DeleteOptions, 'resourceVersion'> = {}): Promise<number> {
    return deleteMatching(this, kind, filter, options).catch(namingRight(`allow(${kind.kind}, 'deleteAll')`));
  }

  /**
   * Deletes a pod if its disruption budget allows that now. Give it the pod's `metadata`: only that incarnation is
   * evicted. It needs `allow(Pod, 'evict')`. A blocked eviction is not tried again: use `requeueAfter`. A dry run does
   * not ask the budget, and says `evicted`.
   */
  async evict(
    pod: ObjectRef & { uid: string },
    { gracePeriodSeconds }: Pick<DeleteOptions, 'gracePeriodSeconds'> = {},
  ): Promise<Eviction> {
    const refusal = await this.request(evictionRequest(pod, gracePeriodSeconds)).then(() => undefined, refusedEviction);
    if (refusal) return refusal;
    const { afterWrite, origin } = this.#scope;
    if (!(await this.#reportByReading(Pod, pod)))
      await afterWrite?.({ kind: Pod, origin, ref: pod, deletedUid: pod.uid });
    return { outcome: 'evicted' };
  }

  /** For a write whose reply does not hold the object. Whoever may not read it has no cache of it. */
  async #reportByReading(kind: Kind, ref: ObjectRef): Promise<boolean> {
    const object = this.#scope.afterWrite && (await this.get(kind, ref).catch(ignoreStatus(403)));
    // Others may have written it since, so the change is not marked as ours.
    if (object) await this.#report(kind, object, undefined);
    return object !== undefined;
  }

  async #write<T extends KubeObject>(kind: Kind<T>, request: ApiRequest, { dryRun }: WriteOptions): Promise<T> {
    const query = dryRun ? { ...request.query, dryRun: 'All' } : request.query;
    const object = decode(kind, await this.request({ ...request, query, accept: acceptFor(kind) }, kind));
    // A conditional write that changed nothing returns a state that someone else wrote.
    const { body } = request;
    const unchanged =
      isRecord(body) && isRecord(body.metadata) && body.metadata.resourceVersion === object.metadata.resourceVersion;
    const existed = request.method !== 'POST' && request.contentType !== APPLY_PATCH;
    if (!dryRun) await this.#report(kind, object, unchanged ? undefined : this.#scope.origin, existed);
    return object;
  }

  #report(kind: Kind, object: KubeObject, origin: string | undefined, existed = true): Promise<void> | void {
    const { afterWrite } = this.#scope;
    const { metadata } = object;
    // With no grace left and no finalizer, the reply describes an object that this write has removed.
    const gone = metadata.deletionGracePeriodSeconds === 0 && !metadata.finalizers?.length;
    return afterWrite?.(
      gone ? { kind, origin, ref: metadata, deletedUid: metadata.uid } : { kind, origin, object, existed },
    );
  }
}

function withType({ apiVersion, kind }: Kind, draft: Draft): Draft {
  return { ...draft, apiVersion, kind };
}
