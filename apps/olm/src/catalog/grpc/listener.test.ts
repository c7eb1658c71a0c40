import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { catalogOf, csvOf, inline, packageOf } from '../../testing/samples.fixture.ts';
import { RegistryClient } from './client.ts';
import { CatalogListener, LISTENER_LIMITS } from './listener.ts';

/** Its bundle is larger than a stream's window, so a client that does not read stalls the call. */
const large = () => ({ image: '', properties: [inline(csvOf('a', '1.0.0', { description: 'x'.repeat(500_000) }))] });

async function listening() {
  const listener = new CatalogListener(await catalogOf(packageOf('a', ['1.0.0'], large)), '127.0.0.1');
  onTestFinished(() => listener[Symbol.dispose]());
  return listener.port;
}

test('far more calls than may run at once are all answered', async () => {
  using client = await RegistryClient.connect(`127.0.0.1:${await listening()}`);
  const names = ['a', 'missing'].flatMap((name) => Array(20).fill(name));
  const replies = await Promise.all(
    names.map((name) => client.unary('GetPackage', { name }).catch(() => ({ name: 'missing' }))),
  );
  expect(replies.map(({ name }) => name)).toEqual(names);
});

test("a client that stops reading holds up only its own catalog's calls, until it is dropped", async () => {
  const [port, otherPort] = [await listening(), await listening()];
  using client = await RegistryClient.connect(`127.0.0.1:${port}`);
  using other = await RegistryClient.connect(`127.0.0.1:${otherPort}`);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const session = connectHttp2(`http://127.0.0.1:${port}`).on('error', () => {});
  onTestFinished(() => session.destroy());
  for (let n = 0; n < LISTENER_LIMITS.calls; n++) {
    const headers = { ':method': 'POST', ':path': '/api.Registry/ListBundles', 'content-type': 'application/grpc' };
    await once(
      session
        .request(headers)
        .on('error', () => {})
        .end(Buffer.alloc(5)),
      'response',
    );
  }
  const answered = vi.fn();
  const waiting = client.unary('GetPackage', { name: 'a' }).then(answered);
  for (let n = 0; n < 5; n++) await other.unary('GetPackage', { name: 'a' });
  expect(answered).not.toHaveBeenCalled();
  vi.advanceTimersByTime(LISTENER_LIMITS.callMs);
  await waiting;
  expect(answered).toHaveBeenCalledWith(expect.objectContaining({ name: 'a' }));
});

test('a connection past the limit is closed', async () => {
  const port = await listening();
  const open = () => {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    return socket;
  };
  // The server speaks first, with its settings.
  await Promise.all(Array.from({ length: LISTENER_LIMITS.connections }, () => once(open(), 'data')));
  const extra = open().resume();
  await once(extra, 'close');
  expect(extra.bytesRead).toBe(0);
});
