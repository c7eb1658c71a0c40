import { crdNameOf, findCondition, ownerReference } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Event,
  Namespace,
  Pod,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { DESPITE, UNINSTALL_BLOCKED, UNINSTALL_FINALIZER } from '../../model/deletion-policy.ts';
import { WEBHOOK_KINDS } from '../../model/kinds.ts';
import { createOlm } from '../../operator.ts';
import { asRestored } from '../../testing/backup.fixture.ts';
import { App, FINALIZED, PATIENCE, UNINSTALL, uninstallFixture } from '../../testing/uninstall.fixture.ts';

const cluster = useControlPlane();
const { offerAll, tenantWith } = uninstallFixture(cluster);
const ALL = ['app', 'base', 'lib'];
const CLUSTER_PARTS = [ClusterRole, ClusterRoleBinding, WEBHOOK_KINDS.ValidatingAdmissionWebhook];

const start = (options, renameGraceMs = 0) => cluster.run(createOlm({ renameGraceMs }), options);
const clusterPartsOf = async (team) => (await Promise.all(CLUSTER_PARTS.map(team.owned))).flat();
const witnessesOf = async (team) => (await team.names(ConfigMap)).filter((name) => name.startsWith('olm-uninstall'));
const blocked = (team, name) => team.condition(name, UNINSTALL_BLOCKED);
const remove = ({ namespace }, name, propagation) =>
  cluster.client.delete(Subscription, { namespace, name }, { propagation });
const createApp = ({ namespace }, name, more) => cluster.client.create(App, { metadata: { namespace, name, ...more } });
const release = ({ metadata }) => cluster.client.patch(App, metadata, { metadata: { finalizers: null } });
const eventsOf = async ({ namespace }) =>
  (await cluster.client.list(Event, { namespace }))
    .filter(({ involvedObject }) => involvedObject.kind === 'Subscription')
    .map(({ type, reason, message }) => `${type} ${reason} ${message}`)
    .join('\n');

/** An admission policy that refuses every update of an App in one namespace. */
function lockOn({ namespace: name }) {
  const about = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name } };
  const rule = { apiGroups: [App.group], apiVersions: ['*'], resources: [App.plural], operations: ['UPDATE'] };
  const validations = [{ expression: `object.metadata.namespace != '${name}'`, message: 'locked' }];
  return [
    { ...about, kind: 'ValidatingAdmissionPolicy', spec: { matchConstraints: { resourceRules: [rule] }, validations } },
    { ...about, kind: 'ValidatingAdmissionPolicyBinding', spec: { policyName: name, validationActions: ['Deny'] } },
  ];
}

beforeAll(async () => {
  await cluster.authorize(createOlm());
  await offerAll();
});

