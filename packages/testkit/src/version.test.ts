import { Discovery } from '@ballast/framework';
import { expect, test } from 'vitest';
import { useControlPlane } from './index.ts';

const cluster = useControlPlane();

test('the API server is of the version that BALLAST_KUBERNETES_VERSION names, or else of any supported one', async () => {
  const asked = process.env.BALLAST_KUBERNETES_VERSION;
  expect(await new Discovery(cluster.client).serverVersion()).toMatch(asked ? `v${asked}` : /^v1\.(29|[3-9]\d)\./);
});
