import { findCondition, rolloutOf } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Role,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { createOlm } from './operator.ts';
import { olmFixture } from './testing/olm.fixture.ts';
import { crdOf, csvOf, RULE } from './testing/samples.fixture.ts';

const cluster = useControlPlane();
const { pushCatalog, publish, tenant } = olmFixture(cluster);
let olm;

const LONG_NAME = 'long'.repeat(15);

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  const owned = [{ name: 'widgets.one.example', version: 'v1', kind: 'Widget' }];
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'stowaway' } };
  const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } };
  const reader = {
    apiVersion: ClusterRole.apiVersion,
    kind: 'ClusterRole',
    metadata: { name: 'reader' },
    rules: [RULE],
  };
  const packages = await Promise.all([
    publish('plain', ['1.0.0']),
    publish('widget', ['1.0.0'], {
      others: () => [crdOf('Widget', 'one.example')],
      spec: () => ({ customresourcedefinitions: { owned } }),
    }),
    publish('chain', ['1.0.0', '1.1.0', '1.2.0']),
    publish('forbidden', ['1.0.0'], { others: () => [crdOf('Widget', 'two.example'), settings, pod] }),
    publish('hooked', ['1.0.0'], {
      spec: () => ({
        webhookdefinitions: [
          {
            type: 'ValidatingAdmissionWebhook',
            generateName: 'a.example',
            admissionReviewVersions: ['v1'],
            sideEffects: 'None',
          },
        ],
      }),
    }),
    publish('sharing', ['1.0.0'], { others: () => [reader] }),
    publish(LONG_NAME, ['1.0.0']),
  ]);
  const spec = { sourceType: 'grpc', image: await pushCatalog('main', packages.flat()) };
  await cluster.client.create(CatalogSource, { metadata: { namespace: 'olm', name: 'main' }, spec });
});

describe('installing', () => {
  test.each(['global', 'own', 'other'])('reaches Succeeded in a group whose target is %s', async (mode) => {
    const team = await tenant({ grouped: false });
    const target = { global: '', own: team.namespace }[mode] ?? (await cluster.namespace());
    await team.group(target ? [target] : []);
    await team.subscribe('widget');
    await team.succeeded('widget.v1.0.0');

    const { status } = await team.until(Subscription, 'widget', (object) => object.status?.state === 'AtLatestKnown');
    expect(status).toMatchObject({ installedCSV: 'widget.v1.0.0', currentCSV: 'widget.v1.0.0' });
    const { spec } = await team.get(Deployment, 'widget');
    expect(spec.template.metadata.annotations['olm.targetNamespaces']).toBe(target);
    const roles = (await team.owned(Role)).map(({ metadata }) => metadata.namespace);
    expect(new Set(roles)).toEqual(new Set([team.namespace, target || team.namespace]));
    expect(await team.owned(ClusterRole)).toHaveLength(target ? 1 : 2);
    await team.uninstall('widget');
  });

  test('reports a missing OperatorGroup, and goes on once there is one', async () => {
    const team = await tenant({ grouped: false });
    await team.subscribe('plain');
    expect((await team.condition('plain', 'ResolutionFailed')).message).toContain('has no OperatorGroup');
    await team.group();
    await team.succeeded('plain.v1.0.0');
    expect(findCondition(await team.get(Subscription, 'plain'), 'ResolutionFailed')).toBeUndefined();
  });

  test('repairs a deleted Deployment, and a Subscription that is made again adopts the CSV', async () => {
    const team = await tenant();
    await team.subscribe('plain');
    const csv = await team.succeeded('plain.v1.0.0');
    const before = await team.get(Deployment, 'plain');
    await team.remove(Deployment, 'plain');
    await team.until(Deployment, 'plain', ({ metadata }) => metadata.uid !== before.metadata.uid);

    await team.remove(Subscription, 'plain');
    await team.subscribe('plain');
    const { status } = await team.until(Subscription, 'plain', (object) => object.status?.installedCSV);
    expect(status.state).toBe('AtLatestKnown');
    expect(status.installPlanRef).toBeUndefined();
    expect((await team.succeeded('plain.v1.0.0')).metadata.uid).toBe(csv.metadata.uid);
  });

  test('undoes a hand edit, and restores a deleted CSV in the version that it had', async () => {
    const team = await tenant();
    await team.subscribe('chain', { startingCSV: 'chain.v1.0.0' });
    const { metadata } = await team.succeeded('chain.v1.2.0');
    await team.patch(Deployment, 'chain', { revisionHistoryLimit: 7 });
    await team.until(Deployment, 'chain', ({ spec }) => spec.revisionHistoryLimit === 1);

    await team.remove(ClusterServiceVersion, 'chain.v1.2.0');
    await team.until(
      ClusterServiceVersion,
      'chain.v1.2.0',
      (csv) => csv.metadata.uid !== metadata.uid && csv.status?.phase === 'Succeeded',
    );
    expect(await team.names(InstallPlan)).toHaveLength(4);
  });

  test('keeps a ClusterRole that an install in another namespace uses too', async () => {
    const teams = [await tenant(), await tenant()];
    for (const team of teams) {
      await team.subscribe('sharing');
      await team.succeeded('sharing.v1.0.0');
    }
    await teams[1].remove(Subscription, 'sharing');
    await teams[1].remove(ClusterServiceVersion, 'sharing.v1.0.0');
    await expect.poll(() => teams[1].names(ClusterServiceVersion)).toEqual([]);
    expect(await teams[1].owned(ClusterRole)).toEqual([]);
    expect(await cluster.client.get(ClusterRole, { name: 'reader' })).toBeDefined();
  });
});

