// A file-based catalog in one key of a ConfigMap. It is compressed, since CRDs alone often pass a ConfigMap's 1 MiB.
import { brotliCompressSync, constants, createBrotliDecompress } from 'node:zlib';
import { fieldsOf, formatJson } from '@ballast/framework';
import type { CatalogBuilder } from '../../content/builder.ts';
import { readDocuments } from '../files/documents.ts';
import { FileError } from '../files/try-read.ts';

/** JSON lines, in Brotli, in base64. */
export const PACKED_KEY = 'catalog.jsonl.br';

/** The window is large, so that what two versions of a bundle have in common is stored once. */
const PARAMS = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };

export function packCatalog(objects: readonly unknown[]): string {
  const lines = objects.map((object) => `${formatJson(object)}\n`).join('');
  return brotliCompressSync(lines, { params: PARAMS }).toString('base64');
}

/** It is unpacked as a stream, so the catalog's limits stop a small key that unpacks without end. */
export async function addPackedCatalog(builder: CatalogBuilder, packed: string, file: string): Promise<void> {
  const open = (): AsyncIterable<Buffer> => createBrotliDecompress().end(Buffer.from(packed, 'base64'));
  const source = { name: PACKED_KEY, path: `${file}, key ${PACKED_KEY}`, open };
  for await (const result of readDocuments(source, builder.usage)) {
    if ('error' in result) throw new FileError(result.error);
    builder.add(fieldsOf(result.document), file, result.json);
  }
}
