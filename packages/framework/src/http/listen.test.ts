import { expect, test } from 'vitest';
import { parseBindAddress } from './listen.ts';

test.each([
  [':8080', { port: 8080 }],
  ['localhost:1', { host: 'localhost', port: 1 }],
  ['[::1]:2', { host: '::1', port: 2 }],
  ['0', undefined],
])('the bind address %s', (text, address) => expect(parseBindAddress(text)).toEqual(address));

test.each(['8080', ':65536'])('%s is refused', (text) =>
  expect(() => parseBindAddress(text)).toThrow('Write HOST:PORT'),
);
