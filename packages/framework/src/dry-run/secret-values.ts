import { fieldsOf, isList, isRecord, itemsOf } from '../core/values/json.ts';

export const HIDDEN = '(hidden)';
/** A shorter value is hidden only as a whole word, since it may well be part of other words. */
const MIN_PART = 6;
/** A shorter one is hidden only where it is the whole text. */
const MIN_WORD = 4;
const BASE64 = /[A-Za-z0-9+/]{8,}={0,2}/g;

const fromBase64 = (text: string): string => Buffer.from(text, 'base64').toString();

export function isSecret(object: unknown): boolean {
  return isRecord(object) && object.kind === 'Secret' && object.apiVersion === 'v1';
}

/** The values of the Secrets that a dry run has come across, so that copies of them can be hidden too. */
export class SecretValues {
  readonly #values = new Set<string>();
  /** Longest first, or hiding a part of one would leave the rest to be read. */
  #sorted: string[] | undefined;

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
    const escaped = [JSON.stringify(whole).slice(1, -1), encodeURIComponent(whole.toWellFormed())];
    const forms = [whole, Buffer.from(value).toString('base64'), ...escaped];
    for (const form of [...forms, ...lines.filter((line) => line.length >= MIN_PART)]) this.#values.add(form);
    this.#sorted = undefined;
  }

  /** The text without any known value: as it is, escaped for JSON or a URL, or inside base64. */
  hide(text: string): string {
    if (text && this.#values.has(text)) return HIDDEN;
    return this.#hideParts(text).replace(BASE64, (word) => {
      const decoded = fromBase64(word);
      return this.#hideParts(decoded) === decoded ? word : HIDDEN;
    });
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

  #hideParts(text: string): string {
    this.#sorted ??= [...this.#values].filter(({ length }) => length >= MIN_WORD).sort((a, b) => b.length - a.length);
    return this.#sorted.reduce((rest, value) => {
      if (!rest.includes(value)) return rest;
      if (value.length >= MIN_PART) return rest.replaceAll(value, HIDDEN);
      return rest.replace(new RegExp(`(?<![A-Za-z0-9])${value.replace(/\W/g, '\\$&')}(?![A-Za-z0-9])`, 'g'), HIDDEN);
    }, text);
  }
}
