// Reads `-f` files, and applies their objects as `kubectl apply` does.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '../client/client.ts';
import { decode } from '../client/decode.ts';
import { collectionPath, objectPath } from '../client/paths.ts';
import type { AnyKind } from '../core/api/kind.ts';
import { isManifest, type KubeObject, type Manifest } from '../core/api/object.ts';
import { messageOf } from '../core/values/errors.ts';
import { fieldsOf, isList, isRecord } from '../core/values/json.ts';
import { formatJson, parseJson } from '../core/values/json-text.ts';
import { ReadBudget } from '../core/yaml/budget.ts';
import { parseDocuments } from '../core/yaml/read.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The objects in a file, in a folder's YAML and JSON files, or with `-` on standard input. Lists are opened. */
export async function readManifests(path: string): Promise<Manifest[]> {
  const isFolder = path !== '-' && (await stat(path).catch(() => undefined))?.isDirectory();
  const names = isFolder ? (await readdir(path)).filter((name) => /\.(ya?ml|json)$/.test(name)).sort() : undefined;
  const found: Manifest[][] = [];
  for (const file of names?.map((name) => join(path, name)) ?? [path]) {
    const source = file === '-' ? 'standard input' : file;
    const documents = parseDocuments(await bytesOf(file, source), source);
    found.push(documents.flatMap((one, index) => objectsIn(one, `${source}, document ${index + 1}`)));
  }
  if (found.flat().length === 0) throw new Error(`${path === '-' ? 'Standard input' : path} holds no object.`);
  return found.flat();
}

async function bytesOf(file: string, source: string): Promise<Buffer> {
  const [chunks, budget] = [new Array<Buffer>(), new ReadBudget()];
  let length = 0;
  try {
    const input: AsyncIterable<Buffer> = file === '-' ? process.stdin : createReadStream(file);
    for await (const chunk of input) {
      budget.checkBytes((length += chunk.length));
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new Error(`Cannot read ${source}: ${messageOf(cause)}`, { cause });
  }
  return Buffer.concat(chunks);
}

function objectsIn(document: unknown, place: string): Manifest[] {
  const { apiVersion, kind, items, metadata } = fieldsOf(document);
  if (typeof kind === 'string' && kind.endsWith('List') && isList(items))
    return items.flatMap((item, index) => objectsIn(item, `${place}, item ${index + 1}`));
  const { name, namespace } = fieldsOf(metadata);
  const required = Object.entries({ apiVersion, kind, 'metadata.name': name, 'metadata.namespace': namespace ?? '' });
  const wrong = required.filter(([, value]) => typeof value !== 'string').map(([field]) => field);
  if (isManifest(document) && wrong.length === 0) return [document];
  throw new Error(`${place} is not a Kubernetes object: it needs text for ${wrong.join(' and ')}.`);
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
  } catch (cause) {
    throw new Error(`Its annotation ${LAST_APPLIED} is not JSON. Remove it.`, { cause });
  }
}

/** Creates the object, or merges it into the stored one. A field that the server does not know is refused. */
export async function applyManifest(client: Client, kind: AnyKind, manifest: Manifest): Promise<KubeObject> {
  const { metadata } = manifest;
  const annotated = (record: string | undefined): Manifest => {
    if (!isRecord(metadata.annotations ?? {})) throw new Error('metadata.annotations must map names to text.');
    const others = Object.entries(metadata.annotations ?? {}).filter(([name]) => name !== LAST_APPLIED);
    const annotations = { ...Object.fromEntries(others), ...(record && { [LAST_APPLIED]: record }) };
    return { ...manifest, metadata: { ...metadata, annotations } };
  };
  const body = annotated(formatJson(annotated(undefined)));
  const query = { fieldManager: 'kubectl-client-side-apply', fieldValidation: 'Strict' };
  const live = await client.get(kind, metadata);
  if (!live) {
    const path = collectionPath(kind, metadata.namespace);
    const fresh = { ...body, metadata: { ...body.metadata, resourceVersion: undefined } };
    return decode(kind, await client.request({ method: 'POST', path, query, body: fresh }));
  }
  const [path, contentType] = [objectPath(kind, metadata), 'application/merge-patch+json'];
  const patch = patchOf(lastAppliedOf(live), body);
  return decode(kind, await client.request({ method: 'PATCH', path, query, body: patch, contentType }));
}
