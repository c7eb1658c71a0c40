import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { nextBootstrapStep } from './decide.ts';

const POD = 'boot';
const joined = { uuid: 'u', nodes: [POD, 'a'], managers: [POD, 'a'], voters: [POD], excluded: [] };
const handedOver = { ...joined, voters: ['a'], excluded: [POD] };
const left = { ...handedOver, nodes: ['a'] };
const bootstrap = { podName: POD, managers: ['a'], hasExistingData: true, claim: 'present', pod: 'present' };
const nothing = { claim: 'absent', pod: 'absent' };
const recorded = { recordedUuid: 'u', pod: 'absent' };

it.each([
  ['createClaim', 'in an empty namespace', { ...nothing, hasExistingData: false }],
  ['wait', 'for an earlier claim', { ...nothing, claim: 'deleting', hasExistingData: false }],
  ['wait', 'on old volumes', nothing],
  ['recordUuid', 'when old volumes answer', { ...nothing, membership: left }],
  ['startPod', 'once there is a claim', { pod: 'absent' }],
  ['deletePod', 'when it has failed', { pod: 'failed' }],
  ['wait', 'for an answer', {}],
  ['wait', 'for a manager to join', { membership: { ...joined, nodes: [POD], managers: [POD] } }],
  ['wait', 'for the pod to rejoin', { membership: { ...joined, nodes: ['a'] } }],
  ['excludePod', 'when all have joined', { membership: joined }],
  ['excludePod', 'though its claim was deleted', { claim: 'deleting', membership: joined }],
  ['wait', 'while the pod votes', { membership: { ...handedOver, voters: [POD, 'a'] } }],
  ['recordUuid', 'after the handover', { membership: handedOver }],
  [
    'excludePod',
    'when a majority has joined',
    { managers: ['a', 'b', 'c'], membership: { ...joined, managers: [POD, 'a', 'b'] } },
  ],
  [
    'recordUuid',
    'though a voter has left the spec',
    { membership: { ...handedOver, managers: [POD, 'a', 'b', 'c'], voters: ['a', 'b', 'c'] } },
  ],
  ['wait', 'while a voter is away', { membership: { ...handedOver, voters: ['a', 'id-of-b'] } }],
  ['excludePod', 'when old volumes have elected their own manager', { membership: { ...left, excluded: [] } }],
  ['createClaim', 'on volumes that are blank', { ...nothing, areNodesEmpty: true }],
  ['wait', 'beside the claims of other pools', { ...nothing, hasExistingData: false, orphanedClaims: ['data-old-0'] }],
  ['deletePod', 'before a stale claim', { claim: 'stale' }],
  ['deleteClaim', 'when it is stale', { claim: 'stale', pod: 'absent' }],
  ['deletePod', 'after recording', { ...recorded, pod: 'present' }],
  ['wait', 'for the pod to leave', { ...recorded, membership: handedOver }],
  ['clearExclusions', 'when it has left', { ...recorded, membership: left }],
  ['clearExclusions', 'though its claim has gone', { ...recorded, claim: 'absent', membership: left }],
  ['deleteClaim', 'last', { ...recorded, membership: { ...left, excluded: [] } }],
  ['done', 'even in an outage', { ...recorded, claim: 'absent' }],
])('%s %s', (action, _, facts) => {
  expect(nextBootstrapStep({ ...bootstrap, ...facts }).action).toBe(action);
});

/** Kubernetes and OpenSearch, as far as bootstrap can tell. */
class World {
  claim = 'absent';
  pod = 'absent';
  recordedUuid = undefined;
  hasPools = false;
  /** Whether the bootstrap claim holds a cluster. */
  claimIsUsed = false;
  bootstraps = 0;
  running = new Set();
  voters = [];
  excluded = [];

  constructor(count, hasOldVolumes) {
    this.managers = ['a', 'b', 'c', 'd', 'e'].slice(0, count);
    if (hasOldVolumes) Object.assign(this, { hasPools: true, bootstraps: 1, voters: this.managers });
  }

  get hasQuorum() {
    return this.voters.filter((name) => this.running.has(name)).length * 2 > this.voters.length;
  }

