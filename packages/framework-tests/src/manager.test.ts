import {
  createLogger,
  defineController,
  defineOperator,
  LeaderElector,
  LeaseLostError,
  untilAborted,
} from '@ballast/framework';
import { ConfigMap, Lease } from '@ballast/framework/kinds';
import { freePort, useControlPlane } from '@ballast/testkit';
import { describe, expect, test, vi } from 'vitest';
import { Gadget, runGadgets, testSignal } from './gadget.fixture.ts';

const cluster = useControlPlane();
const QUICK = { durationMs: 3000, renewDeadlineMs: 2000, retryMs: 100 };

describe('leader election', () => {
  function campaign(lease, work = untilAborted) {
    const stop = new AbortController();
    const elector = new LeaderElector(cluster.client, { ...lease, ...QUICK }, createLogger('silent'));
    return { elector, stop, finished: elector.lead(work, AbortSignal.any([stop.signal, testSignal()])) };
  }
  const newLease = async () => ({ namespace: await cluster.namespace(), name: 'lock' });
  const specOf = async (lease) => (await cluster.client.get(Lease, lease))?.spec;

  test('timings that cannot be safe are refused', () => {
    expect(() => new LeaderElector(cluster.client, { durationMs: 1000, renewDeadlineMs: 1000 })).toThrow(
      'durationMs > renewDeadlineMs',
    );
  });

  test('one of two racers leads, and the other takes over only after its work has stopped', async () => {
    const lease = await newLease();
    const windingDown = Promise.withResolvers();
    const racers = [0, 1].map(() => campaign(lease, (signal) => untilAborted(signal).then(() => windingDown.promise)));
    await expect.poll(() => racers.filter(({ elector }) => elector.isLeader)).toHaveLength(1);
    const [leader, follower] = racers[0].elector.isLeader ? racers : racers.toReversed();
    const { acquireTime } = await specOf(lease);

    leader.stop.abort();
    const { renewTime } = await specOf(lease);
    await expect.poll(async () => (await specOf(lease)).renewTime).not.toBe(renewTime);
    expect(await specOf(lease)).toMatchObject({
      holderIdentity: leader.elector.identity,
      acquireTime,
      leaseTransitions: 0,
    });
    expect(follower.elector.isLeader).toBe(false);

    windingDown.resolve();
    await leader.finished;
    await expect
      .poll(() => specOf(lease))
      .toMatchObject({ holderIdentity: follower.elector.identity, leaseTransitions: 1 });
  });

  test.each(['2001-01-01T00:00:00.000000Z', '2999-01-01T00:00:00.000000Z'])(
    "a holder's clock does not count: %s",
    async (renewTime) => {
      const lease = await newLease();
      await cluster.client.create(Lease, {
        metadata: lease,
        spec: { holderIdentity: 'other', leaseDurationSeconds: 1, renewTime },
      });
      const began = performance.now();
      const leading = Promise.withResolvers();
      await campaign(lease, async () => leading.resolve(performance.now())).finished;
      expect((await leading.promise) - began).toBeGreaterThan(1000);
    },
  );

  /** Runs a replica that has a leader-only task for each of `runs`. */
  const replica = (lease, ...runs) =>
    cluster.run(
      defineOperator({ name: 'sweeper', controllers: [], tasks: runs.map((run) => ({ leaderOnly: true, run })) }),
      { connection: cluster.client.connection, leaderElection: { ...lease, ...QUICK } },
    );

  test.each(['is stopped', 'has another task that fails'])(
    "a follower's task starts only when the task of a leader that %s has returned",
    async (how) => {
      const [lease, steps] = [await newLease(), []];
      const [failure, windingDown] = [Promise.withResolvers(), Promise.withResolvers()];
      const sweep = async ({ signal }) => {
        steps.push('started');
        await untilAborted(signal);
        steps.push('aborted');
        await windingDown.promise;
        signal.throwIfAborted();
      };
      const leader = await replica(lease, sweep, ({ signal }) => Promise.race([failure.promise, untilAborted(signal)]));
      await expect.poll(() => steps).toEqual(['started']);
      await replica(lease, async () => void steps.push('taken over'));
      const { holderIdentity } = await specOf(lease);

      if (how === 'is stopped') void leader.stop();
      else failure.reject(new Error('broken'));
      await expect.poll(() => steps).toContain('aborted');
      for (let renewals = 0; renewals < 2; renewals++) {
        const { renewTime } = await specOf(lease);
        await expect.poll(async () => (await specOf(lease)).renewTime).not.toBe(renewTime);
      }
      expect([steps, await specOf(lease)]).toMatchObject([['started', 'aborted'], { holderIdentity }]);

      windingDown.resolve();
      await expect.poll(() => steps).toEqual(['started', 'aborted', 'taken over']);
      expect(await leader.finished.catch(({ message }) => message)).toBe(how === 'is stopped' ? undefined : 'broken');
    },
  );

  test("losing the lease aborts a leader's task, and stops its manager", async () => {
    const [lease, started] = [await newLease(), Promise.withResolvers()];
    const running = await replica(lease, ({ signal }) => (started.resolve(signal), untilAborted(signal)));
    const signal = await started.promise;
    await cluster.client.patch(Lease, lease, { spec: { holderIdentity: 'other', leaseDurationSeconds: 600 } });
    await expect(running.finished).rejects.toThrow(LeaseLostError);
    expect(signal.aborted).toBe(true);
  });

  test('a manager that loses its lease aborts its work, refuses writes, and fails', async () => {
    let attempt;
    const controller = {
      owns: [ConfigMap],
      async reconcile({ metadata }, { client, signal }) {
        attempt = untilAborted(signal).then(() => client.scoped({ signal: undefined }).create(ConfigMap, { metadata }));
        await attempt;
      },
    };
    const { running, create } = await runGadgets(cluster, controller, { leaderElection: QUICK });
    await create();
    await expect.poll(() => attempt !== undefined).toBe(true);
    const [{ metadata }] = (await cluster.client.list(Lease)).filter((lease) =>
      lease.metadata.name.startsWith('gadgets'),
    );
    await cluster.client.patch(Lease, metadata, { spec: { holderIdentity: 'usurper', leaseDurationSeconds: 600 } });

    await expect(running.finished).rejects.toBeInstanceOf(LeaseLostError);
    await expect(attempt).rejects.toThrow('Not writing');
    expect((await specOf(metadata)).holderIdentity).toBe('usurper');
  });

  test.each([false, true])('a follower reconciles only if it is to run on every replica: %s', async (everyReplica) => {
    const reconcile = vi.fn();
    const { running, start, create, read } = await runGadgets(
      cluster,
      { everyReplica, reconcile },
      { leaderElection: QUICK },
    );
    await expect.poll(() => running.metric('leader_election_master_status')).toBe(1);
    await create();
    await expect.poll(() => read()).toHaveProperty('status');
    const follower = await start();
    await follower.settled();
    expect(await follower.metric('controller_runtime_reconcile_total')).toBe(Number(everyReplica));
    expect(await follower.writes()).toBe(0);

    await running.stop();
    await create('two');
    await expect.poll(() => read('two')).toHaveProperty('status');
  });
});

