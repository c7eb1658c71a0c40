import { findCondition } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { needs } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const MANUAL = { installPlanApproval: 'Manual' };
const DEPENDENCY = 'library-stable-main-olm';
let olm;

beforeEach(async () => {
  olm = await cluster.run(createOlm());
});

beforeAll(async () => {
  await cluster.authorize(createOlm());
  await offer(
    publish('app', ['1.0.0'], { properties: () => [needs('library', '>=1.0.0')] }),
    publish('library', ['1.0.0']),
    publish('plain', ['1.0.0', '2.0.0']),
    publish('held', ['1.0.0'], {
      others: () => [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'taken' } }],
    }),
  );
});

const approvalOf = async (team) => (await team.get(Subscription, DEPENDENCY))?.spec.installPlanApproval;

test('the dependency of a Manual operator is Manual from the start', async () => {
  const team = await tenant();
  await team.subscribe('app', MANUAL);
  await team.patch(InstallPlan, (await team.waitingPlan('app')).metadata.name, { approved: true });
  await team.succeeded('app.v1.0.0');
  expect(await team.get(Subscription, DEPENDENCY)).toMatchObject({ metadata: { generation: 1 }, spec: MANUAL });
});

test("it becomes Manual when its dependant does, and a user's later choice stands", async () => {
  const team = await tenant();
  await team.subscribe('app');
  await team.succeeded('app.v1.0.0');
  expect(await approvalOf(team)).toBe('Automatic');
  await team.patch(Subscription, 'app', MANUAL);
  await expect.poll(() => approvalOf(team)).toBe('Manual');
  await team.patch(Subscription, DEPENDENCY, { installPlanApproval: 'Automatic' });
  await olm.settled();
  expect(await approvalOf(team)).toBe('Automatic');
});

test('a waiting plan goes ahead once its Subscription is Automatic', async () => {
  const team = await tenant();
  await team.subscribe('plain', MANUAL);
  await team.waitingPlan('plain');
  await team.patch(Subscription, 'plain', { installPlanApproval: 'Automatic' });
  await team.succeeded('plain.v2.0.0');
});

test('a waiting plan that is deleted comes back under a new name, in the next generation', async () => {
  const team = await tenant();
  await team.subscribe('plain', MANUAL);
  const first = await team.waitingPlan('plain');
  await team.remove(InstallPlan, first.metadata.name);
  const { status } = await team.until(Subscription, 'plain', (one) => one.status.installPlanGeneration === 2);
  expect(status.installPlanRef.name).not.toBe(first.metadata.name);
});

test('a held plan needs approval once its Subscription is Manual', async () => {
  const team = await tenant();
  await cluster.client.create(ConfigMap, { metadata: { namespace: team.namespace, name: 'taken' } });
  await team.subscribe('held');
  await team.condition('held', 'InstallPlanFailed');
  await olm.stop();
  await team.remove(ConfigMap, 'taken');
  await team.patch(Subscription, 'held', MANUAL);
  olm = await cluster.run(createOlm());
  expect((await team.waitingPlan('held')).spec).toMatchObject({ approval: 'Manual', approved: false });
  expect(await team.names(ClusterServiceVersion)).toEqual([]);
});

test.each([
  [{ channel: 'absent' }, []],
  [{ source: 'absent' }, []],
  [{ name: 'absent' }, []],
  [{ versionRange: '1.x' }, ['plain.v1.0.0']],
])('an approval is void after the change %j', async (change, planned) => {
  const team = await tenant();
  await team.subscribe('plain', MANUAL);
  const { metadata } = await team.waitingPlan('plain');
  await olm.stop();
  await team.patch(Subscription, 'plain', change);
  await team.patch(InstallPlan, metadata.name, { approved: true });
  olm = await cluster.run(createOlm());
  await expect
    .poll(async () =>
      (await cluster.client.list(InstallPlan, team)).flatMap(({ spec }) => spec.clusterServiceVersionNames),
    )
    .toEqual(planned);
  await olm.settled();
  expect(await team.names(ClusterServiceVersion)).toEqual([]);
  expect(findCondition(await team.get(Subscription, 'plain'), 'InstallPlanFailed')).toBeUndefined();
});
