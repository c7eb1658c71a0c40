import { isAscii, isUtf8 } from 'node:buffer';
import { isRecord, messageOf, parseJson } from '@ballast/framework';
import { parseDocuments } from '@ballast/framework/yaml';
import type { SourceFile } from './folder.ts';
import { type Piece, piecesOf } from './split.ts';

/** A document, with its text if that is JSON; or why one could not be read. `json` is valid until the next is read. */
export type Reading = { document: unknown; json?: Buffer } | { error: string; packageName?: string };

const MAX_ERRORS_IN_FILE = 20;

/** Reads a file's documents one by one. One that is broken does not hide those after it. */
export async function* readDocuments(file: SourceFile): AsyncGenerator<Reading> {
  let errors = 0;
  try {
    for await (const piece of piecesOf(file.open())) {
      const readings = readJson(piece.bytes) ?? (await readYaml(piece, file));
      for (const reading of readings) yield reading;
      if (readings.some((reading) => 'error' in reading) && ++errors === MAX_ERRORS_IN_FILE) {
        throw new Error(`after ${errors} faults, the rest of it is not read`);
      }
    }
  } catch (error) {
    yield { error: `${file.path}: ${messageOf(error)}` };
  }
}

/** All the documents of a file that is of no use in part. It throws at the first fault. */
export async function readWhole(file: SourceFile): Promise<unknown[]> {
  const documents: unknown[] = [];
  for await (const reading of readDocuments(file)) {
    if ('error' in reading) throw new Error(reading.error);
    // The quick way for JSON checks no limits.
    documents.push(reading.json ? parseDocuments(reading.json, file.path)[0] : reading.document);
  }
  return documents;
}

function readJson(json: Buffer): Reading[] | undefined {
  if (json[0] !== 0x7b) return undefined;
  // Decoding as Latin-1 is a plain copy.
  const encoding = isAscii(json) ? 'latin1' : isUtf8(json) && 'utf8';
  try {
    const document: unknown = encoding && parseJson(json.toString(encoding));
    return isRecord(document) ? [{ document, json }] : undefined;
  } catch {
    return undefined;
  }
}

async function readYaml({ bytes, offset }: Piece, file: SourceFile): Promise<Reading[]> {
  try {
    return parseDocuments(bytes, file.path).map((document) => ({ document }));
  } catch (error) {
    const linesBefore = await countLines(file, offset);
    const text = messageOf(error).slice(file.path.length);
    const placed = text.replace(/(, line |\. Line )(\d+)/g, (_, label: string, line: string) => {
      return `${label}${Number(line) + linesBefore}`;
    });
    const start = linesBefore > 0 && !text.startsWith(', line') ? `, from line ${linesBefore + 1}` : '';
    const [, packageName] = /(?:^|[{,\s]")package"?: *["']?([\w.-]+)/m.exec(bytes.toString('latin1')) ?? [];
    return [{ error: `${file.path}${start}${placed}`, packageName }];
  }
}

/** Only a fault needs a line number, so the file is read again for it. */
async function countLines(file: SourceFile, bytes: number): Promise<number> {
  let [lines, left] = [0, bytes];
  for await (const chunk of bytes > 0 ? file.open() : []) {
    const part = chunk.subarray(0, left);
    for (let at = part.indexOf(0x0a); at >= 0; at = part.indexOf(0x0a, at + 1)) lines++;
    if ((left -= part.length) === 0) break;
  }
  return lines;
}