describe('upgrading', () => {
  test('goes hop by hop from startingCSV, and removes the old CSVs and their cluster rights', async () => {
    const team = await tenant();
    await team.subscribe('chain', { startingCSV: 'chain.v1.0.0' });
    await team.succeeded('chain.v1.2.0');
    await expect.poll(() => team.names(ClusterServiceVersion)).toEqual(['chain.v1.2.0']);
    const plans = await cluster.client.list(InstallPlan, { namespace: team.namespace });
    const hops = plans.map(({ spec }) => `${spec.generation} ${spec.clusterServiceVersionNames}`).sort();
    expect(hops).toEqual(['1 chain.v1.0.0', '2 chain.v1.1.0', '3 chain.v1.2.0']);
    for (const kind of [ClusterRole, ClusterRoleBinding]) {
      expect((await team.owned(kind)).map(({ metadata }) => metadata.labels['olm.owner'])).toEqual(['chain.v1.2.0']);
    }
  });

  test('waits for approval at each hop, and holds no neighbour back', async () => {
    const team = await tenant();
    await team.subscribe('chain', { startingCSV: 'chain.v1.1.0', installPlanApproval: 'Manual' });
    await team.subscribe('plain');
    const first = await team.waitingPlan('chain');
    await team.succeeded('plain.v1.0.0');
    expect(await team.names(ClusterServiceVersion)).toEqual(['plain.v1.0.0']);
    expect(first.status.bundleLookups[0].path).toContain('@sha256:');

    await team.patch(InstallPlan, first.metadata.name, { approved: true });
    await team.succeeded('chain.v1.1.0');
    expect((await team.waitingPlan('chain')).spec.clusterServiceVersionNames).toEqual(['chain.v1.2.0']);
    expect(await team.get(ClusterServiceVersion, 'chain.v1.2.0')).toBeUndefined();
  });

  test('withdraws a waiting plan that the Subscription no longer asks for', async () => {
    const team = await tenant();
    await team.subscribe('plain', { installPlanApproval: 'Manual' });
    await team.waitingPlan('plain');
    await team.patch(Subscription, 'plain', { channel: 'absent' });
    await team.condition('plain', 'ResolutionFailed');
    expect(await team.names(InstallPlan)).toEqual([]);
  });
});

describe('refusing', () => {
  test.each([
    ['forbidden', 'Pod stowaway is of a kind that a bundle may not hold'],
    ['hooked', 'names the Deployment "", which the CSV lacks'],
    [LONG_NAME, 'must be no more than 63'],
  ])('the bundle %s writes nothing', async (name, message) => {
    const team = await tenant();
    await team.subscribe(name);
    expect((await team.condition(name, 'InstallPlanFailed')).message).toContain(message);
    expect(await team.names(ClusterServiceVersion)).toEqual([]);
    expect(await team.names(ServiceAccount)).toEqual(['default']);
    expect(await team.get(ConfigMap, 'settings')).toBeUndefined();
    expect(await cluster.client.get(CustomResourceDefinition, { name: 'widgets.two.example' })).toBeUndefined();
    // A failed plan is tried again, which would disturb the count of writes at rest.
    await team.remove(Subscription, name);
    await expect.poll(() => team.names(InstallPlan)).toEqual([]);
  });

  test('a CSV that is applied by hand gets no rights, and no plan is made over it', async () => {
    const team = await tenant();
    await team.create(ClusterServiceVersion, 'plain.v1.0.0', csvOf('plain', '1.0.0').spec);
    const { status } = await team.until(ClusterServiceVersion, 'plain.v1.0.0', (csv) => csv.status?.phase);
    expect(status).toMatchObject({ phase: 'Pending', reason: 'RequirementsNotMet' });
    await team.subscribe('plain');
    expect((await team.condition('plain', 'ResolutionFailed')).message).toContain('plain.v1.0.0 exists');
    for (const kind of [Role, ClusterRole, ServiceAccount, Deployment]) expect(await team.owned(kind)).toEqual([]);
    expect(await team.names(InstallPlan)).toEqual([]);
  });

  test('a second Subscription to a package waits until the first is gone', async () => {
    const team = await tenant();
    await team.subscribe('chain', { startingCSV: 'chain.v1.0.0', installPlanApproval: 'Manual' });
    await team.waitingPlan('chain');
    await team.subscribe('chain', {}, 'another');
    expect((await team.condition('another', 'ResolutionFailed')).message).toContain('Subscription chain already');
    expect(await team.names(ClusterServiceVersion)).toEqual([]);
    await team.remove(Subscription, 'chain');
    await team.succeeded('chain.v1.2.0');
  });
});

describe('at rest', () => {
  async function installed() {
    const team = await tenant();
    await team.subscribe('widget');
    await team.succeeded('widget.v1.0.0');
    await team.until(Subscription, 'widget', ({ status }) => status?.state === 'AtLatestKnown');
    return team;
  }

  test('it writes nothing, nor after a restart', async () => {
    await installed();
    await olm.expectIdle();
    await olm.stop();

    olm = await cluster.run(createOlm());
    await olm.expectNoWrites();
  });

  test('drift that was made while it was down is repaired', async () => {
    await olm.stop();
    olm = await cluster.run(createOlm());
    const [edited, robbed] = [await installed(), await installed()];
    await olm.stop();
    await edited.patch(Deployment, 'widget', { revisionHistoryLimit: 7 });
    await robbed.remove(Deployment, 'widget');

    olm = await cluster.run(createOlm());
    for (const team of [edited, robbed]) {
      await team.until(Deployment, 'widget', ({ spec }) => spec.revisionHistoryLimit === 1);
      await team.until(Deployment, 'widget', (deployment) => rolloutOf(deployment).state === 'complete');
      await team.succeeded('widget.v1.0.0');
    }
    await olm.expectIdle();
  });
});
