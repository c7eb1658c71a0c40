import { waitFor } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { applyByHand } from '../../testing/by-hand.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';

const cluster = useControlPlane();
const { tenant } = olmFixture(cluster);
let [olm, ref, expected] = [];

const copy = () => cluster.client.get(ClusterServiceVersion, ref);
const statusOfCopy = async () => (await copy())?.status;
const editStatus = (status) => cluster.client.patch(ClusterServiceVersion, ref, { status }, { subresource: 'status' });

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  const team = await tenant({ grouped: false });
  ref = { namespace: await cluster.namespace(), name: 'app.v1.0.0' };
  await team.group([ref.namespace]);
  await applyByHand(team, 'app');
  const { lastUpdateTime, lastTransitionTime } = (await team.succeeded(ref.name)).status;
  const message = expect.stringContaining(team.namespace);
  expected = { phase: 'Succeeded', reason: 'Copied', message, lastUpdateTime, lastTransitionTime };
  await waitFor('the copy', statusOfCopy);
  await olm.stop();
});

beforeEach(async () => {
  olm = await cluster.run(createOlm());
  await olm.settled();
});

test("a copy has its source's phase and times", async () => {
  await expect.poll(statusOfCopy).toEqual(expected);
});

const EDITS = [
  [{ phase: 'Failed' }],
  [{ lastUpdateTime: '2001-02-03T04:05:06Z' }],
  [{ certsRotateAt: '2001-02-03T04:05:06Z', conditions: [{ phase: 'Pending' }] }],
  [{ reason: null }],
];

test.each(EDITS)('the edit %j of its status is undone', async (status) => {
  await editStatus(status);
  await expect.poll(statusOfCopy).toEqual(expected);
});

test.each(EDITS)('the edit %j is undone if OLM was down for it', async (status) => {
  await olm.stop();
  await editStatus(status);
  olm = await cluster.run(createOlm());
  await expect.poll(statusOfCopy).toEqual(expected);
});

test('an edit of the annotation that says where the operator runs is undone', async () => {
  const where = async () => (await copy()).metadata.annotations['olm.operatorNamespace'];
  const before = await where();
  await cluster.client.patch(ClusterServiceVersion, ref, {
    metadata: { annotations: { 'olm.operatorNamespace': 'x' } },
  });
  await expect.poll(where).toBe(before);
});

test("another controller's label causes no write, and nor does a restart", async () => {
  await olm.settled();
  const { metadata } = await cluster.client.patch(ClusterServiceVersion, ref, { metadata: { labels: { seen: 'x' } } });
  await olm.expectIdle();
  await olm.stop();
  olm = await cluster.run(createOlm());
  await olm.expectIdle();
  expect((await copy()).metadata.resourceVersion).toBe(metadata.resourceVersion);
});
