// Both recoveries and the claims policy on a real API server, with simulated pods and a server that answers for them.
import { connectionTo, timestamp } from '@ballast/framework';
import { Node, PersistentVolume, PersistentVolumeClaim, Pod, StatefulSet } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { describe, expect, it, onTestFinished } from 'vitest';
import { OpenSearchCluster } from '../../api/cluster.ts';
import { RECOVER_QUORUM, REPLACE_NODES } from '../../api/recovery.ts';
import { CLUSTER_LABEL, POOL_LABEL } from '../../model/names.ts';
import { OPEN, specFixture } from '../../model/spec.fixture.ts';
import { createOpenSearchOperator } from '../../operator.ts';
import { podName, serve } from '../answers.fixture.ts';
import { volume } from '../simulated.fixture.ts';
import { TOOL_LABEL } from './tool-pod.ts';

const cluster = useControlPlane();

/** A Ready cluster of three pods. Each of `exposed` has its volume, and its pod, on a machine of its own. */
async function open(exposed = []) {
  const { client } = cluster;
  const namespace = await cluster.namespace({ 'pod-security.kubernetes.io/enforce': 'restricted' });
  const ref = (name) => ({ namespace, name });
  const machine = (ordinal) => `${namespace}-${ordinal}`;
  const state = { members: [0, 1, 2], isElected: true, uuid: 'old' };
  const patchStatus = (kind, where, status) => client.patch(kind, where, { status }, { subresource: 'status' });
  const proxy = await cluster.proxy();
  let operator;
  const site = {
    ...{ state, proxy, ref, patchStatus },
    status: async () => (await client.get(OpenSearchCluster, ref('logs'))).status ?? {},
    condition: async (type) => (await site.status()).conditions?.find((one) => one.type === type),
    edit: (patch) => client.patch(OpenSearchCluster, ref('logs'), patch),
    annotate: (annotations) => site.edit({ metadata: { annotations } }),
    claim: async (ordinal) => (await client.get(PersistentVolumeClaim, ref(`data-${podName(ordinal)}`)))?.metadata,
    pod: (ordinal) => client.get(Pod, ref(podName(ordinal))),
    pods: () => client.list(Pod, { namespace }),
    setMachine(ordinal, status, minutesAgo) {
      const lastTransitionTime = timestamp(new Date(Date.now() - minutesAgo * 60_000));
      return patchStatus(
        Node,
        { name: machine(ordinal) },
        { conditions: [{ type: 'Ready', status, lastTransitionTime }] },
      );
    },
    async lose(...ordinals) {
      state.members = state.members.filter((ordinal) => !ordinals.includes(ordinal));
      for (const ordinal of ordinals) await site.setMachine(ordinal, 'Unknown', 10);
    },
    stop: () => operator.stop(),
    async start() {
      const { context } = await cluster.authorize(createOpenSearchOperator());
      // As from inside a cluster, it reaches pods by their addresses.
      const connection = { ...connectionTo(proxy.route(context)), inCluster: true };
      operator = await cluster.run(createOpenSearchOperator(), { namespaces: [namespace], connection });
    },
    /** Has it look at everything again, and finish. */
    async settle() {
      operator.manager.wakeAll();
      await operator.settled();
    },
    expectIdle: () => operator.expectIdle(),
    countLost: () => operator.metric('opensearch_operator_cluster_lost_nodes'),
  };
  for (const ordinal of [0, 1, 2]) {
    const [name, labels] = [machine(ordinal), { [CLUSTER_LABEL]: 'logs', [POOL_LABEL]: 'nodes' }];
    const bound = exposed.includes(ordinal) && { volumeName: name, storageClassName: '' };
    await client.create(PersistentVolumeClaim, {
      metadata: { ...ref(`data-${podName(ordinal)}`), labels },
      spec: { ...volume, ...bound },
    });
    if (!bound) continue;
    await client.create(Node, { metadata: { name, labels: { 'kubernetes.io/hostname': name } } });
    await site.setMachine(ordinal, 'True', 60);
    const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values: [name] }];
    const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
    const spec = {
      accessModes: volume.accessModes,
      capacity: { storage: '1Gi' },
      local: { path: '/none' },
      nodeAffinity,
    };
    await client.create(PersistentVolume, { metadata: { name }, spec });
  }
  const general = { operatorClusterURL: '127.0.0.1', httpPort: await serve(state) };
  const { name, namespace: _, ...spec } = specFixture({ general, security: OPEN, pool: { diskSize: '1Gi' } });
  const isReady = () => expect.poll(() => site.condition('Ready')).toMatchObject({ status: 'True' });
  await site.start();
  onTestFinished(() => site.stop());
  await client.create(OpenSearchCluster, { metadata: ref(name), spec });
  await isReady();
  if (exposed.length === 0) return { ...site, spec };

  // The simulator knows one machine. So the pods are moved while they have no StatefulSet.
  await site.stop();
  await client.delete(StatefulSet, ref('logs-nodes'), { propagation: 'Orphan' });
  await expect.poll(() => client.get(StatefulSet, ref('logs-nodes'))).toBeUndefined();
  for (const ordinal of exposed) {
    const { metadata, spec: placed } = await site.pod(ordinal);
    await client.delete(Pod, metadata, { gracePeriodSeconds: 0 });
    const copy = { ...ref(metadata.name), labels: metadata.labels, annotations: metadata.annotations };
    await client.create(Pod, { metadata: copy, spec: { ...placed, nodeName: machine(ordinal) } });
  }
  await patchStatus(Pod, ref(podName(0)), { podIP: '127.0.0.1' });
  await site.start();
  await expect.poll(async () => (await client.get(StatefulSet, ref('logs-nodes')))?.status?.readyReplicas).toBe(3);
  await site.settle();
  await isReady();
  return { ...site, spec };
}

