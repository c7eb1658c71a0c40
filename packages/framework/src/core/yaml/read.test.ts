import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { parseDocuments } from './read.ts';
import { formatConfig, formatDocuments } from './write.ts';

const parse = (content) => parseDocuments(content, 'file.yaml');

test.each([
  ['yes', true],
  ['off', false],
  ['y', true],
  ['0644', 420],
  ['0o644', 420],
  ['0x1F', 31],
  ['1_000', 1000],
  ['1e3', 1000],
  ['-5', -5],
  ['12:30', '12:30'],
  ['2030-01-01', '2030-01-01'],
  ['1.2.3', '1.2.3'],
  ['"0644"', '0644'],
])('%s reads as kubectl reads it', (text, value) => {
  expect(parse(`value: ${text}`)).toEqual([{ value }]);
});

test('keys merge, and the last duplicate wins', () => {
  expect(parse('a: &a {p: 1}\nb: {<<: *a, q: 1, q: 2}')).toEqual([{ a: { p: 1 }, b: { p: 1, q: 2 } }]);
});

test.each([
  ['a byte order mark and CRLF', '\uFEFFa: 1\r\n---\r\nb: "}"\r\n'],
  ['empty documents', '---\n# nothing\n---\na: 1\n---\n---\nb: "}"\n---\n'],
  ['joined files that each had a mark', '\uFEFFa: 1\n---\n\uFEFFb: "}"\n'],
  ['JSON values in a row', '{\n\t"a": 1\n}\n{"b": "}"}'],
  ['flow mappings', '{a: 1}\n---\n{b: "}"}'],
  ['UTF-16', Buffer.from('\uFEFFa: 1\n---\nb: "}"\n', 'utf16le')],
])('a file with %s reads like a clean one', (_, content) => {
  expect(parse(content)).toEqual([{ a: 1 }, { b: '}' }]);
});

test('an error names the file and the line', () => {
  expect(() => parse('a: 1\nb: [\nc: }')).toThrow(/^file\.yaml, line 3: /);
  expect(() => parse(Buffer.from('a: caf\xe9', 'latin1'))).toThrow('save it as UTF-8');
});

test.each([
  ['```yaml\na: 1\n```\n', 'Line 1 is a Markdown fence: remove it.'],
  ['a:\u00A01\nb: 2\n', 'Line 1 has a no-break space'],
  ['// mine\n{\n  "a": 1\n}\n', 'Line 1 is a comment that neither JSON nor YAML allows'],
])('a fault from pasting is named: %j', (content, hint) => {
  expect(() => parse(content)).toThrow(hint);
});

test('alias bombs, deep nesting and huge files are refused', () => {
  const levels = Array.from({ length: 12 }, (_, i) => `l${i + 1}: &l${i + 1} [${Array(9).fill(`*l${i}`).join()}]`);
  expect(() => parse(['l0: &l0 x', ...levels].join('\n'))).toThrow('expands to more than');
  expect(() => parse('['.repeat(5000))).toThrow(/depth|deep/i);
  expect(() => parse(`${'{"a":'.repeat(500)}1${'}'.repeat(500)}`)).toThrow('nests deeper');
  expect(() => parse(new Uint8Array(65 * 2 ** 20))).toThrow('larger than the limit of 64 MiB');
});

test('what is written reads back the same', () => {
  const value = { words: ['yes', 'n', '0644', '1_000', '1e3', '12:30', '', 'null', 'a: b\n#c', '<<'], on: 1 };
  expect(parse(formatDocuments([value, { skipped: undefined }]))).toEqual([value, {}]);
});

test('an int64 is exact in JSON files too', () => {
  expect(parse('{"a": 9007199254740993}\n{"a": 1}')).toEqual([{ a: 9007199254740993n }, { a: 1 }]);
});

test("another program's file keeps its text, where a manifest needs quotes", () => {
  const value = { mask: '0X1F', bits: '0B1', mode: '0644' };
  expect(formatConfig(value)).toBe("mask: 0X1F\nbits: 0B1\nmode: '0644'\n");
  expect(formatDocuments([value])).toBe("mask: '0X1F'\nbits: '0B1'\nmode: '0644'\n");
});

test.each(['*hunter2', '!hunter2!x', '!hunter2^ x', '!hunter2%ff x', '"hunter2', 'hunter2: a: b', '@hunter2'])(
  'the error for the value %s names its line, and does not quote it',
  async (value) => {
    const error = await Promise.try(() => parseDocuments(`a: 1\npassword: ${value}`, 'a.yaml')).catch((one) => one);
    expect(error.message).toMatch(/^a.yaml, line \d/);
    expect(inspect(error)).not.toContain('hunter2');
  },
);
