import { release } from 'node:os';
import { Pod } from '@ballast/framework/kinds';
import { describeUnless, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { Kernel, kernelOperator } from './pod-exec.ts';

describeUnless(whyNoRealPods(), 'on a real node', () => {
  const cluster = useRealCluster();

  test("a Kernel shows what its pod's command printed", async () => {
    await cluster.run(kernelOperator);
    const metadata = { namespace: await cluster.namespace(), name: 'app' };
    const containers = [{ name: 'main', image: 'busybox', command: ['sleep', 'infinity'] }];
    await cluster.client.create(Pod, { metadata, spec: { containers } });
    await cluster.client.create(Kernel, { metadata, spec: {} });
    const read = () => cluster.client.get(Kernel, metadata);
    await expect.poll(read, { timeout: 180_000 }).toMatchObject({ status: { release: release() } });
  });
});