  reconcile(answers = true) {
    const { managers, recordedUuid, claim, pod, voters, excluded } = this;
    const membership =
      answers && this.hasQuorum
        ? { uuid: 'u', nodes: [...this.running], managers: [...this.running], voters, excluded }
        : undefined;
    const facts = { podName: POD, managers, recordedUuid, claim, pod, membership, hasExistingData: this.hasPools };
    const step = nextBootstrapStep(facts);
    const { action } = step;
    if (action === 'createClaim') Object.assign(this, { claim: 'present', claimIsUsed: false });
    if (action === 'startPod') {
      expect({ recordedUuid, claim }).toEqual({ recordedUuid: undefined, claim: 'present' });
      this.pod = 'present';
    }
    // A failed pod has stopped voting already, and comes back on its claim.
    const isFinal = action === 'deletePod' && (pod !== 'failed' || recordedUuid);
    if (isFinal || action === 'recordUuid' || action === 'deleteClaim') expect(voters).not.toContain(POD);
    if (action === 'excludePod') this.excluded = [POD];
    if (action === 'recordUuid') this.recordedUuid = step.uuid;
    if (action === 'deletePod') this.pod = 'deleting';
    if (action === 'clearExclusions') this.excluded = [];
    if (action === 'deleteClaim') this.claim = 'deleting';
    return step;
  }

  /** A whole reconcile. `reconcile` alone is an operator that was killed part-way. */
  reconcileAndApply() {
    if (!this.reconcile().holdsPools) this.hasPools = true;
  }

  reconcileUnanswered() {
    this.reconcile(false);
  }

  runPod() {
    if (this.pod !== 'present') return;
    this.running.add(POD);
    if (!this.claimIsUsed) Object.assign(this, { claimIsUsed: true, bootstraps: this.bootstraps + 1, voters: [POD] });
  }

  evictPod() {
    if (this.pod === 'present') this.pod = 'deleting';
  }

  failPod() {
    if (this.pod !== 'present') return;
    this.pod = 'failed';
    this.running.delete(POD);
  }

  finishDeleting() {
    if (this.pod === 'deleting') this.pod = 'absent';
    if (this.pod !== 'absent') return;
    this.running.delete(POD);
    if (this.claim === 'deleting') this.claim = 'absent';
  }

  runManager(index) {
    if (this.hasPools) this.running.add(this.managers[index % this.managers.length]);
  }

  evictManager(index) {
    this.running.delete(this.managers[index % this.managers.length]);
  }

  /** OpenSearch prefers live nodes that are not excluded, and an odd number of them. */
  reconfigure() {
    const live = [POD, ...this.managers].filter((name) => this.running.has(name) && !this.excluded.includes(name));
    const kept = this.voters.filter((name) => !this.excluded.includes(name));
    const size = Math.max(live.length - 1 + (live.length % 2), kept.length < 3 ? 1 : 3);
    const voters = [...new Set([...live, ...kept])].slice(0, size);
    if (this.hasQuorum && live.length * 2 > size) this.voters = voters;
  }
}

const PROGRESS = ['reconcileAndApply', 'runPod', 'runManager', 'reconfigure', 'finishDeleting'];
const TROUBLE = ['reconcile', 'reconcileUnanswered', 'evictPod', 'failPod', 'evictManager'];

it('bootstraps one cluster and cleans up, whatever is evicted and whenever', async () => {
  const event = fc.tuple(fc.constantFrom(...PROGRESS, ...PROGRESS, ...PROGRESS, ...TROUBLE), fc.nat(4));
  const history = fc.array(event, { maxLength: 200, size: 'max' });
  const property = fc.property(fc.integer({ min: 1, max: 5 }), fc.boolean(), history, (count, isOld, events) => {
    const world = new World(count, isOld);
    for (const [name, index] of events) world[name](index);
    for (let round = 0; round < 20; round++) for (const name of PROGRESS) world[name](round);
    expect(world).toMatchObject({ bootstraps: 1, recordedUuid: 'u', pod: 'absent', claim: 'absent', excluded: [] });
    expect(world.hasQuorum).toBe(true);
    expect(world.reconcile().action).toBe('done');
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