/** Lets the next write that `when` picks reach the server, and stops the operator before it can make another. */
async function killAfter(site, when, cause?) {
  const last = site.proxy.inject({ type: 'lose-reply' }, { when, times: 1 });
  const rest = site.proxy.inject({ type: 'reset' }, { when: ({ type }) => type === 'write' && last.hits.length > 0 });
  await cause?.();
  await expect.poll(() => last.hits).toHaveLength(1);
  await site.stop();
  rest.remove();
}
const deleting = (plural) => (request) => request.method === 'DELETE' && request.path.includes(`/${plural}/`);

describe('a lost machine', () => {
  async function lost() {
    const site = await open([2]);
    await site.lose(2);
    await expect.poll(() => site.condition('Degraded')).toMatchObject({ reason: 'MachineLost' });
    const [{ request }] = (await site.status()).lostNodes;
    return { site, request, claim: await site.claim(2), pod: (await site.pod(2)).metadata };
  }
  const expectReplaced = async (site, claim) => {
    await expect.poll(async () => (await site.claim(2))?.uid ?? claim.uid).not.toBe(claim.uid);
    await expect.poll(async () => (await site.pod(2))?.spec.nodeName).toBe('simulated');
  };

  it('is only reported, and is replaced once asked and safe', async () => {
    const { site, request, claim } = await lost();
    await site.expectIdle();
    expect(await site.countLost()).toBe(1);
    site.state.isRed = true;
    await site.annotate({ [REPLACE_NODES]: request });
    await expect
      .poll(() => site.condition('MachineLost'))
      .toMatchObject({ reason: 'ReplacementRefused', message: expect.stringContaining('shards of orders.') });
    expect(await site.claim(2)).toEqual(claim);
    site.state.isRed = false;
    await site.settle();
    await expectReplaced(site, claim);
    await expect.poll(() => site.condition('MachineLost')).toBeUndefined();
    await site.settle();
    expect(await site.countLost()).toBe(0);
  });

  it('is not reported early for a pod that was deleted, unless by an eviction', async () => {
    const site = await open([2]);
    const { metadata } = await site.pod(2);
    site.state.members = [0, 1];
    // No kubelet would confirm its end, but the simulator does.
    await cluster.client.patch(Pod, metadata, { metadata: { finalizers: ['ballast.dev/test'] } });
    await cluster.client.delete(Pod, metadata);
    await site.setMachine(2, 'Unknown', 0);
    await site.settle();
    expect(await site.condition('MachineLost')).toBeUndefined();
    const status = { conditions: [{ type: 'DisruptionTarget', status: 'True' }] };
    await cluster.client.patch(Pod, metadata, { status }, { subresource: 'status' });
    await expect.poll(() => site.condition('MachineLost')).toMatchObject({ reason: 'MachineLost' });
  });

  it.each(['persistentvolumeclaims', 'pods'])('is replaced though the operator dies on deleting %s', async (plural) => {
    const { site, request, claim } = await lost();
    await killAfter(site, deleting(plural), () => site.annotate({ [REPLACE_NODES]: request }));
    await site.start();
    await expectReplaced(site, claim);
  });

  it('is not replaced for the request of an earlier outage', async () => {
    const { site, request, claim, pod } = await lost();
    await site.setMachine(2, 'True', 0);
    await expect.poll(() => site.condition('MachineLost')).toBeUndefined();
    await site.annotate({ [REPLACE_NODES]: request });
    await site.settle();
    await site.lose(2);
    await expect.poll(() => site.condition('MachineLost')).toMatchObject({ reason: 'MachineLost' });
    await site.expectIdle();
    expect([await site.claim(2), (await site.pod(2)).metadata.uid]).toEqual([claim, pod.uid]);
  });

  it('is not replaced for a request that was taken back while the cache is late', async () => {
    const { site, request, claim } = await lost();
    site.state.isRed = true;
    await site.annotate({ [REPLACE_NODES]: request });
    await expect.poll(() => site.condition('MachineLost')).toMatchObject({ reason: 'ReplacementRefused' });
    await site.settle();
    site.proxy.silenceWatches();
    await site.annotate({ [REPLACE_NODES]: null });
    site.state.isRed = false;
    await site.settle();
    expect(await site.claim(2)).toEqual(claim);
  });
});

