import { expect, test } from 'vitest';
import { keychainOf, readPullSecrets } from './credentials.ts';
import { parseReference } from './reference.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const secretOf = (text, format = 'dockerconfigjson') => ({
  metadata: { name: 'pull' },
  type: `kubernetes.io/${format}`,
  data: { [`.${format}`]: base64(text) },
});
const withKeys = (...keys) =>
  secretOf(JSON.stringify({ auths: Object.fromEntries(keys.map((key) => [key, { username: key, password: 'p' }])) }));
const loginFor = (image, ...secrets) => keychainOf(secrets)(parseReference(image));

test.each([
  ['localhost:5000', 'localhost:5000/tool', true],
  ['https://localhost:5000/v2/', 'localhost:5000/tool', true],
  ['https://index.docker.io/v1/', 'tool', true],
  ['*.localhost', 'a.localhost/tool', true],
  ['localhost/team/', 'localhost/team/tool', true],
  ['localhost', 'localhost:5000/tool', false],
  ['*.localhost', 'a.b.localhost/tool', false],
  ['a.localhost', 'a-localhost:1/tool', false],
  ['localhost/team', 'localhost/teams/tool', false],
])('the key %s fits %s: %s', (key, image, fits) => {
  expect(loginFor(image, withKeys(key))?.username).toBe(fits ? key : undefined);
});

test('the most specific key of the first Secret that fits wins', () => {
  const secrets = [withKeys('b.localhost'), withKeys('*.localhost', 'a.localhost', 'a.localhost/team')];
  expect(loginFor('a.localhost/team/tool', ...secrets).username).toBe('a.localhost/team');
  expect(loginFor('a.localhost/tool', ...secrets).username).toBe('a.localhost');
  expect(loginFor('b.localhost/tool', ...secrets).username).toBe('b.localhost');
});

test('reads the old format, a BOM, and a password with colons', () => {
  const secret = secretOf(`\uFEFF${JSON.stringify({ localhost: { auth: base64('me:a:b') } })}\r\n`, 'dockercfg');
  expect(loginFor('localhost/tool', secret)).toEqual({ username: 'me', password: 'a:b' });
});

test('names a broken Secret without quoting it', () => {
  expect(() => keychainOf([secretOf('hunter2')])).toThrow(/^Secret pull, key .dockerconfigjson, is not(?!.*hunter2)/);
});

test.each(['Opaque', 'constructor', undefined])('refuses the type %s', (type) => {
  expect(() => keychainOf([{ ...withKeys(), type }])).toThrow('Secret pull must have the type');
});

test('pull secrets are read in order, and one that is missing or of another type is listed as unusable', async () => {
  const stored = {
    a: { type: 'kubernetes.io/dockercfg' },
    b: { type: 'Opaque' },
    d: { type: 'kubernetes.io/dockerconfigjson' },
  };
  const found = await readPullSecrets(['d', 'b', 'c', 'a'], async (name) => stored[name]);
  expect(found).toEqual({ secrets: [stored.d, stored.a], unusable: ['b', 'c'] });
});
