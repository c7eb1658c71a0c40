// Guesses whether unreadable content was meant as a catalog, and for which package. The resolver waits for such
// content.
import { isList, isRecord } from '@ballast/framework';
import type { SourceFile } from './folder.ts';

export interface ContentGuess {
  /** Whether it looks like catalog content, which is then missing. */
  isCatalog: boolean;
  /** Only if it names exactly one. */
  packageName?: string;
}

const OLM_SCHEMA = /schema["']?\s{0,9}:\s{0,9}["']?olm\./i;
/** As a key at the top of a YAML document, or anywhere in JSON. */
const PACKAGE_KEY = /(?:^|[{,\s]")package"?: {0,9}["']?([\w.-]{1,253})/gm;
const NAME_KEY = /(?:^|[{,\s]")name"?: {0,9}["']?([\w.-]{1,253})/m;
/** Each set is found only in an object of a catalog. */
const CATALOG_KEYS = [
  ['schema', 'name'],
  ['Schema'],
  ['package', 'name'],
  ['package', 'entries'],
  ['name', 'defaultChannel'],
  ['packageName', 'defaultChannel'],
];

export const isDataName = (name: string): boolean => /\.(json|jsonl|ndjson|ya?ml)$/i.test(name);
/** Markdown may quote a catalog without being one. */
export const isMarkdown = (name: string): boolean => /\.md$/i.test(name);

/** The value of a document's `schema`, whatever the case of that key. */
export function schemaOf(document: Record<string, unknown>): string {
  const schema = document[Object.keys(document).find((key) => key.toLowerCase() === 'schema') ?? 'schema'];
  return typeof schema === 'string' ? schema : '';
}

/** For text that cannot be parsed. */
export function guessContent(bytes: Buffer): ContentGuess {
  const text = bytes.toString(bytes[0] === 0xff ? 'utf16le' : 'latin1');
  const names = new Set<string | undefined>();
  if (/schema"?: {0,9}["']?olm\.package\b/.test(text)) names.add(NAME_KEY.exec(text)?.[1]);
  for (const [, name] of text.matchAll(PACKAGE_KEY)) if (names.add(name).size > 1) break;
  const [packageName] = names.size === 1 ? names : [];
  return { isCatalog: OLM_SCHEMA.test(text), packageName };
}

/** If a document of no format looks like a malformed catalog object, says what is wrong with it. */
export function malformedObjectIn(document: unknown): { message: string; packageName?: string } | undefined {
  if (typeof document === 'string')
    return OLM_SCHEMA.test(document)
      ? { message: 'it reads as one string. Remove the text before its objects' }
      : undefined;
  if (isList(document)) {
    const holdsObjects = document.some((item) => isRecord(item) && ('schema' in item || 'packageName' in item));
    return holdsObjects ? { message: 'it is a list of objects. Write each as a document of its own' } : undefined;
  }
  if (!isRecord(document) || 'apiVersion' in document) return undefined;
  if (!CATALOG_KEYS.some((keys) => keys.every((key) => key in document))) return undefined;
  const owner = [document.package, document.packageName, 'defaultChannel' in document && document.name];
  return {
    message:
      'packageName' in document
        ? 'a package manifest has no "channels". Add them'
        : 'an object has no "schema" with text for its value. Add one',
    packageName: owner.find((name) => typeof name === 'string'),
  };
}

/** Whether a file that is skipped for its name starts like a file-based catalog. */
export async function startsLikeCatalog(file: SourceFile): Promise<boolean> {
  try {
    for await (const chunk of file.open()) return guessContent(chunk).isCatalog;
  } catch {
    // A hidden symlink may dangle, and that is no error.
  }
  return false;
}