describe('while OLM runs', () => {
  let olm;
  beforeAll(async () => void (olm = await start()));
  afterAll(() => olm.stop());

  test('only a Subscription with the policy is held, and only while it has it', async () => {
    const team = await tenantWith({ plain: {} });
    const held = async () => [
      (await team.get(Subscription, 'plain')).metadata.finalizers,
      (await witnessesOf(team)).length,
    ];
    await olm.expectIdle();
    expect(await held()).toEqual([undefined, 0]);
    await team.patch(Subscription, 'plain', UNINSTALL);
    await expect.poll(held).toEqual([[UNINSTALL_FINALIZER], 1]);
    await olm.expectIdle();
    await team.patch(Subscription, 'plain', { deletionPolicy: null });
    await expect.poll(held).toEqual([undefined, 0]);
    await remove(team, 'plain');
    await olm.expectIdle();
    await team.expectLeft(['plain'], []);
  });

  test.each(['Background', 'Foreground'])(
    'a %s delete removes dependants first, and keeps data',
    async (propagation) => {
      const team = await tenantWith({ app: UNINSTALL, plain: {} });
      const object = await createApp(team, 'mine');
      const { resourceVersion } = await cluster.client.snapshot(ClusterServiceVersion, { namespace: team.namespace });
      await remove(team, 'app', propagation);
      await team.expectLeft(['plain']);

      const [steps, stop] = [new Set(), new AbortController()];
      onTestFinished(() => stop.abort());
      const note = ({ type, object: { metadata } }) =>
        metadata.deletionTimestamp && steps.add(`${type} ${metadata.name}`);
      const filter = { namespace: team.namespace, resourceVersion };
      cluster.client
        .scoped({ signal: stop.signal })
        .watch(ClusterServiceVersion, filter, note)
        .catch(() => {});
      const inOrder = ['app', 'lib', 'base'].flatMap((name) => [`MODIFIED ${name}.v1.0.0`, `DELETED ${name}.v1.0.0`]);
      await expect.poll(() => [...steps]).toEqual(inOrder);
      expect(await team.get(App, 'mine')).toEqual(object);
      await expect.poll(() => team.names(Deployment), PATIENCE).toEqual(['plain']);
      expect(new Set((await clusterPartsOf(team)).map(({ metadata }) => metadata.labels['olm.owner']))).toEqual(
        new Set(['plain.v1.0.0']),
      );
      expect(await eventsOf(team)).toContain('Kept CustomResourceDefinition apps.example.com: with 1 object.');
    },
  );

  test('a shared dependency stays for the other dependant, and goes with it', async () => {
    const team = await tenantWith({ app: UNINSTALL, tool: UNINSTALL });
    await remove(team, 'app');
    await team.expectLeft(['base', 'lib', 'tool']);
    expect(await eventsOf(team)).toContain('lib.v1.0.0: it is required by tool.v1.0.0');
    await remove(team, 'tool');
    await team.expectLeft([]);
  });

  test('two dependants that are deleted at once free their dependency, with no group left', async () => {
    const team = await tenantWith({ app: UNINSTALL, tool: UNINSTALL });
    await Promise.all([team.remove(OperatorGroup, 'group'), remove(team, 'app'), remove(team, 'tool')]);
    await team.expectLeft([]);
  });

  test('a dependency that an upgrade has dropped goes, even once the plans have gone', async () => {
    const team = await tenantWith({});
    await team.subscribe('shed', { ...UNINSTALL, startingCSV: 'shed.v1.0.0' });
    await team.succeeded('shed.v2.0.0');
    await team.expectLeft(['base', 'lib', 'shed']);
    for (const name of await team.names(InstallPlan)) await team.remove(InstallPlan, name);
    await remove(team, 'shed', 'Foreground');
    await team.expectLeft([]);
  });

  test('a Subscription uninstalls what it has adopted, and nothing if it never resolved', async () => {
    const team = await tenantWith({ plain: {} });
    await remove(team, 'plain');
    for (const [name, typo] of Object.entries({ source: { source: 'typo' }, channel: { channel: 'typo' } })) {
      await team.subscribe('plain', { ...UNINSTALL, ...typo }, name);
      await team.until(Subscription, name, ({ metadata, status }) => metadata.finalizers && status?.installedCSV);
      await remove(team, name);
      await team.expectLeft(['plain'], []);
      await expect.poll(() => eventsOf(team)).toContain(`plain.v1.0.0: Subscription ${name} never resolved`);
    }
    await team.subscribe('plain', UNINSTALL, 'heir');
    await team.condition('heir', 'Ready');
    await olm.expectIdle();
    await team.patch(Subscription, 'heir', { source: 'pruned' });
    await team.condition('heir', 'ResolutionFailed');
    await remove(team, 'heir');
    await team.expectLeft([]);
  });

  test('a dependency that a tool has applied stays, even unchanged', async () => {
    const team = await tenantWith({ app: UNINSTALL });
    const { metadata, spec } = await team.subscriptionTo('base');
    const draft = { metadata: { namespace: team.namespace, name: metadata.name }, spec };
    await cluster.client.apply(Subscription, draft, { fieldManager: 'kustomize-controller' });
    await remove(team, 'app');
    await team.expectLeft(['base']);
    expect(await eventsOf(team)).toContain('base.v1.0.0: someone other than OLM has written Subscription base-');
  });

  test('a dependency stays for a plan that awaits approval', async () => {
    const team = await tenantWith({ app: UNINSTALL });
    await team.subscribe('tool', { installPlanApproval: 'Manual' });
    await team.waitingPlan('tool');
    await remove(team, 'app');
    await team.expectLeft(['base', 'lib'], ['base', 'lib', 'tool']);
  });

  test('a required operator waits in silence, says why, and goes after its dependant', async () => {
    const team = await tenantWith({ lib: UNINSTALL, tool: UNINSTALL });
    await remove(team, 'lib');
    expect(await blocked(team, 'lib')).toMatchObject({
      reason: 'RequiredByOthers',
      message: expect.stringContaining('lib is required by tool.v1.0.0'),
    });
    await olm.expectIdle();
    await team.expectLeft(['base', 'lib', 'tool']);
    await remove(team, 'tool');
    await team.expectLeft([]);
  });

  test("an operator for all namespaces stays for a tenant's, which it does not name", async () => {
    const everywhere = await tenantWith({ lib: UNINSTALL }, { targets: [] });
    onTestFinished(() => everywhere.remove(OperatorGroup, 'group'));
    const team = await tenantWith({ tool: UNINSTALL });
    await team.expectLeft(['tool']);
    await remove(everywhere, 'lib');
    expect((await blocked(everywhere, 'lib')).message).toContain('required by 1 operator outside this namespace,');
    await remove(team, 'tool');
    await everywhere.expectLeft([]);
  });

  test('a paused operator waits, and the policy Keep calls an uninstall off', async () => {
    const team = await tenantWith({ plain: UNINSTALL });
    await team.patch(Subscription, 'plain', { paused: true });
    await remove(team, 'plain');
    expect((await blocked(team, 'plain')).reason).toBe('Paused');
    await team.patch(Subscription, 'plain', { deletionPolicy: 'Keep' });
    await team.expectLeft(['plain'], []);
  });

  test('finalizers hold it up until their objects have gone, and only its own are named', async () => {
    const [target, stranger] = [await cluster.namespace(), await cluster.namespace()];
    const team = await tenantWith({ app: UNINSTALL }, { targets: [target] });
    const theirs = await createApp({ namespace: target }, 'private', FINALIZED);
    await createApp({ namespace: stranger }, 'unwatched', FINALIZED).then((one) => onTestFinished(() => release(one)));
    await Promise.all([team.remove(OperatorGroup, 'group'), remove(team, 'app')]);
    const { reason, message } = await blocked(team, 'app');
    expect(reason).toBe('FinalizersRemain');
    expect(message).toContain('Finalizers remain on apps.example.com: 1 object outside this namespace.');
    await expect.poll(() => eventsOf(team)).toContain(`Warning FinalizersRemain ${message}`);
    await olm.expectIdle();
    await team.expectLeft(ALL);
    await release(theirs);
    await team.expectLeft([]);
  });

  test('the annotation goes ahead despite finalizers, and leaves them', async () => {
    const team = await tenantWith({ app: UNINSTALL });
    const object = await createApp(team, 'mine', FINALIZED);
    await remove(team, 'app');
    const { message } = await blocked(team, 'app');
    expect(message).toContain('mine (example.com/drain)');
    expect(message).toContain(`app ${DESPITE}=finalizers\``);
    const annotations = { [DESPITE]: 'finalizers' };
    await cluster.client.patch(Subscription, { namespace: team.namespace, name: 'app' }, { metadata: { annotations } });
    await team.expectLeft([]);
    expect(await team.get(App, 'mine')).toEqual(object);
  });

  test('objects and CRDs that parts of the operator own are not collected with it', async () => {
    const team = await tenantWith({ app: UNINSTALL });
    const [pod] = await cluster.client.list(Pod, {
      namespace: team.namespace,
      selector: { matchLabels: { app: 'app' } },
    });
    const role = (await team.owned(ClusterRole)).find(({ metadata }) => metadata.labels['olm.owner'] === 'app.v1.0.0');
    const bystander = await cluster.client.create(ConfigMap, { metadata: { namespace: team.namespace, name: 'mine' } });
    const owners = {
      bystander,
      csv: await team.get(ClusterServiceVersion, 'app.v1.0.0'),
      dependency: await team.get(Deployment, 'base'),
      pod,
      role,
      subscription: await team.get(Subscription, 'app'),
    };
    for (const [name, owner] of Object.entries(owners))
      await createApp(team, name, { ownerReferences: [ownerReference(owner)] });
    const crd = { name: 'apps.example.com' };
    await cluster.client.patch(CustomResourceDefinition, crd, {
      metadata: { ownerReferences: [ownerReference(role)] },
    });
    await remove(team, 'app');
    await team.expectLeft([]);
    const objects = await cluster.client.list(App, { namespace: team.namespace });
    expect(objects.map(({ metadata }) => [metadata.name, metadata.ownerReferences?.length ?? 0])).toEqual(
      Object.keys(owners).map((name) => [name, Number(name === 'bystander')]),
    );
    const { ownerReferences, deletionTimestamp } = (await cluster.client.get(CustomResourceDefinition, crd)).metadata;
    expect([ownerReferences, deletionTimestamp]).toEqual([undefined, undefined]);
  });

  test('an owned object that the operator may not change holds it up', async () => {
    const team = await tenantWith({ app: UNINSTALL });
    const role = (await team.owned(ClusterRole)).find(({ metadata }) => metadata.labels['olm.owner'] === 'app.v1.0.0');
    const { metadata } = await createApp(team, 'mine', { ownerReferences: [ownerReference(role)] });
    await cluster.apply(...lockOn(metadata));
    await expect.poll(() => cluster.client.patch(App, metadata, {}, { dryRun: true }).catch(String)).toMatch('locked');
    await remove(team, 'app');
    expect(await blocked(team, 'app')).toMatchObject({
      reason: 'OwnedObjects',
      message: expect.stringMatching(/^App mine would be deleted with its owner.*locked/),
    });
    await team.expectLeft(ALL);
    await team.remove(App, 'mine');
    await team.expectLeft([]);
  });

  test('an object that its ClusterRole owns in a namespace that it does not serve holds it up', async () => {
    const [team, namespace] = [await tenantWith({ app: UNINSTALL }), await cluster.namespace()];
    const role = (await team.owned(ClusterRole)).find(({ metadata }) => metadata.labels['olm.owner'] === 'app.v1.0.0');
    const { metadata } = await createApp({ namespace }, 'far', { ownerReferences: [ownerReference(role)] });
    await remove(team, 'app');
    expect(await blocked(team, 'app')).toMatchObject({
      reason: 'OwnedObjects',
      message: expect.stringMatching(/^One App outside this namespace would be deleted with its owner/),
    });
    await cluster.client.patch(App, metadata, { metadata: { ownerReferences: null } });
    await team.expectLeft([]);
    expect(await cluster.client.get(App, metadata)).toBeDefined();
  });

  test('an operator that takes its object back is not removed until it stops', async () => {
    const team = await tenantWith({ app: UNINSTALL });
    const ownerReferences = [ownerReference(await team.get(Deployment, 'app'))];
    const { metadata } = await createApp(team, 'mine', { ownerReferences });
    await remove(team, 'app');
    const takeBack = async () => {
      await cluster.client.patch(App, metadata, { metadata: { ownerReferences } });
      return findCondition(await team.get(Subscription, 'app'), UNINSTALL_BLOCKED)?.message;
    };
    await expect.poll(takeBack, PATIENCE).toMatch('keeps making one of its own parts the owner');
    await team.expectLeft([]);
    expect((await team.get(App, 'mine')).metadata.ownerReferences).toBeUndefined();
  });

  test("a namespace that is deleted waits only for its objects' own finalizers", async () => {
    const team = await tenantWith({ app: UNINSTALL, tool: UNINSTALL, plain: UNINSTALL });
    const object = await createApp(team, 'mine', FINALIZED);
    await team.patch(Subscription, 'tool', { source: 'missing' });
    await team.patch(Subscription, 'plain', { paused: true });
    await team.remove(OperatorGroup, 'group');
    await remove(team, 'app');
    await blocked(team, 'app');
    expect(await clusterPartsOf(team)).not.toEqual([]);

    const namespace = () => cluster.client.get(Namespace, { name: team.namespace });
    await cluster.client.delete(Namespace, { name: team.namespace });
    await team.expectLeft([]);
    expect(await clusterPartsOf(team)).toEqual([]);
    await expect
      .poll(async () => findCondition(await namespace(), 'NamespaceFinalizersRemaining')?.message, PATIENCE)
      .toMatch(/remaining: example.com\/drain in 1 resource instances$/);
    await release(object);
    await expect.poll(namespace, PATIENCE).toBeUndefined();
  }, 120_000);
});

