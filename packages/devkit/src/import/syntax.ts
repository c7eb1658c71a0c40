// Every word that comes from a CRD reaches the generated code through one of these functions, and so stays text.

/** The width of the generated code. */
export const WIDTH = 120;

/** Characters that end a line of code, or that hide or reorder it in an editor. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`);
}

/** A string literal. */
export function quoted(text: string): string {
  return `'${visible(text.replace(/['\\]/g, '\\$&'))}'`;
}

/** A property's name, in quotes if it needs them. */
export function propertyName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : quoted(name);
}

/** The ASCII letters and digits of some text, with each word's first in upper case. */
export function pascalCase(text: string): string {
  return text
    .split(/[^A-Za-z\d]+/)
    .map((word) => word.charAt(0).toUpperCase() + word.slice(1))
    .join('');
}

/** What a doc comment says. */
export interface Documentation {
  text: string;
  /** Each tag's text, by the tag's name. */
  tags?: Record<string, string | undefined>;
}

/** The lines of a doc comment, or none if there is nothing to say. */
export function docComment({ text, tags = {} }: Documentation, indent = ''): string[] {
  const paragraphs = [
    escapeComment(text),
    ...Object.entries(tags).map(([tag, value]) => (value === undefined ? '' : `@${tag} ${escapeComment(value)}`)),
  ].filter((paragraph) => paragraph !== '');
  if (paragraphs.length === 0) return [];
  const lines = paragraphs.flatMap((paragraph) => paragraph.split('\n'));
  const short = `${indent}/** ${lines.join(' ')} */`;
  if (lines.length === 1 && short.length <= WIDTH) return [short];
  const wrapped = lines.flatMap((line) => wrap(line, WIDTH - indent.length - ' * '.length));
  return [`${indent}/**`, ...wrapped.map((line) => `${indent} * ${line}`.trimEnd()), `${indent} */`];
}

/** Text that can neither end a comment, nor start a tag or a compiler directive in it. */
function escapeComment(text: string): string {
  return text
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => visible(line.replaceAll('\t', '  ').trimEnd()))
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .replaceAll('*/', '*\\/')
    .replace(/(?<!\w)@/g, '\\@');
}

function wrap(line: string, width: number): string[] {
  if (line.length <= width) return [line];
  const lines: string[] = [];
  let current: string | undefined;
  for (const word of line.split(' ')) {
    if (current === undefined) current = word;
    else if (current.length + 1 + word.length <= width) current += ` ${word}`;
    else {
      lines.push(current);
      current = word;
    }
  }
  return [...lines, current ?? ''];
}
