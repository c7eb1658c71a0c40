// The lines that say how two states of an object differ, field by field, with no Secret's value in them.
import type { KubeObject } from '../core/api/object.ts';
import { fieldsOf, isList, isRecord, jsonEqual } from '../core/values/json.ts';
import { formatJson, parseJson } from '../core/values/json-text.ts';
import { formatDocuments } from '../core/yaml/write.ts';
import { HIDDEN, isSecret, type SecretValues } from './secret-values.ts';

/** Records of a write, and not its content. kubectl's holds a copy of the whole object, a Secret's data included. */
const BOOKKEEPING =
  /^(ballast\.dev\/applied-(hash|by|to)|applied-hash\.ballast\.dev\/.*|kubectl\.kubernetes\.io\/last-applied-configuration)$/;
const MAX_LINES = { created: 200, changed: 5000 };
const MAX_LINE_LENGTH = 400;
const MAX_VALUE_LENGTH = 120;

interface Difference {
  path: string;
  before: unknown;
  after: unknown;
}

/** What is compared: no status, and only the metadata that a writer chooses. */
function contentOf(object: KubeObject | undefined): Record<string, unknown> {
  if (!object) return {};
  const { labels, annotations = {}, finalizers, ownerReferences } = object.metadata;
  const kept = Object.entries(annotations).filter(([name]) => !BOOKKEEPING.test(name));
  const owners = ownerReferences?.map(({ kind, name }) => `${kind} ${name}`);
  const metadata = { labels, annotations: Object.fromEntries(kept), finalizers, ownerReferences: owners };
  const content = { ...object, apiVersion: undefined, kind: undefined, status: undefined, metadata };
  if (object.kind !== 'Pod') return content;
  // The server gives each pod's token volume a random name.
  return fieldsOf(parseJson(formatJson(content).replace(/"kube-api-access-\w{5}"/g, '"kube-api-access"')));
}

function byName(items: unknown[]): Map<string, unknown> | undefined {
  const named = new Map(items.map((item) => [fieldsOf(item).name, item]));
  const entries = [...named].flatMap(([name, item]) => (typeof name === 'string' ? [[name, item] as const] : []));
  return entries.length === items.length ? new Map(entries) : undefined;
}

/** Two lists without the items that both start and end with, and how many they start with. */
function middles<T>(a: readonly T[], b: readonly T[]): [T[], T[], number] {
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && jsonEqual(a[start], b[start])) start++;
  while (start + end < shorter && jsonEqual(a.at(-1 - end), b.at(-1 - end))) end++;
  return [a.slice(start, a.length - end), b.slice(start, b.length - end), start];
}

function listDifferences(before: unknown[], after: unknown[], path: string): Difference[] {
  const [old, now] = [byName(before), byName(after)];
  if (old && now) {
    const names = [...new Set([...old.keys(), ...now.keys()])];
    const found = names.flatMap((name) => differences(old.get(name), now.get(name), `${path}[${name}]`, true));
    return found.length > 0 ? found : [{ path: `${path} (order)`, before: [...old.keys()], after: [...now.keys()] }];
  }
  if (![...before, ...after].some(isRecord)) return [{ path, before, after }];
  const [a, b, start] = middles(before, after);
  return (a.length > b.length ? a : b).flatMap((_, at) => differences(a[at], b[at], `${path}[${start + at}]`, true));
}

/** With `isWhole`, a value that only one side has is one difference, and not one for each of its fields. */
function differences(before: unknown, after: unknown, path: string, isWhole: boolean): Difference[] {
  if (jsonEqual(before, after)) return [];
  if (isList(before) && isList(after)) return listDifferences(before, after, path);
  const [old, now] = isWhole ? [before, after] : [before ?? {}, after ?? {}];
  if (!isRecord(old) || !isRecord(now)) return [{ path, before, after }];
  const [a, b] = [new Map(Object.entries(old)), new Map(Object.entries(now))];
  return [...new Set([...a.keys(), ...b.keys()])].flatMap((key) => {
    const inner = path ? `${path}.${key}` : key;
    return differences(a.get(key), b.get(key), inner, !/^(metadata(\.\w+)?|data|stringData)$/.test(inner));
  });
}

