// JSON objects, one after another. `JSON.parse` has no limits and cannot be stopped, so the text is measured first.
import { parseJson } from '../values/json-text.ts';
import type { ReadBudget } from './budget.ts';

/** What a pass over a text finds, as far as that is JSON. */
interface JsonOutline {
  /** Where each top-level object or list ends. */
  ends: number[];
  /** The first character that JSON has no use for, such as the start of a comment. */
  foreign?: number;
}

/** Spaces, and what numbers, `true`, `false` and `null` are made of. */
const PLAIN = new Set(' \t\r\n:0123456789+-.Eetrufalsn');
/** A shorter text does no harm when it is parsed first and measured afterwards. */
const HARMLESS_LENGTH = 256 * 1024;

/** It throws as soon as the text is certain to be past a limit. */
export function outlineJson(text: string, budget: ReadBudget): JsonOutline {
  const ends: number[] = [];
  let [depth, commas, containers] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') at = endOfString(text, at);
    else if (character === ',') budget.checkValues(++commas);
    else if (character === '{' || character === '[') {
      budget.checkValues(++containers);
      budget.checkDepth(++depth);
    } else if (character === '}' || character === ']') {
      if (--depth === 0) ends.push(at + 1);
    } else if (!PLAIN.has(character)) return { ends, foreign: at };
  }
  return { ends };
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charAt(at - backslashes - 1) === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Returns `undefined` for text that is not JSON objects, since YAML may start with a brace too. */
export function parseJsonStream(text: string, { ends, foreign }: JsonOutline): unknown[] | undefined {
  if (foreign !== undefined || text.slice(ends.at(-1)).trim() !== '') return undefined;
  try {
    return ends.map((end, index) => parseJson(text.slice(ends[index - 1], end)));
  } catch {
    return undefined;
  }
}

/** Like `parseJson`, for untrusted text. It throws a `ReadLimitError` before it builds much more than `budget`. */
export function parseJsonWithin(text: string, budget: ReadBudget): unknown {
  budget.checkBytes(text.length);
  if (text.length > HARMLESS_LENGTH) outlineJson(text, budget);
  const value = parseJson(text);
  budget.chargeJson([value], text.length);
  return value;
}
