// What a dry run asks the real API server.
import { ApiError, hasStatus, ignoreStatus, isConflict } from '../client/api-error.ts';
import type { Send } from '../client/client.ts';
import type { ApiRequest } from '../client/transport.ts';
import { formatFields } from '../core/api/field-selector.ts';
import type { KubeObject } from '../core/api/object.ts';
import { fieldsOf, isRecord, itemsOf } from '../core/values/json.ts';
import { formatJson, parseJson } from '../core/values/json-text.ts';

export const isObject = (value: unknown): value is KubeObject => isRecord(value) && isRecord(value.metadata);

export const collectionOf = (path: string): string => path.replace(/\/[^/]+$/, '');

/** The server ignores the query of a DELETE that has a body, and would really delete. */
export function asDryRun(request: ApiRequest): ApiRequest {
  const { method, query, body } = request;
  const options = method === 'DELETE' && { body: { ...(isRecord(body) && body), dryRun: ['All'] } };
  return { ...request, query: { ...query, dryRun: 'All' }, ...options };
}

/** The object at `path` before `write`. The write needs no right to `get`, so it is read by whichever right there is. */
export async function stored(
  path: string,
  write: ApiRequest,
  send: Send,
): Promise<KubeObject | 'unreadable' | undefined> {
  const caller = { signal: write.signal, impersonate: write.impersonate };
  const get = (): Promise<unknown> => send({ ...caller, method: 'GET', path });
  const list = async (): Promise<unknown> => {
    const fieldSelector = formatFields({ 'metadata.name': decodeURIComponent(path.replace(/.*\//, '')) });
    const reply = await send({ ...caller, method: 'GET', path: collectionOf(path), query: { fieldSelector } });
    const { apiVersion, kind, items } = fieldsOf(reply);
    return { apiVersion, kind: String(kind).replace(/List$/, ''), ...fieldsOf(itemsOf(items)[0]) };
  };
  const patchNothing = (): Promise<unknown> => {
    const [target, contentType] = [write.path === `${path}/status` ? write.path : path, 'application/merge-patch+json'];
    return send(asDryRun({ ...caller, method: 'PATCH', path: target, body: {}, contentType }));
  };
  for (const read of [get, list, patchNothing]) {
    try {
      const reply = await read().catch(ignoreStatus(404));
      return isObject(reply) ? reply : undefined;
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
    }
  }
  // The server refuses a create whose name is taken.
  return write.method === 'POST' ? undefined : 'unreadable';
}

/** What a POST would create, though the server may still have an object of that name which the dry run has deleted. */
export async function created(request: ApiRequest, send: Send): Promise<unknown> {
  const { body } = request;
  try {
    return await send(asDryRun(request));
  } catch (error) {
    // The server finds the name taken only after it has found nothing else wrong.
    if (!isConflict(error) || !isObject(body)) throw error;
  }
  // Under another name it gets the server's defaults, which would otherwise all seem to be removed.
  const { name, ...metadata } = body.metadata;
  try {
    const twin = await send(asDryRun({ ...request, body: { ...body, metadata: { ...metadata, generateName: name } } }));
    if (!isObject(twin)) return body;
    const text = formatJson({ ...twin, metadata: { ...twin.metadata, generateName: undefined } });
    return parseJson(text.replaceAll(twin.metadata.name, name));
  } catch (error) {
    if (error instanceof ApiError) return body;
    throw error;
  }
}

/** The field that the scale subresource of the object at `path` sets, unless its CRD cannot be read. */
export async function replicasField(path: string, write: ApiRequest, send: Send): Promise<string[] | undefined> {
  const [, group = '', version, plural = ''] = /^\/apis\/([^/]+\.[^/]+)\/([^/]+).*\/([^/]+)\/[^/]+$/.exec(path) ?? [];
  if (!group) return ['spec', 'replicas'];
  const { signal, impersonate } = write;
  const crdPath = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.${group}`;
  const crd = await send({ method: 'GET', path: crdPath, signal, impersonate }).catch(ignoreStatus(403, 404));
  const versions = itemsOf(fieldsOf(fieldsOf(crd).spec).versions).map(fieldsOf);
  const { specReplicasPath } = fieldsOf(fieldsOf(versions.find(({ name }) => name === version)?.subresources).scale);
  return typeof specReplicasPath === 'string' ? specReplicasPath.split('.').slice(1) : undefined;
}