test('a rename uninstalls nothing, in either order', async () => {
  const olm = await start({}, 3_600_000);
  const team = await tenantWith({ app: UNINSTALL });
  const { uid } = (await team.get(ClusterServiceVersion, 'app.v1.0.0')).metadata;
  const expectOnly = async (name) => {
    await team.expectLeft(ALL);
    await team.until(Subscription, name, (one) => one.status?.installedCSV && !findCondition(one, 'ResolutionFailed'));
    expect((await team.get(ClusterServiceVersion, 'app.v1.0.0')).metadata).toMatchObject({ uid });
  };
  await remove(team, 'app', 'Foreground');
  await olm.expectIdle();
  await team.subscribe('app', UNINSTALL, 'second');
  await expectOnly('second');
  await team.subscribe('app', UNINSTALL, 'third');
  await remove(team, 'second');
  await expectOnly('third');
});

test('a late cache hides no new Subscription', async () => {
  const via = await cluster.proxy();
  await start({ via });
  const team = await tenantWith({ app: UNINSTALL });
  const object = await createApp(team, 'mine', FINALIZED);
  await remove(team, 'app');
  await blocked(team, 'app');
  via.silenceWatches();
  await team.subscribe('tool');
  await release(object);
  await team.expectLeft(['base', 'lib'], ['base', 'lib', 'tool']);
});

