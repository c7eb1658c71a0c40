// js-yaml 4, set up to read as kubectl does. Version 5 refuses loose indentation that published manifests have.
import { FAILSAFE_SCHEMA, loadAll, type LoadOptions, Type, YAMLException } from 'js-yaml-4';
import { isList, isRecord } from '../values/json.ts';
import { type ReadBudget, ReadLimitError } from './budget.ts';
import { plainValue } from './scalars.ts';

declare module 'js-yaml-4' {
  interface LoadOptions {
    maxDepth?: number;
  }
}

const TAG = 'tag:yaml.org,2002:';
/**
 * Stands in for `<<` until {@link withMerges}, since other keys win in the library's own merge than in kubectl's.
 * No real text has a lone surrogate.
 */
const MERGE = '\uD800<<';
let merges = 0;
/** Each rewrite reads the text again. After this many characters, the parser's error stands. */
const MAX_REREAD = 16 * 2 ** 20;
const FAR_INDENT = 200;

function scalarType(tag: string, resolve: (source: string) => boolean, construct: (source: string) => unknown): Type {
  return new Type(tag, {
    kind: 'scalar',
    resolve: (source: string | null) => resolve(source ?? ''),
    construct: (source: string | null) => construct(source ?? ''),
  });
}

function typed(name: string, fits: (value: unknown) => boolean): Type {
  return scalarType(TAG + name, (source) => fits(plainValue(source)), plainValue);
}

function decodeBinary(source: string): string {
  const binary = atob(source);
  return new TextDecoder().decode(new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index)));
}

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalarType('plain', (source) => plainValue(source) !== source, plainValue),
    scalarType(
      'merge',
      (source) => source === '<<',
      () => `${MERGE}${merges++}`,
    ),
  ],
  explicit: [
    typed('null', (value) => value === null),
    typed('bool', (value) => typeof value === 'boolean'),
    typed('int', (value) => typeof value === 'bigint' || Number.isInteger(value)),
    typed('float', (value) => typeof value === 'bigint' || typeof value === 'number'),
    scalarType(`${TAG}binary`, (source) => /^[A-Za-z\d+/=\s]*$/.test(source), decodeBinary),
    scalarType(`${TAG}timestamp`, (source) => /^\d{4}-\d\d?-\d/.test(source), String),
    scalarType(
      `${TAG}merge`,
      () => true,
      (source) => (source === '<<' ? `${MERGE}${merges++}` : source),
    ),
    // Any other tag is ignored.
    ...(['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new Type('', { kind, multi: true, construct: (value: unknown) => value ?? '' }),
    ),
  ],
});

/** Each document of a YAML text. Check their size before {@link withMerges} expands their aliases. */
export function loadDocuments(text: string, budget: ReadBudget): unknown[] {
  checkSourceSize(text, budget.limits.values);
  let source = text.replaceAll('\u0085', '\n');
  for (let reread = 0; ; reread += source.length) {
    try {
      return loadAll(source, null, { schema, json: true, maxDepth: budget.limits.depth, listener: counter(budget) });
    } catch (error) {
      const next = error instanceof YAMLException && reread < MAX_REREAD && rewritten(source, error);
      if (error instanceof YAMLException && error.reason.includes('maxDepth')) budget.checkDepth(Infinity);
      if (!next) throw error;
      source = next;
    }
  }
}

/** The parser joins a string piece by piece, and keeps some 100 bytes for each line or escape until it is done. */
function checkSourceSize(text: string, limit: number): void {
  if (/(^|[\r\n])%[^\r\n]{10000}/.test(text))
    throw new ReadLimitError('it has a directive that is longer than the limit of 10000 characters');
  if (text.length <= limit) return;
  const pieces = /\r\n?|[\n\u0085\\]|''/g;
  for (let count = 0; pieces.test(text);)
    if (++count > limit)
      throw new ReadLimitError(`it has more than the limit of ${limit} lines and escapes: make it smaller`);
}

/** Stops the parser once it is certain to pass the limit. It closes up to three nodes for a value, with its key. */
function counter(budget: ReadBudget): LoadOptions['listener'] {
  let [nodes, containers] = [0, 0];
  let last: unknown;
  return (event, { kind, result }: { kind: string; result: unknown }) => {
    if (event !== 'close') return;
    if ((kind === 'mapping' || kind === 'sequence') && result !== last) containers++;
    last = result;
    budget.checkValues(Math.max(containers, Math.floor(++nodes / 3)));
  };
}

/** The text in a stricter spelling, if the parser stopped at one that kubectl takes. Lines keep their numbers. */
function rewritten(text: string, { reason, mark: { position, column } }: YAMLException): string | undefined {
  const [before, after] = [text.slice(0, position), text.slice(position)];
  // "it\'s"
  if (reason === 'unknown escape sequence' && after.startsWith("'")) return before.slice(0, -1) + after;
  // |# comment
  if (reason === 'a line break is expected' && after.startsWith('#')) return `${before} ${after}`;
  // Inside brackets, text with no quotes may go on in the next line at any indent.
  const startsLine = column < FAR_INDENT && before.slice(position - column).trim() === '';
  return reason.startsWith('missed comma') && startsLine ? before + ' '.repeat(FAR_INDENT) + after : undefined;
}

/** Where and why {@link loadDocuments} failed. Lines count from 0. js-yaml has no error codes, only these texts. */
export function syntaxErrorOf(error: unknown): { line: number; reason: string; needsSeparator: boolean } | undefined {
  if (!(error instanceof YAMLException)) return undefined;
  const reason = QUOTING.find(([pattern]) => pattern.test(error.reason))?.[1] ?? error.reason;
  return { line: error.mark.line, reason, needsSeparator: reason.includes('document separator') };
}

/** Our words for the parser's that quote the file. What looks like an alias or a tag may be a password. */
const QUOTING: [RegExp, string][] = [
  [/^unidentified alias/, 'a value that starts with * is an alias, and this one has no anchor: quote it if it is text'],
  [
    /^(tag name|undeclared tag|unknown tag|unacceptable node kind|cannot resolve a node)/,
    'a value that starts with ! has a tag, and this one is not valid here: quote it if it is text',
  ],
  [/^(tag prefix|there is a previously declared suffix)/, 'this %TAG directive is not valid: remove it'],
];

/** Carries out each `<<`. As in kubectl, it overrides the keys before it, and the first of a list of maps wins. */
export function withMerges(node: unknown): unknown {
  if (isList(node)) return node.map(withMerges);
  if (!isRecord(node)) return typeof node === 'string' && node.startsWith(MERGE) ? '<<' : node;
  const entries = Object.entries(node).flatMap(([key, member]): [string, unknown][] => {
    const value = withMerges(member);
    if (!key.startsWith(MERGE)) return [[key, value]];
    const maps = isList(value) ? value.toReversed() : [value];
    if (!maps.every(isRecord)) throw new Error('the key << merges a map or a list of maps: quote it if it is a name');
    return maps.flatMap((map) => Object.entries(map));
  });
  return Object.fromEntries(entries);
}
