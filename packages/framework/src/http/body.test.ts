import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readAll, readLines } from './body.ts';

const byteByByte = (text) =>
  Readable.from(
    [...Buffer.from(text)].map((byte) => Buffer.of(byte)),
    { objectMode: false },
  );

test('lines survive a split inside a character, and an unfinished one is dropped', async () => {
  const lines = [];
  await readLines(byteByByte('é\u2028€\n\n𝄞\nrest'), 10, (line) => lines.push(line));
  expect(lines).toEqual(['é\u2028€', '𝄞']);
});

test('a reply or a line past its limit is refused, and no more is read', async () => {
  expect(String(await readAll(byteByByte('1234'), 4, 'It'))).toBe('1234');
  const [whole, lines] = [byteByByte('12345678'), byteByByte('12345678\n')];
  await expect(readAll(whole, 4, 'It')).rejects.toThrow('It is larger than the limit of 4 bytes');
  await expect(readLines(lines, 4, () => {})).rejects.toThrow('limit of 4 characters');
  expect([whole.destroyed, lines.destroyed]).toEqual([true, true]);
});
