import { formatDocuments } from '@ballast/framework/yaml';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { FROM_DISK, Usage } from '../../content/limits.ts';
import { readDocuments } from './documents.ts';

function fileOf(text, chunkSize = 65_536) {
  const bytes = Buffer.from(text);
  function* open() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  return { name: 'f', path: 'f', open };
}

const read = (file) =>
  Array.fromAsync(readDocuments(file, new Usage(FROM_DISK)), ({ document, error }) => error ?? document);

const awkward = fc.constantFrom('}\n{', '\n---\n', '"', '\\', 'é€', '{', '%', 'plain');
const documents = fc.array(
  fc.record({ text: awkward, list: fc.array(fc.record({ text: awkward }), { maxLength: 2 }) }),
);
const formats = fc.constantFrom(
  formatDocuments,
  (all) => all.map((one) => JSON.stringify(one)).join('\n'),
  (all) => all.map((one) => JSON.stringify(one)).join(''),
  (all) => all.map((one) => JSON.stringify(one, undefined, 2).replace(/^ +/gm, '')).join('\r\n\r\n'),
  (all) => all.map((one) => JSON.stringify(one)).join('\n---\n'),
);

test('documents read the same however they are written, and wherever the chunks end', async () => {
  const property = fc.asyncProperty(documents, formats, fc.integer({ min: 1, max: 90 }), async (all, format, size) => {
    expect(await read(fileOf(format(all), size))).toEqual(all);
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});

test.each([
  ['a: 1\n---\nb: [\n---\nc: 3\n', 'f, line 4'],
  ['{"a": 1}\n{"b":\n 2,,}\n{"c": 3}\n', 'f, line 3'],
])('a broken document names its line, and hides no other: %j', async (text, place) => {
  expect(await read(fileOf(text, 5))).toEqual([{ a: 1 }, expect.stringContaining(place), { c: 3 }]);
});

test('a directive stays with its document', async () => {
  expect(await read(fileOf('%YAML 1.2\n---\na: 1\n---\nb: 2\n'))).toEqual([{ a: 1 }, { b: 2 }]);
});

test('an endless document is refused at the limit', async () => {
  function* open() {
    for (const chunk = Buffer.alloc(2 ** 20, 'x'); ;) yield chunk;
  }
  expect(await read({ name: 'f', path: 'f', open })).toEqual([expect.stringContaining('limit of 64 MiB')]);
});
