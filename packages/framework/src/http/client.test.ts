import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readAll } from './body.ts';
import { HttpClient } from './client.ts';
import { listen } from './listen.ts';

async function serve(answer, onConnect = () => {}) {
  const server = createServer(answer).on('connect', (request, socket) => {
    onTestFinished(() => socket.destroy());
    onConnect(
      socket.on('error', () => {}),
      request,
    );
  });
  onTestFinished(() => server.close().closeAllConnections());
  return { server, at: { host: '127.0.0.1', port: await listen(server, { host: '127.0.0.1', port: 0 }), path: '/' } };
}
const read = async (request, client = new HttpClient()) => String(await readAll(await client.send(request), 100, 'It'));

test.each(['DELETE', 'POST', 'GET'])('the body of a %s arrives', async (method) => {
  const { at } = await serve(async (request, response) => response.end(await text(request)));
  expect(await read({ ...at, method, body: 'é€' })).toBe('é€');
});

test.each([
  ['goes silent', (response) => response.write('half'), 'went silent'],
  ['is cut short', (response) => response.write('half', () => response.destroy()), 'aborted'],
  ['has too many headers', (response) => response.setHeader('x', 'x'.repeat(70_000)).end(), 'Header overflow'],
])('a reply that %s is an error', async (_, answer, message) => {
  const { at } = await serve((_, response) => answer(response));
  await expect(read({ ...at, silenceMs: message === 'went silent' ? 100 : undefined })).rejects.toThrow(message);
});

test('an abort ends a reply with its reason, and a finished request leaves no listener', async () => {
  const { at } = await serve(({ url }, response) => (url === '/' ? response.end() : response.write('half')));
  const [client, stop] = [new HttpClient({ maxIdle: 1 }), new AbortController()];
  await read({ ...at, signal: stop.signal }, client);
  await expect.poll(() => getEventListeners(stop.signal, 'abort')).toEqual([]);
  const reply = await client.send({ ...at, path: '/watch', signal: stop.signal });
  stop.abort(new Error('enough'));
  await expect(readAll(reply, 100, 'It')).rejects.toThrow('enough');
});

test('a proxy gets its login, and its refusal does not show the password', async () => {
  let login;
  const { at } = await serve(undefined, (socket, { headers }) => {
    login = headers['proxy-authorization'];
    socket.end('HTTP/1.1 407 Who are you\r\n\r\n');
  });
  const client = new HttpClient({ tls: {}, proxy: `me:hunter%402@127.0.0.1:${at.port}` });
  const error = await client.send(at).catch((error) => error);
  expect(login).toBe(`Basic ${btoa('me:hunter@2')}`);
  expect(error.message).toContain(`the proxy 127.0.0.1:${at.port}: HTTP/1.1 407`);
  expect(error.stack).not.toContain('hunter');
});

test('a tunnel that hangs is given up, or aborted', async () => {
  const { at, server } = await serve(undefined, (socket) => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
  const [client, stop] = [new HttpClient({ tls: {}, proxy: `http://127.0.0.1:${at.port}` }), new AbortController()];
  void once(server, 'connect').then(() => stop.abort(new Error('enough')));
  await expect(client.send({ ...at, signal: stop.signal })).rejects.toThrow('enough');
  await expect(client.send({ ...at, silenceMs: 100 })).rejects.toThrow('went silent');
});

test('a kind of proxy that is not supported is refused, and not bypassed', () => {
  expect(() => new HttpClient({ tls: {}, proxy: 'socks5://127.0.0.1:1' })).toThrow('socks5: proxy is not supported');
});
