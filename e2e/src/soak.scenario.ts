// The built Widget example under leader election and faults. Each round creates, deletes and edits Widgets, and then
// measures the heap and buffers after a forced collection.
import { join } from 'node:path';
import { defineController, defineOperator, defineResource, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';

const PROGRAM = join(import.meta.dirname, '../../dist/examples/widget.js');
const SOAK_MS = Number(process.env.BALLAST_SOAK_SECONDS ?? 90) * 1000;
/** The Widgets that are replaced in each round. As many again are edited. */
const BATCH = 50;
/** Compiled code grows for a while, and so does the heap with it. */
const ALLOWED_GROWTH_BYTES = 300 * 1024;

// What the example's program needs installed, since nothing imports an app.
const Widget = defineResource({
  group: 'bench.example.com',
  version: 'v1',
  kind: 'Widget',
  spec: z.object({ size: z.int() }),
  status: z.object({ observedGeneration: z.int().optional() }),
});
const controllers = [defineController({ for: Widget, owns: [ConfigMap], reconcile() {} })];
const operator = defineOperator({ name: 'widget-operator', controllers });

const cluster = useControlPlane();

const writes = { when: ({ type, path }) => type === 'write' && !path.includes('/leases'), times: 10 };
const WRITE_FAULTS = [
  (proxy) => proxy.inject({ type: 'status', code: 500 }, writes),
  (proxy) => proxy.inject({ type: 'lose-reply' }, writes),
  (proxy) => proxy.inject({ type: 'status', code: 429, retryAfterSeconds: 1 }, writes),
  (proxy) => proxy.inject({ type: 'reset' }, writes),
  (proxy) => proxy.inject({ type: 'status', code: 503 }, writes),
];
const WATCH_FAULTS = [(proxy) => proxy.endWatches(410), (proxy) => proxy.resetConnections()];
/** Watches that break more often than this make the informers back off, and the soak would mostly wait. */
const WATCH_FAULT_MS = 12_000;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const mebibytes = (bytes) => (bytes / 2 ** 20).toFixed(2);

test('memory stays flat under churn and faults', async () => {
  const { client } = cluster;
  const [namespace, proxy] = [await cluster.namespace(), await cluster.proxy()];
  const { context } = await cluster.authorize(operator);
  const child = await cluster.spawn([PROGRAM, '--leader-elect'], proxy.route(context));
  const batch = (prefix, act) =>
    Promise.all(Array.from({ length: BATCH }, (_, index) => act({ namespace, name: `${prefix}-${index}` })));
  const sizes = async (kind, sizeOf) =>
    Object.fromEntries((await client.list(kind, { namespace })).map((item) => [item.metadata.name, sizeOf(item)]));
  async function isConverged() {
    const done = ({ metadata, spec, status }) =>
      status?.observedGeneration === metadata.generation && String(spec.size);
    const [wanted, made] = [await sizes(Widget, done), await sizes(ConfigMap, ({ data }) => data.size)];
    // The garbage collector must have caught up too, so that each sample is of the same number of objects.
    expect(made).toEqual({ ...wanted, 'kube-root-ca.crt': undefined });
    return true;
  }

  await batch('lasting', (metadata) => client.create(Widget, { metadata, spec: { size: 1 } }));
  const samples = [];
  const watchFaults = { count: 0, last: performance.now() };
  for (const end = performance.now() + SOAK_MS; performance.now() < end || samples.length < 24;) {
    const round = samples.length;
    const churn = Promise.all([
      batch(`round-${round}`, (metadata) => client.create(Widget, { metadata, spec: { size: 1 } })),
      batch(`round-${round - 1}`, (ref) => client.delete(Widget, ref)),
      batch('lasting', (ref) => client.patch(Widget, ref, { spec: { size: round + 2 } })),
    ]);
    WRITE_FAULTS[round % WRITE_FAULTS.length](proxy);
    if (performance.now() - watchFaults.last > WATCH_FAULT_MS) {
      WATCH_FAULTS[watchFaults.count++ % WATCH_FAULTS.length](proxy);
      watchFaults.last = performance.now();
    }
    await churn;
    await expect.poll(isConverged, { timeout: 60_000, interval: 100 }).toBe(true);
    samples.push(await child.memory());
  }

  const third = Math.floor(samples.length / 3);
  const [middle, last] = [samples.slice(third, -third), samples.slice(-third)].map((part) => ({
    heap: median(part.map(({ heapUsed, external }) => heapUsed + external)),
    rss: median(part.map(({ rss }) => rss)),
  }));
  console.log(
    `${samples.length} rounds, ${samples.length * BATCH * 3} changes, ${proxy.requests.length} requests. ` +
      `From the middle third to the last, in MiB: heap ${mebibytes(middle.heap)} to ${mebibytes(last.heap)}, ` +
      `resident ${mebibytes(middle.rss)} to ${mebibytes(last.rss)}`,
  );
  expect(proxy.requests.map(({ status }) => status)).toEqual(expect.arrayContaining([429, 500, 503]));
  expect(last.heap - middle.heap).toBeLessThan(ALLOWED_GROWTH_BYTES);
});
