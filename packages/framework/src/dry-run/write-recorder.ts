// Stands between a client and the API server, so that writes are checked and remembered but never stored.
import { randomUUID } from 'node:crypto';
import type { Send } from '../client/client.ts';
import { JSON_PATCH, STRATEGIC_PATCH } from '../client/patches.ts';
import type { ApiRequest } from '../client/transport.ts';
import { matchesFilter } from '../core/api/filter.ts';
import { keyOf, type KubeObject } from '../core/api/object.ts';
import { fieldOf } from '../core/values/field-paths.ts';
import { fieldsOf, itemsOf, jsonEqual, withMergePatch } from '../core/values/json.ts';
import { editOf, follow, present, type State } from './later-writes.ts';
import { asDryRun, collectionOf, isObject, replicasField, stored } from './server-checks.ts';

/** What the writes to one object come to. One that is created has no `before`, and one that is deleted no `after`. */
export interface RecordedChange {
  before?: KubeObject;
  after?: KubeObject;
}

type Entry = RecordedChange & State;

const RESOURCE_PATH =
  /^(\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/[^/]+(?!\/(?:status|finalize)$))?\/[^/]+)(?:\/([^/]+))?(?:\/(.+))?$/;
/** Above any real resource version, so that a cache prefers what was recorded. */
const FIRST_VERSION = 2n ** 64n;

const inAnyNamespace = (collection: string): string => collection.replace(/\/namespaces\/[^/]+(?=\/)/, '');

/** Only the server can work these out, and only for the object as it has stored it. */
const needsServer = ({ contentType }: ApiRequest): boolean =>
  contentType === JSON_PATCH || contentType === STRATEGIC_PATCH;

/** Without what every write changes. */
function contentOf(object: KubeObject | undefined): unknown {
  return (
    object && { ...object, metadata: { ...object.metadata, resourceVersion: undefined, managedFields: undefined } }
  );
}

/**
 * Give `intercept` to `client.scoped`. The server checks and defaults each object's writes by its own dry run, and a
 * later `get` or `list` sees the result. Other writes, such as an eviction, are never sent.
 */
export class WriteRecorder {
  /**
   * The writes that are not to an object, its status or its scale, such as `POST /api/v1/namespaces/a/pods/b/eviction`,
   * those to an object that the caller may not read, and any JSON or strategic patch of one that was already changed.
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

  readonly intercept = async (asked: ApiRequest, send: Send): Promise<unknown> => {
    const { method, body } = asked;
    const [, collection = '', named, subresource] = RESOURCE_PATH.exec(asked.path) ?? [];
    if (method === 'GET')
      return this.#entries.has(asked.path) ? this.#read(asked.path) : this.#listed(asked, await send(asked));
    const created = method === 'POST' && isObject(body) && (body.metadata.name || randomUUID());
    const name = named ?? (created && encodeURIComponent(created));
    if (!collection || !name || (subresource && subresource !== 'status' && subresource !== 'scale'))
      return this.#skip(asked, body);
    // The whole object is recorded, even if the caller wants only its metadata.
    const request = { ...asked, accept: undefined };
    if (request.query?.dryRun) return send(asDryRun(request));
    const path = `${collection}/${name}`;
    return subresource === 'scale' ? this.#scale(path, request, send) : this.#record(path, request, send);
  };

  #skip({ method, path }: ApiRequest, reply: unknown): unknown {
    this.unsent.push(`${method} ${path}`);
    return reply;
  }

  /** A page of a list as the recorded writes leave it. Their objects come on the last page. */
  #listed({ path, filter }: ApiRequest, page: unknown): unknown {
    if (!filter || !isObject(page)) return page;
    const entries = [...this.#entries].flatMap(([at, entry]) =>
      inAnyNamespace(collectionOf(at)) === inAnyNamespace(path) ? entry : [],
    );
    const written = new Set(entries.flatMap(({ before }) => (before ? keyOf(before.metadata) : [])));
    const kept = itemsOf(fieldsOf(page).items).filter((item) => !isObject(item) || !written.has(keyOf(item.metadata)));
    const ours = entries.flatMap(({ after }) => (after && matchesFilter(filter, after) ? structuredClone(after) : []));
    return { ...page, items: fieldOf(page, ['metadata', 'continue']) ? kept : [...kept, ...ours] };
  }

  /** A new entry is kept only once a write has succeeded. */
  async #entryFor(path: string, request: ApiRequest, send: Send): Promise<Entry | undefined> {
    const known = this.#entries.get(path);
    if (known) return known;
    const before = await stored(path, request, send);
    return before === 'unreadable' ? undefined : { before, after: before, edits: [] };
  }

  async #record(path: string, request: ApiRequest, send: Send): Promise<unknown> {
    const isKnown = this.#entries.has(path);
    const found = await this.#entryFor(path, request, send);
    if (!found) return this.#skip(request, await send(asDryRun(request)));
    if (needsServer(request) && found.after !== found.before) return this.#skip(request, this.#read(path));
    const isLater = !needsServer(request) && (isKnown || request.path === `${path}/status`);
    const result = isLater ? await follow(request, found, send) : await send(asDryRun(request));
    const current = found.after;
    const entry = this.#keep(path, found, request, request.method === 'DELETE' ? undefined : result);
    if (request.method === 'DELETE') return { details: { uid: current?.metadata.uid } };
    const object = this.#read(path);
    // Its last finalizer has gone, and so a pending deletion ends.
    if (object.metadata.deletionGracePeriodSeconds === 0 && !object.metadata.finalizers?.length)
      this.#keep(path, entry, request, undefined);
    return object;
  }

  /** Records a write to the scale subresource as the change that it makes to the object. */
  async #scale(path: string, request: ApiRequest, send: Send): Promise<unknown> {
    const [entry, field] = [await this.#entryFor(path, request, send), await replicasField(path, request, send)];
    if (!entry || !field) return this.#skip(request, await send(asDryRun(request)));
    const object = present(entry.after);
    const { name, namespace, uid } = object.metadata;
    const spec = { replicas: fieldOf(object, field) };
    const current = { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name, namespace, uid }, spec };
    const isChanged = entry.after !== entry.before;
    if (isChanged && request.contentType === JSON_PATCH) return this.#skip(request, current);
    const base = request.method === 'PUT' ? { ...current, spec: {} } : current;
    const scale = isChanged ? withMergePatch(base, request.body) : await send(asDryRun(request));
    const patch = field.reduceRight((inner, key) => ({ [key]: inner }), fieldOf(scale, ['spec', 'replicas']) ?? 0);
    this.#keep(path, entry, request, withMergePatch(object, patch));
    return scale;
  }

  /** With no `result`, the object is deleted. */
  #keep(path: string, found: Entry, request: ApiRequest, result: unknown): Entry {
    const entry = this.#entries.get(path) ?? found;
    this.#entries.set(path, entry);
    const current = entry.after;
    if (result === undefined) entry.wasDeleted = true;
    entry.after = isObject(result) ? this.#stamped(result, current) : undefined;
    if (current && entry.after) entry.edits.push(editOf(request, contentOf(current), contentOf(entry.after)));
    return entry;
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
