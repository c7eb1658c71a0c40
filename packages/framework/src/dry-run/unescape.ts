// Undoes the escapes of URLs, JSON, YAML, XML and shells, however they are mixed, so that a value is found in any spelling.

/** `starts` has, for each character and for the end, its place in the text as it was written. */
interface Unescaped {
  text: string;
  starts: number[];
}

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

const character = (code: number): string => (code <= 0x10ffff ? String.fromCodePoint(code) : '');

type Escape = [RegExp, (match: RegExpExecArray) => string];

const PERCENT: Escape = [
  /%[\da-f]{2}(?:%[89ab][\da-f])*/gi,
  ([bytes]) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString(),
];

/** What looks like an escape in a value itself is undone alike, so the two still match. */
const ESCAPES: Escape[] = [
  // For a URL in a URL, and then the value's own.
  ...[PERCENT, PERCENT, PERCENT],
  [
    /\\+(?:(u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]{2})|([^]))?/g,
    ([, code, letter = '']) => (code ? character(parseInt(code.slice(1), 16)) : (CONTROLS[letter] ?? letter)),
  ],
  [
    /&(?:#(\d+|x[\da-fA-F]+)|(amp|lt|gt|quot|apos));/g,
    ([, code, name = '']) => ENTITIES[name] ?? character(Number(`0${code}`)),
  ],
  [/(['$])\1+|\+/g, ([, doubled]) => doubled ?? ' '],
];

/** Not a decoder: it only gives the spellings of one value the same text. */
export function unescaped(written: string): Unescaped {
  const plain = { text: written, starts: Array.from({ length: written.length + 1 }, (_, index) => index) };
  return ESCAPES.reduce(({ text, starts }, [pattern, meaningOf]): Unescaped => {
    const next: Unescaped = { text: '', starts: [] };
    let done = 0;
    for (const match of text.matchAll(pattern)) {
      const meaning = meaningOf(match);
      next.text += text.slice(done, match.index) + meaning;
      for (; done < match.index; done++) next.starts.push(starts[done] ?? 0);
      while (next.starts.length < next.text.length) next.starts.push(starts[done] ?? 0);
      done += match[0].length;
    }
    if (done === 0) return { text, starts };
    return { text: next.text + text.slice(done), starts: next.starts.concat(starts.slice(done)) };
  }, plain);
}