describe('a lost quorum', () => {
  async function offered() {
    const site = await open([1, 2]);
    site.state.isElected = false;
    await site.lose(1, 2);
    await expect.poll(async () => (await site.condition('QuorumLost'))?.message).toContain(RECOVER_QUORUM);
    const { request } = (await site.status()).quorumRecovery;
    const tools = async () => (await site.pods()).filter(({ metadata }) => metadata.labels[TOOL_LABEL]);
    return { site, request, tools, claims: await Promise.all([0, 1, 2].map(site.claim)) };
  }

  it('is recovered once, though the operator dies after each write', async () => {
    const { site, request, tools, claims } = await offered();
    await site.expectIdle();
    await site.stop();
    await site.annotate({ [RECOVER_QUORUM]: request });
    const ran = new Map();
    const phases = new Set();
    const isStep = ({ type, path }) => type === 'write' && /statefulsets|pods|claims|status$/.test(path);
    const play = async () => {
      const { phase } = (await site.status()).quorumRecovery;
      phases.add(phase);
      if (phase === 'Electing') Object.assign(site.state, { isElected: true, uuid: 'new', members: [0, 1, 2] });
      for (const { metadata, spec, status } of await tools()) {
        if (ran.has(metadata.uid) || status.phase !== 'Running') continue;
        const [{ name, image }] = spec.containers;
        expect(await site.pod(0)).toBeUndefined();
        ran.set(metadata.uid, name);
        const state = { terminated: { exitCode: 0, message: name === 'inspect' ? '3, 40\n' : '' } };
        const containerStatuses = [{ name, image, imageID: '', ready: false, restartCount: 0, state }];
        await site.patchStatus(Pod, metadata, { phase: 'Succeeded', containerStatuses });
      }
      return phase;
    };
    while ((await play()) !== 'Done') {
      let isWaiting = true;
      const killed = killAfter(site, isStep, site.start).finally(() => (isWaiting = false));
      await expect.poll(() => play().then(() => isWaiting)).toBe(false);
      await killed;
    }
    await site.start();
    await expect.poll(() => site.condition('Ready')).toMatchObject({ status: 'True' });
    expect([...phases].join()).toBe('Offered,Stopping,Inspecting,Detaching,Bootstrapping,Starting,Electing,Done');
    expect([...ran.values()]).toEqual(['inspect', 'bootstrap']);
    expect((await site.status()).clusterUUID).toBe('new');
    const now = await Promise.all([0, 1, 2].map(site.claim));
    expect(now.map(({ uid }, ordinal) => uid === claims[ordinal].uid)).toEqual([true, false, false]);
    await expect.poll(tools).toEqual([]);
    await site.expectIdle();
  });

  it('starts the nodes again, with every claim, when the request is taken back', async () => {
    const { site, request, tools, claims } = await offered();
    await site.annotate({ [RECOVER_QUORUM]: request });
    await expect.poll(tools).toHaveLength(1);
    await site.annotate({ [RECOVER_QUORUM]: null });
    await expect
      .poll(async () => (await site.pods()).map(({ metadata }) => metadata.name))
      .toEqual([0, 1, 2].map(podName));
    await site.annotate({ [RECOVER_QUORUM]: request });
    await site.settle();
    expect([await tools(), await Promise.all([0, 1, 2].map(site.claim))]).toEqual([[], claims]);
    expect((await site.status()).quorumRecovery?.request).not.toBe(request);
  });
});

