// Reads `-f` files.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isManifest, type Manifest } from '../core/api/object.ts';
import { messageOf } from '../core/values/errors.ts';
import { fieldsOf, isList } from '../core/values/json.ts';
import { ReadBudget } from '../core/yaml/budget.ts';
import { parseDocuments } from '../core/yaml/read.ts';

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