describe('manager', () => {
  test('serves probes and metrics, and closes them when it stops', async () => {
    const [probeAddress, metricsAddress] = [await freePort(), await freePort()].map((port) => ({
      host: '127.0.0.1',
      port,
    }));
    const get = ({ port }, path) => fetch(`http://127.0.0.1:${port}${path}`);
    const task = { run: ({ signal }) => untilAborted(signal), isReady: vi.fn(() => false) };
    const controllers = [defineController({ for: Gadget, reconcile() {} })];
    const running = await cluster.run(defineOperator({ name: 'probed', controllers, tasks: [task] }), {
      probeAddress,
      metricsAddress,
      namespaces: ['default'],
    });

    const statuses = () =>
      Promise.all(['/healthz', '/readyz', '/other'].map(async (path) => (await get(probeAddress, path)).status));
    expect(await statuses()).toEqual([200, 503, 404]);
    task.isReady.mockReturnValue(true);
    expect(await statuses()).toEqual([200, 200, 404]);
    const metrics = await (await get(metricsAddress, '/metrics')).text();
    for (const series of [
      'controller_runtime_reconcile_total{controller="gadget",result="success"} 0',
      'workqueue_depth{',
      'process_cpu_seconds_total',
    ]) {
      expect(metrics).toContain(series);
    }
    await running.stop();
    await expect(get(probeAddress, '/healthz')).rejects.toThrow();
  });

  test('shutdown aborts running reconciles and waits for them', async () => {
    const steps = [];
    const { running, create } = await runGadgets(cluster, {
      async reconcile({ metadata }, { signal }) {
        steps.push('began');
        await untilAborted(signal);
        await cluster.client.get(Gadget, metadata);
        steps.push('ended');
      },
    });
    await create();
    await expect.poll(() => steps).toEqual(['began']);
    await running.stop();
    expect(steps).toEqual(['began', 'ended']);
    await expect(running.finished).resolves.toBeUndefined();
  });

  test('shutdown gives up on a reconcile that ignores its signal', async () => {
    const reconcile = vi.fn(() => new Promise(() => {}));
    const { running, create } = await runGadgets(cluster, { reconcile }, { shutdownGraceMs: 10 });
    await create();
    await expect.poll(() => reconcile).toHaveBeenCalled();
    await expect(running.stop()).resolves.toBeUndefined();
  });

  test('a task that fails stops the operator', async () => {
    const tasks = [{ run: () => Promise.reject(new Error('port in use')) }];
    const running = await cluster.run(defineOperator({ name: 'failing', controllers: [], tasks }));
    await expect(running.finished).rejects.toThrow('port in use');
  });

  test('secrets are blanked in logs', () => {
    const lines = [];
    createLogger('info', { write: (line) => lines.push(line) }).info(
      { secret: { data: { a: 'hunter2' } }, password: 'hunter2' },
      'Hello',
    );
    expect(lines[0]).toContain('Hello');
    expect(lines[0]).not.toContain('hunter2');
  });
});
