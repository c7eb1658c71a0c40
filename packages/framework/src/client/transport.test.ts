// HTTP behaviour only, against scripted replies. What the API server means by them is tested against the real one.
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../http/listen.ts';
import { ApiError, ConnectionError } from './api-error.ts';
import { mayRetry, Transport } from './transport.ts';

const reply =
  (status, body = {}, headers = {}) =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
const reset = (response) => response.destroy();
const GET = { method: 'GET', path: '/x' };
const POST = { method: 'POST', path: '/x', body: {} };

async function serve(...script) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push({ url: request.url, authorization: request.headers.authorization, port: request.socket.remotePort });
    (script.length > 1 ? script.shift() : script[0])(response);
  });
  const port = await listen(server, { host: '127.0.0.1', port: 0 });
  let logins = 0;
  const context = { cluster: { server: `http://127.0.0.1:${port}/prefix/` }, user: {} };
  const credentials = async (refresh) => ({ authorization: `Bearer ${refresh ? ++logins : logins}` });
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, transport: new Transport({ context, credentials }, { attempts: 3 }) };
}

test('calls share one connection, and keep the path of the server', async () => {
  const { seen, transport } = await serve(reply(200));
  for (let call = 0; call < 5; call++) await transport.json({ ...GET, query: { a: 'b&c', none: undefined } });
  expect(new Set(seen.map(({ port }) => port)).size).toBe(1);
  expect(seen[0].url).toBe('/prefix/x?a=b%26c');
});

test('a read is tried again after a reset and a 503', async () => {
  const { transport } = await serve(reset, reply(503), reply(200, { ok: true }));
  expect(await transport.json(GET)).toEqual({ ok: true });
});

test.each([
  [reset, ConnectionError],
  [reply(503), ApiError],
])('a create that may have happened is not repeated: %#', async (failure, type) => {
  const { seen, transport } = await serve(failure, reply(200));
  await expect(transport.json(POST)).rejects.toBeInstanceOf(type);
  expect(seen).toHaveLength(1);
});

test('a 429 is tried again, for a create too, until the attempts run out', async () => {
  const { seen, transport } = await serve(reply(429, {}, { 'retry-after': '0' }));
  await expect(transport.json(POST)).rejects.toMatchObject({ status: 429, retryAfterMs: 0 });
  expect(seen).toHaveLength(3);
});

test('Retry-After sets the wait, and an abort ends it', async () => {
  const { seen, transport } = await serve(reply(429, {}, { 'retry-after': '50' }));
  const patient = new AbortController();
  const waiting = transport.json({ ...GET, signal: patient.signal });
  // By the time that a call with ordinary backoff has used up its attempts, this one must not have tried again.
  await expect((await serve(reply(503))).transport.json(GET)).rejects.toMatchObject({ status: 503 });
  patient.abort(new Error('enough'));
  await expect(waiting).rejects.toThrow('enough');
  expect(seen).toHaveLength(1);
});

test('a 401 refreshes the credentials once', async () => {
  const { seen, transport } = await serve(reply(401, { reason: 'Unauthorized', message: 'no' }));
  await expect(transport.json(POST)).rejects.toMatchObject({ status: 401, reason: 'Unauthorized', message: 'no' });
  expect(seen.map(({ authorization }) => authorization)).toEqual(['Bearer 0', 'Bearer 1']);
});

test('a silent connection is given up', async () => {
  const { transport } = await serve(() => {});
  await expect(transport.json({ ...POST, idleTimeoutMs: 20 })).rejects.toThrow('went silent');
});

test('the guard runs before a retry too', async () => {
  const { seen, transport } = await serve(reply(503));
  const beforeSend = () => {
    if (seen.length > 0) throw new Error('no longer allowed');
  };
  await expect(transport.json({ ...GET, beforeSend })).rejects.toThrow('no longer allowed');
  expect(seen).toHaveLength(1);
});

test('each warning is passed on as the server wrote it', async () => {
  const warning = ['299 - "a, \\"b\\""', '110 - "stale"', Buffer.from('299 - "größe €"').toString('latin1')];
  const { transport } = await serve((response) => response.writeHead(200, { warning }).end());
  const warnings = [];
  await transport.json({ ...GET, onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual(['a, "b"', 'größe €']);
});

test('a name cannot add a header', async () => {
  const { seen, transport } = await serve(reply(200));
  await expect(transport.json({ ...GET, impersonate: 'a\r\nb: c' })).rejects.toThrow('must be one line');
  expect(seen).toEqual([]);
});

const lost = (code) => new ConnectionError('lost', { cause: Object.assign(new Error(code), { code }) });

test.each([
  ['GET', lost('ECONNRESET'), true],
  ['GET', lost('CERT_HAS_EXPIRED'), false],
  ['PATCH', new ApiError(503, 'down'), true],
  ['PATCH', new ApiError(409, 'conflict'), false],
  ['POST', new ApiError(429, 'busy'), true],
  ['POST', lost('ECONNREFUSED'), true],
  ['POST', lost('ECONNRESET'), false],
  ['POST', new ApiError(504, 'timeout'), false],
])('whether a %s is repeated, case %#', (method, error, expected) => {
  expect(mayRetry({ method }, error)).toBe(expected);
});
