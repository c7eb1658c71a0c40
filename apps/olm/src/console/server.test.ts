import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { Client, connectionTo, Transport } from '@ballast/framework';
import { expect, onTestFinished, test } from 'vitest';
import { folderOf } from '../testing/samples.fixture.ts';
import { startConsole } from './server.ts';

// No request of these tests gets as far as a cluster.
const cluster = { server: 'http://127.0.0.1:1' };
const client = new Client(new Transport(connectionTo({ name: 'none', namespace: 'default', cluster, user: {} })));

async function start(pageFolder = folderOf({ 'page.js': '', 'page.css': '' })) {
  const ending = new AbortController();
  onTestFinished(() => ending.abort());
  const { origin, hash, port } = new URL(await startConsole({ client, port: 0, signal: ending.signal, pageFolder }));
  const authorization = `Bearer ${hash.replace('#token=', '')}`;
  const send = async (path, headers, body) => {
    const options = { path, method: body ? 'POST' : 'GET', headers: { authorization, ...headers }, agent: false };
    return (await once(request(origin, options).end(body), 'response'))[0];
  };
  return { send, authorization, port };
}

test('it answers only its own page, under its own address, with the token of this launch', async () => {
  const [{ send, port }, other] = [await start(), await start()];
  const codeOf = async (headers, path = '/api/nothing') => (await send(path, headers)).resume().statusCode;
  expect(await codeOf({ host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(404);
  for (const authorization of ['', 'Bearer ', other.authorization]) {
    expect(await codeOf({ authorization })).toBe(401);
    expect(await codeOf({ authorization }, '/api/changes')).toBe(401);
  }
  for (const origin of ['null', 'http://other.invalid', `http://127.0.0.1:${other.port}`])
    expect(await codeOf({ origin })).toBe(403);
  expect(await codeOf({ host: `other.invalid:${port}` }, '/')).toBe(403);
});

test('the page may load nothing from elsewhere, and no path leads out of its folder', async () => {
  const { headers } = (await (await start()).send('/../../package.json')).resume();
  expect(headers['content-type']).toContain('text/html');
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
});

test.each([
  ['too large', ' '.repeat(7 * 2 ** 20), 413, 'over 6291456 bytes'],
  ['too deep', '['.repeat(100_000), 400, 'The request'],
  ['incomplete', '{"package":"a"}', 400, 'catalog'],
])('a request that is %s is refused', async (_, body, code, words) => {
  const response = await (await start()).send('/api/operators/team', {}, body);
  expect([response.statusCode, (await json(response)).message]).toEqual([code, expect.stringContaining(words)]);
});

test('a missing page is explained', async () => {
  await expect(start(folderOf({}))).rejects.toThrow('`npm run build` makes it');
});
