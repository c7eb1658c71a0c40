import { useControlPlane } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';
import { mirrorOperator } from './mirror.fixture.ts';
import { mirrorFixture } from './mirror-setup.fixture.ts';

// Without its watch cache the API server streams lists from any etcd, and forgets what etcd forgets.
// Some versions stream none unless the feature gate is set.
const cluster = useControlPlane({ apiServerFlags: { 'watch-cache': false, 'feature-gates': 'WatchList=true' } });

const ofType = (type) => (request) => request.type === type;
const isList = ({ type, path, query }) =>
  type === 'stream' || (type === 'read' && !query.fieldSelector && !/\/namespaces(\/[^/]+){3}$/.test(path));

async function behindProxy(proxyOptions, options) {
  const [mirrors, proxy] = [await mirrorFixture(cluster), await cluster.proxy(proxyOptions)];
  const running = await mirrors.run({ via: proxy, ...options });
  await expect.poll(() => proxy.openWatches).toBe(2);
  const earlier = proxy.requests.length;
  return { mirrors, proxy, running, lists: () => proxy.requests.slice(earlier).filter(isList) };
}

describe('a watch', () => {
  test('that is reset resumes where it was, without a list', async () => {
    const { mirrors, proxy, running, lists } = await behindProxy();
    const resets = proxy.inject({ type: 'reset' });
    proxy.resetConnections();
    await mirrors.change();
    await expect.poll(() => resets.hits.length).toBeGreaterThan(2);
    resets.remove();
    await mirrors.recovered(running);
    expect(lists()).toEqual([]);
  });

  test('that is half-open is given up', async () => {
    const { mirrors, proxy, running } = await behindProxy({}, { transport: { watchSilenceMs: 1500 } });
    proxy.silenceWatches();
    await mirrors.change();
    await mirrors.recovered(running);
  });

  test.each(['status', 'error-event'])('that gets 410 as a %s is followed by a list', async (type) => {
    const { mirrors, proxy, running, lists } = await behindProxy();
    proxy.inject({ type, code: 410 }, { when: ofType('watch') });
    proxy.silenceWatches();
    await mirrors.change();
    proxy.resetConnections();
    await mirrors.recovered(running);
    expect(lists()).toHaveLength(2);
  });

  test('whose history etcd has compacted is followed by a list', async () => {
    const { mirrors, proxy, running, lists } = await behindProxy();
    proxy.silenceWatches();
    await mirrors.change();
    await mirrors.create('last');
    await cluster.started.compact();
    proxy.resetConnections();
    await mirrors.recovered(running);
    expect(lists()).toHaveLength(2);
  });
});

describe('a streaming list', () => {
  test('is all that a start needs', async () => {
    const { proxy } = await behindProxy();
    expect(proxy.requests.map(({ type }) => type).filter((type) => type !== 'write')).toEqual(['stream', 'stream']);
  });

  test('that is cut before its end publishes nothing', async () => {
    const { mirrors, proxy, running } = await behindProxy();
    const cuts = proxy.inject({ type: 'cut', afterEvents: 2 }, { when: ofType('stream'), times: 2 });
    proxy.endWatches(410);
    await mirrors.change();
    await mirrors.recovered(running);
    expect(cuts.hits).toHaveLength(2);
    expect([...mirrors.forgotten]).toEqual(['deleted']);
  });

  test.each([
    { type: 'status', code: 422 },
    { type: 'error-event', code: 500 },
    { type: 'cut', afterEvents: 1 },
  ])('that always meets %o gives way to a plain list', async (fault) => {
    const [mirrors, proxy] = [await mirrorFixture(cluster), await cluster.proxy()];
    const refusals = proxy.inject(fault, { when: ofType('stream') });
    const running = await mirrors.run({ via: proxy });
    await mirrors.change();
    await mirrors.recovered(running);
    expect(refusals.hits).not.toEqual([]);
  });
});

describe('requests', () => {
  test.each([{ code: 429, retryAfterSeconds: 1 }, { code: 500 }, { code: 503 }])(
    'that are all refused with %o for a while are made good',
    async (refusal) => {
      const { mirrors, proxy, running } = await behindProxy();
      const writes = proxy.inject({ type: 'status', ...refusal }, { when: ofType('write') });
      const reads = proxy.inject({ type: 'status', ...refusal });
      await mirrors.change();
      proxy.endWatches();
      await expect.poll(() => Math.min(writes.hits.length, reads.hits.length)).toBeGreaterThan(3);
      writes.remove();
      reads.remove();
      await mirrors.recovered(running);
    },
  );

  test('that succeed but lose their reply are made good', async () => {
    const { mirrors, proxy, running } = await behindProxy();
    // An Event is sent again in the background, seconds later, which would count against an idle operator.
    const when = ({ type, path }) => type === 'write' && !path.includes('/events');
    const losses = proxy.inject({ type: 'lose-reply' }, { when });
    await mirrors.change();
    await mirrors.recovered(running);
    expect(losses.hits.length).toBeGreaterThan(4);
  });
});

test('resource versions that are not decimal do no harm', async () => {
  const { mirrors, proxy, running, lists } = await behindProxy({ opaqueVersions: true });
  await mirrors.change();
  await mirrors.recovered(running);
  expect(lists()).not.toEqual([]);
  const earlier = proxy.requests.length;
  proxy.resetConnections();
  await mirrors.resize('edited', 4);
  await mirrors.converged();
  expect(proxy.requests.slice(earlier).find(ofType('watch')).query.resourceVersion).toMatch(/^v/);
});

describe('the check for idleness', () => {
  test('passes after a restart, and fails after one that had drift to repair', async () => {
    const mirrors = await mirrorFixture(cluster);
    await (await mirrors.run()).stop();
    const restarted = await mirrors.run({ leaderElection: { retryMs: 20 } });
    await restarted.expectNoWrites();
    await restarted.stop();
    await mirrors.change();
    await expect((await mirrors.run()).expectNoWrites()).rejects.toThrow(/PATCH \S+\/configmaps\/drifted \(200\)/);
  });

  test('names the events of an operator that repeats them', async () => {
    const { namespace } = await mirrorFixture(cluster);
    const operator = mirrorOperator({ before: (_, { event }) => event('Normal', 'Seen', 'again') });
    const running = await cluster.run(operator, { namespaces: [namespace] });
    await expect(running.expectIdle()).rejects.toThrow(/not idle[^]*PATCH \S+\/events\/edited/);
  });
});
