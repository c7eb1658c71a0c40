// Applies a file's object as `kubectl apply` does, on the client's side or the server's.
import type { Client } from '../client/client.ts';
import { decode } from '../client/decode.ts';
import { getManaged, type ManagedObject } from '../client/managed-object.ts';
import { APPLY_PATCH } from '../client/patches.ts';
import { collectionPath, objectPath } from '../client/paths.ts';
import { MANAGED_BY } from '../core/api/filter.ts';
import type { AnyKind } from '../core/api/kind.ts';
import type { KubeObject, Manifest } from '../core/api/object.ts';
import { fieldsOf, isRecord } from '../core/values/json.ts';
import { formatJson, parseJson } from '../core/values/json-text.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const CLIENT_SIDE = 'kubectl-client-side-apply';

/** kubectl's flags of these names. */
export interface ApplyMode {
  /** Default: as the stored object was applied. */
  serverSide?: boolean;
  fieldManager?: string;
  forceConflicts?: boolean;
}

/** Creates the object, or merges it into the stored one. A field that the server does not know is refused. */
export async function applyManifest(
  client: Client,
  kind: AnyKind,
  manifest: Manifest,
  { serverSide, fieldManager, forceConflicts, warn }: ApplyMode & { warn: (text: string) => void },
): Promise<KubeObject> {
  const { metadata } = manifest;
  const live = await getManaged(client, kind, metadata);
  const appliers = live && serverSide === undefined ? appliersOf(live) : [];
  if (!serverSide && appliers.length === 0)
    return applyOnClient(client, kind, manifest, { live: live?.object, fieldManager });
  if (!fieldManager && appliers.length > 1)
    throw new Error(`It is applied on the server by ${appliers.join(' and ')}. Name the file's with --field-manager.`);
  const manager = fieldManager ?? appliers[0] ?? 'kubectl';
  if (!serverSide)
    warn(`It was applied on the server as ${manager}. For a plain kubectl apply, pass --no-server-side.`);
  // Flux and Argo CD force their applies, so a conflict must not hide what they would do.
  const query = { fieldManager: manager, force: forceConflicts ?? !serverSide, fieldValidation: 'Strict' };
  const body = { ...manifest, metadata: { ...metadata, managedFields: undefined } };
  const [path, contentType] = [objectPath(kind, metadata), APPLY_PATCH];
  return decode(kind, await client.request({ method: 'PATCH', path, query, body, contentType }));
}

/** Who keeps an object by server-side apply. An operator that applies its child does not apply the user's file. */
function appliersOf({ object, managedFields }: ManagedObject<KubeObject>): string[] {
  const owners = managedFields.filter(
    ({ subresource, fieldsV1 }) => !subresource && Object.keys(fieldsOf(fieldsV1)).some((key) => key !== 'f:metadata'),
  );
  if (object.metadata.labels?.[MANAGED_BY] || owners.some(({ manager }) => manager === CLIENT_SIDE)) return [];
  return owners.filter(({ operation }) => operation === 'Apply').map(({ manager }) => String(manager));
}

/** The merge patch that sets all of `wanted`, and removes what only the last apply had. Others' fields stay. */
function patchOf(last: unknown, wanted: unknown): unknown {
  if (!isRecord(wanted)) return wanted;
  const [old, now] = [new Map(Object.entries(fieldsOf(last))), new Map(Object.entries(wanted))];
  const keys = [...new Set([...old.keys(), ...now.keys()])];
  return Object.fromEntries(keys.map((key) => [key, now.has(key) ? patchOf(old.get(key), now.get(key)) : null]));
}

function lastAppliedOf({ metadata }: KubeObject): unknown {
  try {
    return parseJson(metadata.annotations?.[LAST_APPLIED] ?? '{}');
  } catch {
    // The parser's error quotes the text, which may be a copy of a Secret.
    throw new Error(`Its annotation ${LAST_APPLIED} is not JSON. Remove it.`);
  }
}

async function applyOnClient(
  client: Client,
  kind: AnyKind,
  manifest: Manifest,
  { live, fieldManager = CLIENT_SIDE }: { live?: KubeObject; fieldManager?: string },
): Promise<KubeObject> {
  const { metadata } = manifest;
  const annotated = (record: string | undefined): Manifest => {
    if (!isRecord(metadata.annotations ?? {})) throw new Error('metadata.annotations must map names to text.');
    const others = Object.entries(metadata.annotations ?? {}).filter(([name]) => name !== LAST_APPLIED);
    const annotations = { ...Object.fromEntries(others), ...(record && { [LAST_APPLIED]: record }) };
    return { ...manifest, metadata: { ...metadata, annotations } };
  };
  const body = annotated(formatJson(annotated(undefined)));
  const query = { fieldManager, fieldValidation: 'Strict' };
  if (!live) {
    const path = collectionPath(kind, metadata.namespace);
    const fresh = { ...body, metadata: { ...body.metadata, resourceVersion: undefined } };
    return decode(kind, await client.request({ method: 'POST', path, query, body: fresh }));
  }
  const [path, contentType] = [objectPath(kind, metadata), 'application/merge-patch+json'];
  const patch = patchOf(lastAppliedOf(live), body);
  return decode(kind, await client.request({ method: 'PATCH', path, query, body: patch, contentType }));
}