describe('a claim that a scale-down leaves', () => {
  const DELETE = { spec: { general: { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } } } };
  const resize = (site, replicas) => site.edit({ spec: { nodePools: [{ ...site.spec.nodePools[0], replicas }] } });
  const leftovers = async (site) => (await site.status()).leftoverClaims;
  async function shrunk() {
    const site = await open();
    const isShrink = ({ method, path }) => method === 'PATCH' && path.includes('/statefulsets/');
    await killAfter(site, isShrink, () => resize(site, 2));
    site.state.members = [0, 1];
    await site.start();
    await expect.poll(() => leftovers(site)).toEqual([{ name: 'data-logs-nodes-2', drained: true }]);
    await expect.poll(() => site.condition('Ready')).toMatchObject({ status: 'True' });
    return site;
  }

  it('is kept until the policy says otherwise', async () => {
    const site = await shrunk();
    await site.expectIdle();
    expect(await site.claim(2)).not.toHaveProperty('deletionTimestamp');
    await site.edit(DELETE);
    await expect.poll(() => site.claim(2)).toBeUndefined();
    await expect.poll(() => leftovers(site)).toBeUndefined();
  });

  it('is no longer drained once its pool has grown, and is kept when that is then scaled by hand', async () => {
    const site = await shrunk();
    await site.stop();
    await site.edit(DELETE);
    await resize(site, 3);
    await site.start();
    await expect.poll(() => site.pod(2)).toBeDefined();
    await site.settle();
    await site.stop();
    await resize(site, 2);
    await cluster.client.patch(StatefulSet, site.ref('logs-nodes'), { spec: { replicas: 2 } });
    await site.start();
    await expect.poll(() => leftovers(site)).toEqual([{ name: 'data-logs-nodes-2', drained: false }]);
    await expect.poll(() => site.condition('Ready')).toMatchObject({ status: 'True' });
    await site.expectIdle();
    expect(await site.claim(2)).not.toHaveProperty('deletionTimestamp');
  });
});
