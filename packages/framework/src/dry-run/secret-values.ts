import { fieldsOf, isList, isRecord, itemsOf } from '../core/values/json.ts';
import { unescaped } from './unescape.ts';

export const HIDDEN = '(hidden)';
/** A shorter value is hidden only as a whole word, since it may well be part of other words. */
const MIN_PART = 6;
/** A shorter one is hidden only where it is the whole text. */
const MIN_WORD = 4;
/** In either alphabet, and perhaps escaped for a URL. */
const BASE64 = /(?:[\w+/-]|%2[BF]){8,}(?:=|%3D){0,2}/gi;

type Span = [start: number, end: number];

const fromBase64 = (text: string): string => Buffer.from(text, 'base64').toString();

export function isSecret(object: unknown): boolean {
  return isRecord(object) && object.kind === 'Secret' && object.apiVersion === 'v1';
}

/** The values of the Secrets that a dry run has come across, so that copies of them can be hidden too. */
export class SecretValues {
  readonly #values = new Set<string>();
  /** What is looked for in a text once its escapes are undone. */
  readonly #unescaped = new Set<string>();

  /** Takes in a Secret or a list of them, and ignores anything else. */
  learn(object: unknown): void {
    const { kind, items } = fieldsOf(object);
    for (const secret of kind === 'SecretList' ? itemsOf(items) : isSecret(object) ? [object] : []) {
      const { data, stringData } = fieldsOf(secret);
      for (const value of Object.values(fieldsOf(stringData))) this.#add(String(value));
      for (const value of Object.values(fieldsOf(data))) {
        this.#values.add(String(value));
        this.#add(fromBase64(String(value)));
      }
    }
  }

  /** Takes in the value of one of the operator's secret settings. */
  learnSetting(value: unknown): void {
    if (typeof value === 'string' || typeof value === 'number') this.#add(String(value));
    else for (const part of isList(value) ? value : Object.values(fieldsOf(value))) this.learnSetting(part);
  }

  #add(value: string): void {
    const lines = value.split('\n').map((line) => line.trim());
    const whole = value.trim();
    const parts = [whole, ...lines.filter((line) => line.length >= MIN_PART)];
    const encoded = (['base64', 'base64url'] as const).map((encoding) => Buffer.from(value).toString(encoding));
    const hex = whole.length >= MIN_PART ? [Buffer.from(whole).toString('hex')] : [];
    for (const form of [...parts, JSON.stringify(whole).slice(1, -1), ...encoded, ...hex]) this.#values.add(form);
    for (const part of parts) this.#unescaped.add(unescaped(part).text);
  }

  /** The text without any known value: as it is, escaped in any way, in hex, or inside base64. */
  hide(text: string): string {
    if (text && this.#values.has(text)) return HIDDEN;
    const encoded = [...text.matchAll(BASE64)].flatMap(({ 0: word, index }): Span[] => {
      // The word may begin with other text, such as a path, which shifts the groups of four.
      const readings = [0, 1, 2, 3].map((skip) => fromBase64(decodeURIComponent(word).slice(skip)));
      return this.#spansIn(readings.join('\0')).length > 0 ? [[index, index + word.length]] : [];
    });
    let [shown, done] = ['', 0];
    // Values may overlap, and hiding one first would leave the rest of another to be read.
    for (const [start, end] of [...this.#spansIn(text), ...encoded].sort(([a], [b]) => a - b)) {
      if (start >= done) shown += text.slice(done, start) + HIDDEN;
      done = Math.max(done, end);
    }
    return shown + text.slice(done);
  }

  /** A copy of a JSON value, with each text in it hidden. */
  hideIn(value: unknown): unknown {
    if (typeof value === 'string') return this.hide(value);
    if (isList(value)) return value.map((item) => this.hideIn(item));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.hideKey(key), this.hideIn(item)]));
    const digits = typeof value === 'number' || typeof value === 'bigint' ? String(value) : '';
    return digits.length >= MIN_WORD && this.#values.has(digits) ? HIDDEN : value;
  }

  /** Field names are mostly Kubernetes' own, so only a long value is looked for in one. */
  hideKey(key: string): string {
    return key.length >= 2 * MIN_PART ? this.hide(key) : key;
  }

  #spansIn(written: string): Span[] {
    const { text, starts } = unescaped(written);
    const escaped = spansOf(this.#unescaped, text).map(([start, end]): Span => [starts[start] ?? 0, starts[end] ?? 0]);
    return [...spansOf(this.#values, written), ...escaped];
  }
}

function spansOf(values: Iterable<string>, text: string): Span[] {
  const spans: Span[] = [];
  for (const value of values) {
    if (value.length < MIN_WORD) continue;
    for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
      const end = at + value.length;
      if (value.length >= MIN_PART || !/[A-Za-z\d]/.test(text.charAt(at - 1) + text.charAt(end))) spans.push([at, end]);
    }
  }
  return spans;
}
