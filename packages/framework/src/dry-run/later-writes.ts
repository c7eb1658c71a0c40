// Works out a write that builds on earlier ones of a dry run, which the server has not seen.
import { ApiError, ignoreStatus } from '../client/api-error.ts';
import type { Send } from '../client/client.ts';
import type { ApiRequest } from '../client/transport.ts';
import type { KubeObject } from '../core/api/object.ts';
import { fieldsOf, isRecord, jsonEqual, withMergePatch } from '../core/values/json.ts';
import { asDryRun, collectionOf, created } from './server-checks.ts';

/** An object as the writes so far have left it. */
export interface State {
  after?: KubeObject;
  /** The server still has the object that we deleted, so it cannot check writes to its successor. */
  wasDeleted?: boolean;
  /** Each write as a merge patch, with its field manager if it was an apply. */
  edits: { applier: unknown; patch: unknown }[];
}

const isApply = ({ contentType, path }: ApiRequest): boolean =>
  contentType?.includes('apply-patch') === true && !path.endsWith('/status');

export function present(object: KubeObject | undefined): KubeObject {
  if (!object) throw new ApiError(404, { reason: 'NotFound', message: 'The object does not exist in this dry run' });
  return object;
}

export function editOf(request: ApiRequest, before: unknown, after: unknown): State['edits'][number] {
  return { applier: isApply(request) ? request.query?.fieldManager : undefined, patch: patchBetween(before, after) };
}

function patchBetween(before: unknown, after: unknown): unknown {
  if (!isRecord(before) || !isRecord(after ?? {})) return after ?? null;
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(fieldsOf(after)))];
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter((key) => !jsonEqual(old.get(key), now.get(key)));
  return after ? Object.fromEntries(changed.map((key) => [key, patchBetween(old.get(key), now.get(key))])) : null;
}

/** A merge patch without the fields that `body` sets. */
function beside(patch: unknown, body: unknown): unknown {
  if (body === undefined) return patch;
  if (!isRecord(patch) || !isRecord(body)) return undefined;
  const set = new Map(Object.entries(body));
  return Object.fromEntries(Object.entries(patch).map(([key, value]) => [key, beside(value, set.get(key))]));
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

export async function follow(asked: ApiRequest, state: State, send: Send): Promise<unknown> {
  const { after: current, wasDeleted, edits } = state;
  const request = withoutConditions(asked, current);
  const { method, path, body, signal, impersonate, query } = request;
  if (method === 'POST' && current) throw new ApiError(409, { reason: 'AlreadyExists', message: 'The name is taken' });
  if (!current && (isApply(request) || method === 'POST'))
    return created(
      { method: 'POST', path: isApply(request) ? collectionOf(path) : path, body, signal, impersonate },
      send,
    );
  const merged = method === 'PUT' ? body : withMergePatch(present(current), body);
  if (!isApply(request) || wasDeleted) return merged;
  // An earlier write may have removed what the server objects to.
  const applied = await send(asDryRun(request)).catch(ignoreStatus(422));
  if (!applied) return merged;
  // The server has applied it to the stored object. What others have written meanwhile would stay.
  const others = edits.filter(({ applier }) => applier !== query?.fieldManager);
  return others.reduce<unknown>((object, { patch }) => withMergePatch(object, beside(patch, body)), applied);
}
