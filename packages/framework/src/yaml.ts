// The one YAML reader and writer. Both are tested against kubectl.
import { messageOf } from './errors.ts';
import { parseJson } from './json-text.ts';
import { loadDocuments, syntaxFault, withMerges } from './yaml/load.ts';

export { formatConfig, formatDocuments } from './yaml/write.ts';

/** What {@link parseDocuments} refuses. Values are counted after aliases are expanded. */
export const YAML_LIMITS = { bytes: 64 * 1024 * 1024, depth: 200, values: 5_000_000 } as const;

/** A file that could not be read. The message names the file and, where it is known, the line. */
export class YamlError extends Error {
  override readonly name = 'YamlError';
}

/**
 * Reads a stream of YAML documents, or of JSON values one after another, leaving out empty documents.
 * Bytes may be UTF-8, or UTF-16 with a byte order mark. `source` names the file in errors.
 * An int64 that a number would round is a `bigint`.
 */
export function parseDocuments(content: string | Uint8Array, source: string): unknown[] {
  if (content.length > YAML_LIMITS.bytes) {
    throw new YamlError(`${source} is larger than the limit of ${YAML_LIMITS.bytes / 2 ** 20} MiB: split it`);
  }
  let text = '';
  try {
    // Joining files leaves their byte order marks at the start of lines.
    text = (typeof content === 'string' ? content : decode(content)).replace(/^\uFEFF/gm, '');
    const json = parseJsonStream(text);
    const loaded = json ?? loadDocuments(text, YAML_LIMITS.depth);
    checkValues(loaded);
    const documents = !json && text.includes('<<') ? loaded.map(withMerges) : loaded;
    return documents.filter((document) => document !== null && document !== undefined);
  } catch (cause) {
    const fault = syntaxFault(cause);
    if (!fault) throw new YamlError(`${source}: ${messageOf(cause)}`, { cause });
    throw new YamlError(`${source}, line ${fault.line + 1}: ${fault.reason}${hintFor(text, fault.line)}`, { cause });
  }
}

/** What pasting from a page or a chat leaves behind. The parser trips over these, often a line or two later. */
const PASTE_FAULTS: [RegExp, string][] = [
  [/^(```|~~~)/, 'is a Markdown fence: remove it'],
  [/^ *(- )?([^\s:]*:|-)?\u00A0/, 'has a no-break space: type a plain space in its place'],
  [/^\s*\/[/*]/, 'is a comment that neither JSON nor YAML allows: remove it, or start it with #'],
];

function hintFor(text: string, failedLine: number): string {
  const first = Math.max(0, failedLine - 2);
  const nearby = text.split('\n', failedLine + 1).slice(first);
  for (const [offset, line] of nearby.entries()) {
    const hint = PASTE_FAULTS.find(([pattern]) => pattern.test(line))?.[1];
    if (hint) return `. Line ${first + offset + 1} ${hint}.`;
  }
  return '';
}

function decode(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`this is not ${encoding.toUpperCase()} text: save it as UTF-8`, { cause });
  }
}

/** Returns `undefined` for text that is not JSON objects, since YAML may start with a brace too. */
function parseJsonStream(text: string): unknown[] | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  try {
    return [parseJson(text)];
  } catch {
    return splitJsonStream(text);
  }
}

function splitJsonStream(text: string): unknown[] | undefined {
  const values: unknown[] = [];
  let [start, depth, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (inString && character === '\\') index++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === '{') depth++;
    else if (!inString && character === '}' && --depth === 0) {
      try {
        values.push(parseJson(text.slice(start, index + 1)));
      } catch {
        return undefined;
      }
      start = index + 1;
    }
  }
  return text.slice(start).trim() === '' ? values : undefined;
}

/** Aliases share one value, so a small file can stand for a huge or endless one. */
function checkValues(documents: unknown[]): void {
  let values = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++values > YAML_LIMITS.values) throw new Error(`it expands to more than ${YAML_LIMITS.values} values`);
    if (depth > YAML_LIMITS.depth) throw new Error(`it nests deeper than ${YAML_LIMITS.depth} levels`);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      throw new Error(`it has the number ${value}, which Kubernetes cannot store: quote it if it is text`);
    }
    if (typeof value === 'object' && value !== null) for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(documents, 0);
}