test('an orphaning delete leaves the operator, even if OLM was down', async () => {
  const olm = await start();
  const team = await tenantWith({ plain: UNINSTALL });
  await olm.expectIdle();
  await olm.stop();
  await remove(team, 'plain', 'Orphan');
  await team.until(Subscription, 'plain', ({ metadata }) => !metadata.finalizers.includes('orphan'));
  await start();
  await team.expectLeft(['plain'], []);
  expect(await witnessesOf(team)).toEqual([]);
});

test('a restored Subscription uninstalls, and leaves the dependencies that it cannot vouch for', async () => {
  const olm = await start();
  const team = await tenantWith({ tool: UNINSTALL });
  await olm.expectIdle();
  await olm.stop();
  for (const one of await cluster.client.list(Subscription, { namespace: team.namespace })) {
    await cluster.client.patch(Subscription, one.metadata, { metadata: { finalizers: null } });
    await cluster.client.delete(Subscription, one.metadata);
    await cluster.client.create(Subscription, asRestored(one));
  }
  await start();
  await remove(team, 'tool');
  await team.expectLeft(['base', 'lib']);
});

test('a plan that is still writing does not bring the operator back', async () => {
  const team = await tenantWith({});
  const path = `/namespaces/${team.namespace}/clusterserviceversions`;
  const via = await cluster.proxy();
  // The plan's first write of a CSV is put off, and sent again long after the Subscription and the plan have been deleted.
  const when = (request) => request.method === 'POST' && request.path.endsWith(path) && !request.query.dryRun;
  const { hits } = via.inject({ type: 'status', code: 429, retryAfterSeconds: 5 }, { when, times: 1 });
  const olm = await start({ via });
  await team.subscribe('app', UNINSTALL);
  await expect.poll(() => hits.length, PATIENCE).toBe(1);
  await remove(team, 'app');
  await expect.poll(() => via.requests.filter(when).at(-1).status, PATIENCE).toBe(201);
  await olm.settled();
  await team.expectLeft([]);
  expect(await team.names(InstallPlan)).toEqual([]);
});

test('deleting the CRD of Subscriptions uninstalls nothing, and does not hang', async () => {
  await start();
  const team = await tenantWith({ app: UNINSTALL, plain: UNINSTALL });
  await createApp(team, 'mine', FINALIZED);
  await remove(team, 'app');
  await blocked(team, 'app');
  const crd = { name: crdNameOf(Subscription) };
  await cluster.client.delete(CustomResourceDefinition, crd);
  await expect.poll(() => cluster.client.get(CustomResourceDefinition, crd), PATIENCE).toBeUndefined();
  const csvs = await cluster.client.list(ClusterServiceVersion, { namespace: team.namespace });
  expect(csvs.filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(4);
});
