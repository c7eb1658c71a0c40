import { CustomResourceDefinition, Deployment, Pod, ResourceQuota } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { applyByHand } from '../../testing/by-hand.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, owning } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { tenant } = olmFixture(cluster);
let olm;

beforeAll(async () => {
  olm = await cluster.run(createOlm());
});

describe('a CSV that has succeeded', () => {
  const NAME = 'pair.v1.0.0';
  const isSettled = ({ metadata, status }) =>
    status?.observedGeneration === metadata.generation &&
    [status.replicas, status.updatedReplicas, status.availableReplicas].every((count) => count === 2);

  async function pair(maxUnavailable) {
    const team = await tenant();
    const edit = (spec) => Object.assign(spec, { replicas: 2, strategy: { rollingUpdate: { maxUnavailable } } });
    await applyByHand(team, 'pair', { edit });
    await team.until(Deployment, 'pair', isSettled);
    return { team, before: (await team.succeeded(NAME)).status };
  }

  async function losePod(team) {
    const [name] = await team.names(Pod);
    await team.remove(Pod, name);
    await expect.poll(async () => (await team.names(Pod)).filter((other) => other !== name)).toHaveLength(2);
  }

  function restart({ namespace }) {
    const template = { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'today' } } };
    return cluster.client.patch(Deployment, { namespace, name: 'pair' }, { spec: { template } });
  }

  test.each([
    ['loses a pod that it can spare', 1, losePod],
    ['is restarted', 0, restart],
  ])('stays so when its Deployment %s', async (_, maxUnavailable, disturb) => {
    const { team, before } = await pair(maxUnavailable);
    await disturb(team);
    await team.until(Deployment, 'pair', isSettled);
    await olm.settled();
    expect((await team.get(ClusterServiceVersion, NAME)).status).toEqual(before);
  });

  test('says so when its Deployment is not available', async () => {
    const { team } = await pair(0);
    await team.create(ResourceQuota, 'none', { hard: { pods: '0' } });
    await team.until(ResourceQuota, 'none', ({ status }) => status?.hard);
    await team.remove(Pod, (await team.names(Pod))[0]);
    await team.until(ClusterServiceVersion, NAME, ({ status }) =>
      status.conditions.some(({ reason }) => reason === 'ComponentUnhealthy'),
    );
  });
});

describe('requirementStatus', () => {
  const entryOf = ({ status }, kind) => status?.requirementStatus?.find((entry) => entry.kind === kind);

  test('has a CRD by its uid, also for the CSV that has lost it to another', async () => {
    await cluster.apply(crdOf('Lever'));
    const { name, uid } = (await cluster.client.get(CustomResourceDefinition, { name: 'levers.example.com' })).metadata;
    const team = await tenant();
    await applyByHand(team, 'first', owning('Lever'));
    await applyByHand(team, 'second', owning('Lever'));
    const csvs = [
      await team.succeeded('first.v1.0.0'),
      await team.until(ClusterServiceVersion, 'second.v1.0.0', ({ status }) => status?.reason === 'OwnerConflict'),
    ];
    const entry = { group: 'apiextensions.k8s.io', version: 'v1', name, status: 'Present', uuid: uid };
    expect(csvs.map((csv) => entryOf(csv, CustomResourceDefinition.kind))).toMatchObject([entry, entry]);
  });

  test('tells a CRD that is missing from one that lacks the version', async () => {
    const team = await tenant();
    await applyByHand(team, 'ahead', owning('Pedal', undefined, 'v9'));
    const saying = (words) =>
      team.until(ClusterServiceVersion, 'ahead.v1.0.0', ({ status }) => status?.message?.includes(words));
    await saying('is missing');
    await cluster.apply(crdOf('Pedal'));
    const csv = await saying('does not serve the version v9');
    expect([csv.status.phase, entryOf(csv, CustomResourceDefinition.kind).status]).toEqual(['Pending', 'NotPresent']);
  });

  test('has a required API under the name of its APIService', async () => {
    const team = await tenant();
    const required = [{ name: 'dials', group: 'absent.example.com', version: 'v2', kind: 'Dial' }];
    await applyByHand(team, 'needy', { apiservicedefinitions: { required } });
    const csv = await team.until(ClusterServiceVersion, 'needy.v1.0.0', ({ status }) => status?.phase === 'Pending');
    expect(entryOf(csv, 'APIService')).toMatchObject({
      group: 'apiregistration.k8s.io',
      version: 'v1',
      name: 'v2.absent.example.com',
      status: 'NotPresent',
      message: expect.stringContaining('Dial'),
    });
  });
});
