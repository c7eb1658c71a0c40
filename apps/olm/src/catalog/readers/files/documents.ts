import { isAscii, isUtf8 } from 'node:buffer';
import { isRecord, messageOf } from '@ballast/framework';
import { parseDocuments, parseJsonWithin, ReadBudget, ReadLimitError } from '@ballast/framework/yaml';
import { CatalogLimitError } from '../../content/limit-error.ts';
import { DOCUMENT_LIMITS, type Usage } from '../../content/limits.ts';
import type { ByteBudget } from '../../content/memory.ts';
import type { SourceFile } from './folder.ts';
import { type ContentGuess, guessContent } from './guess-content.ts';
import { refuseMissingSeparator, refuseRepeatInTemplate } from './repeated-keys.ts';
import { type Segment, splitDocuments } from './split.ts';
import { FileError } from './try-read.ts';

export interface ReadDocument {
  document: unknown;
  /** Its text, if that is JSON. It is valid until the next document is read. */
  json?: Buffer;
  /** The memory that it takes. */
  footprint: number;
}

/** Why a document could not be read, and a guess at what it held. `error` starts with the file's path. */
export interface ReadFailure extends ContentGuess {
  error: string;
}

type ReadResult = ReadDocument | ReadFailure;

const MAX_ERRORS_IN_FILE = 20;

/**
 * Reads a file's documents one by one. One that is broken does not hide those after it. Each has limits of its own,
 * unless they are to share `budget`.
 */
export async function* readDocuments(file: SourceFile, usage: Usage, budget?: ReadBudget): AsyncGenerator<ReadResult> {
  let errors = 0;
  try {
    for await (const segment of splitDocuments(file.open())) {
      await usage.share.pace();
      const left = budget ?? new ReadBudget(DOCUMENT_LIMITS);
      const results = readJson(segment.bytes, left) ?? (await readYaml(segment, file, left));
      usage.read(segment.bytes.length, results.length || 1);
      for (const result of results) yield result;
      if (results.some((result) => 'error' in result) && ++errors === MAX_ERRORS_IN_FILE) {
        throw new Error(`after ${errors} faults, the rest of it is not read`);
      }
    }
  } catch (error) {
    if (error instanceof CatalogLimitError) throw error.in(file.path);
    // The unread rest may hold any package. After so many errors, though, the file is hardly a catalog.
    yield { error: `${file.path}: ${messageOf(error)}`, isCatalog: errors < MAX_ERRORS_IN_FILE };
  }
}

/** Where the bytes read, and the memory of the documents kept, are counted. */
export interface ReadContext {
  usage: Usage;
  memory: ByteBudget;
}

/** All the documents of a file, for readers that cannot use a part of it. It throws at the first error. */
export async function readWhole(
  file: SourceFile,
  { usage, memory }: ReadContext,
  budget: ReadBudget,
): Promise<unknown[]> {
  const documents: unknown[] = [];
  for await (const result of readDocuments(file, usage, budget)) {
    if ('error' in result) throw new FileError(result.error);
    memory.reserve(result.footprint);
    documents.push(result.document);
  }
  return documents;
}

/** The fast path, for one valid JSON object. Anything else goes to `readYaml`, which also makes the error messages. */
function readJson(json: Buffer, budget: ReadBudget): ReadResult[] | undefined {
  if (json[0] !== 0x7b) return undefined;
  // Decoding as Latin-1 is a plain copy.
  const encoding = isAscii(json) ? 'latin1' : isUtf8(json) && 'utf8';
  const before = budget.footprint;
  try {
    const document = encoding && parseJsonWithin(json.toString(encoding), budget);
    return isRecord(document) ? [{ document, json, footprint: budget.footprint - before }] : undefined;
  } catch {
    return undefined;
  }
}

async function readYaml({ bytes, offset }: Segment, file: SourceFile, budget: ReadBudget): Promise<ReadResult[]> {
  const before = budget.footprint;
  try {
    const documents = parseDocuments(bytes, file.path, budget);
    refuseMissingSeparator(documents, bytes, file.path);
    refuseRepeatInTemplate(documents, bytes, file.path);
    return documents.map((document) => ({ document, footprint: (budget.footprint - before) / documents.length }));
  } catch (error) {
    // The parser numbers lines from the start of this segment, and users need those of the file.
    const linesBefore = await countLines(file, offset);
    const text = messageOf(error).slice(file.path.length);
    const placed = text.replace(
      /(, line |\. Line )(\d+)/g,
      (_, label: string, line: string) => `${label}${Number(line) + linesBefore}`,
    );
    const start = linesBefore > 0 && placed === text ? `, from line ${linesBefore + 1}` : '';
    const guess = guessContent(bytes);
    const isTooLarge = error instanceof Error && error.cause instanceof ReadLimitError;
    return [{ error: `${file.path}${start}${placed}`, ...guess, isCatalog: guess.isCatalog || isTooLarge }];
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
