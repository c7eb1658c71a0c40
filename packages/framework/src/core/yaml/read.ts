// The one YAML reader. It is tested against kubectl.
import { messageOf } from '../values/errors.ts';
import { ReadBudget } from './budget.ts';
import { outlineJson, parseJsonStream } from './json-stream.ts';
import { loadDocuments, syntaxErrorOf, withMerges } from './load.ts';

/** A file that could not be read. The message names the file and, where it is known, the line. */
export class YamlError extends Error {
  override readonly name = 'YamlError';
}

/**
 * Reads a stream of YAML documents, or of JSON values one after another, leaving out empty documents. Bytes may be
 * UTF-8, or UTF-16 with a byte order mark. `source` names the file in errors. An int64 that a number would round is a
 * `bigint`. It refuses what is past `budget`, by default {@link YAML_LIMITS}. As in kubectl, a date is text, `.inf` is
 * refused, `<<` overrides the keys before it, and an unknown tag is ignored.
 */
export function parseDocuments(content: string | Uint8Array, source: string, budget = new ReadBudget()): unknown[] {
  let text = '';
  try {
    budget.checkBytes(content.length);
    text = withoutMarks(typeof content === 'string' ? content : decode(content));
    const documents = readJson(text, budget) ?? readYaml(text, budget);
    return documents.filter((document) => document !== null && document !== undefined);
  } catch (cause) {
    if (cause instanceof CommentError) throw new YamlError(`${source}. ${cause.message}`, { cause });
    const syntax = syntaxErrorOf(cause);
    if (!syntax) throw new YamlError(`${source}: ${messageOf(cause)}`, { cause });
    const hint = hintFor(text, syntax.line);
    // The parser's error is not given as the cause: it quotes the lines around, which may be a Secret's.
    throw new YamlError(`${source}, line ${syntax.line + 1}: ${syntax.reason}${hint}`);
  }
}

/** Joining files leaves their byte order marks at the start of lines. */
function withoutMarks(text: string): string {
  return text.includes('\uFEFF') ? text.replace(/^\uFEFF/gm, '') : text;
}

class CommentError extends Error {
  constructor(text: string, offset: number) {
    let line = 0;
    for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++;
    const formats = text[offset] === '#' ? 'JSON does not allow' : 'neither JSON nor YAML allows';
    const what = /(^|\n)[ \t]*$/.test(text.slice(Math.max(0, offset - 200), offset)) ? 'is' : 'has';
    super(`Line ${line + 1} ${what} a comment that ${formats}: remove it.`);
  }
}

/** A comment in JSON is refused here. YAML would take it for part of the next key, or the whole file for one string. */
function readJson(text: string, budget: ReadBudget): unknown[] | undefined {
  if (!/^\s*[{/]/.test(text)) return undefined;
  const outline = outlineJson(text, budget);
  const { foreign = text.length } = outline;
  if (['//', '/*'].includes(text.slice(foreign, foreign + 2)) && /\{\s*["/]/.test(text))
    throw new CommentError(text, foreign);
  const documents = parseJsonStream(text, outline);
  if (documents) budget.chargeJson(documents, text.length);
  return documents;
}

function readYaml(text: string, budget: ReadBudget): unknown[] {
  let documents: unknown[];
  try {
    documents = loadDocuments(text, budget);
  } catch (error) {
    // YAML has `#` comments, but wants `---` between objects. It is the comment that keeps these from being JSON.
    const { line = 0, needsSeparator } = syntaxErrorOf(error) ?? {};
    const isNextObject = needsSeparator && text.split('\n', line + 1)[line]?.startsWith('{');
    const { foreign = text.length } = isNextObject ? outlineJson(text, budget) : {};
    throw text[foreign] === '#' && /^(\s*#[^\n]*\n){0,100}\s*\{/.test(text) ? new CommentError(text, foreign) : error;
  }
  budget.charge(documents, text.length);
  return text.includes('<<') ? documents.map(withMerges) : documents;
}

/** What pasting from a page or a chat leaves behind. The parser trips over these, often a line or two later. */
const PASTE_MISTAKES: [RegExp, string][] = [
  [/^(```|~~~)/, 'is a Markdown fence: remove it'],
  [/^ *(- )?([^\s:]*:|-)?\u00A0/, 'has a no-break space: type a plain space in its place'],
  [/^\s*\/[/*]/, 'is a comment that neither JSON nor YAML allows: remove it, or start it with #'],
];

function hintFor(text: string, failedLine: number): string {
  const first = Math.max(0, failedLine - 2);
  const nearby = text.split('\n', failedLine + 1).slice(first);
  for (const [offset, line] of nearby.entries()) {
    const hint = PASTE_MISTAKES.find(([pattern]) => pattern.test(line))?.[1];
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