const isLong = (value: unknown): boolean =>
  isList(value) || isRecord(value) || (typeof value === 'string' && value.includes('\n'));

function linesOf(value: unknown): string[] {
  return (typeof value === 'string' ? value : formatDocuments([value])).replace(/\n$/, '').split('\n');
}

/** The lines that went and came, between two values in which Secrets' values are already hidden. */
function changedLines(before: unknown, after: unknown): string[] {
  const [a, b] = middles(linesOf(before), linesOf(after));
  const [old, now] = [new Set(a), new Set(b)];
  const only = [a.filter((line) => !now.has(line)), b.filter((line) => !old.has(line))] as const;
  const [gone, come] = only.flat().length > 0 ? only : [a, b];
  if (gone.length + come.length === 0) return ['  in a hidden value, or in its last line break'];
  // As for a short value, an old line may hold a Secret's former value.
  const holdsSecret = come.some((line) => line.includes(HIDDEN));
  return [...gone.map((line) => `  - ${holdsSecret ? HIDDEN : line}`), ...come.map((line) => `  + ${line}`)];
}

/** Two long texts, cut to the part where they begin to differ. */
function fromFirstChange(texts: [string, string]): string[] {
  if (texts.every(({ length }) => length <= MAX_VALUE_LENGTH)) return texts;
  const start = Math.max(0, middles(texts[0].split(''), texts[1].split(''))[2] - MAX_VALUE_LENGTH / 4);
  const end = start + MAX_VALUE_LENGTH;
  return texts.map((text) => `${start > 0 ? '...' : ''}${text.slice(start, end)}${text.length > end ? '...' : ''}`);
}

function describe({ path: rawPath, before, after }: Difference, secrets: SecretValues): string[] {
  const path = rawPath.replace(/[^.[\]]+/g, (key) => secrets.hideKey(key));
  const [old, now] = [secrets.hideIn(before), secrets.hideIn(after)];
  const short = (value: unknown): string => (value === HIDDEN ? HIDDEN : formatJson(value));
  if (before === undefined || after === undefined) {
    const [sign, value] = before === undefined ? ['+', now] : ['-', old];
    if (!isLong(value) || jsonEqual(value, {}) || jsonEqual(value, [])) return [`${sign} ${path}: ${short(value)}`];
    return [`${sign} ${path}:`, ...linesOf(value).map((line) => `${sign}   ${line}`)];
  }
  // Where the new value holds a Secret's, the old one may hold its former value, which is no longer known.
  const holdsSecret = !jsonEqual(now, after);
  if (!isLong(before) && !isLong(after))
    return [`~ ${path}: ${fromFirstChange([holdsSecret ? HIDDEN : short(old), short(now)]).join(' -> ')}`];
  return [`~ ${path}:`, ...changedLines(old, now)];
}

/** Marks each field with `+`, `-` or `~`. With no `before`, that is all of `after`. */
export function diffOf(before: KubeObject | undefined, after: KubeObject, secrets: SecretValues): string[] {
  const lines = differences(contentOf(before), contentOf(after), '', false).flatMap((one) => {
    // Tools other than kubectl keep copies of a Secret in its annotations too.
    if (!isSecret(after) || !/^(data|stringData|metadata\.annotations)\b/.test(one.path)) return describe(one, secrets);
    return `${one.before === undefined ? '+' : one.after === undefined ? '-' : '~'} ${one.path}: ${HIDDEN}`;
  });
  const most = before ? MAX_LINES.changed : MAX_LINES.created;
  const shown = lines
    .slice(0, most)
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line));
  return lines.length > most ? [...shown, `and ${lines.length - most} more lines`] : shown;
}
