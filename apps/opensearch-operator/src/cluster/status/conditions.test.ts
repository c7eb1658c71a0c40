import { jsonHash } from '@ballast/framework';
import { expect, test } from 'vitest';
import { contextFixture, memberFixture, podFixture } from '../../context/cluster-context.fixture.ts';
import { due, factsOf } from '../rollout/facts.fixture.ts';
import { conditionsOf } from './conditions.ts';

const note = (reason) => ({ reason, message: reason });
const members = (last) => ({
  members: [memberFixture(0), memberFixture(1), ...(last ? [memberFixture(2, last)] : [])],
});
const withUnready = (metadata) => ({
  pods: [podFixture(0), podFixture(1), podFixture(2, { metadata, status: { conditions: [] } })],
  observation: members(),
});
const rolling = (facts) => ({ rollout: { ledger: {}, facts: factsOf(facts) } });
const applied = { spec: {}, status: { appliedSpec: jsonHash({}).slice(0, 16) } };

/** Each condition that is not as in a healthy cluster, with its reason. */
function faultsOf(context, result) {
  const { conditions } = conditionsOf(contextFixture(context), {
    failures: [],
    full: [],
    expanding: [],
    waits: [],
    ...result,
  });
  const faults = conditions.filter(({ type, status }) => status !== ['Ready', 'Available'].includes(type));
  return Object.fromEntries(faults.map(({ type, reason }) => [type, reason]));
}
const down = (reason) => ({ Ready: reason, Available: reason, Degraded: reason });
const degraded = (reason) => ({ Ready: reason, Degraded: reason });
const busy = (reason) => ({ Ready: reason, Progressing: reason });

test.each([
  ['a green cluster', {}, {}, {}],
  ['a yellow one', { observation: { health: 'yellow' } }, {}, {}],
  ['a red one', { observation: { health: 'red' } }, {}, down('HealthRed')],
  ['no answer', { observation: null }, {}, down('Unreachable')],
  [
    'no answer during bootstrap',
    { observation: null, status: { initialized: false } },
    { bootstrap: { action: 'startPod' } },
    { ...busy('Bootstrapping'), Available: 'Unreachable' },
  ],
  [
    'another UUID, before a refusal',
    { isOtherCluster: true },
    { refusal: note('SpecRefused') },
    down('ClusterUUIDChanged'),
  ],
  [
    'a refusal, before a failure',
    {},
    { refusal: note('SpecRefused'), failures: [note('TLSFailed')] },
    degraded('SpecRefused'),
  ],
  ['a failed step', {}, { failures: [note('TLSFailed')] }, degraded('TLSFailed')],
  ['a member that does not answer', { observation: members({ isSilent: true }) }, {}, degraded('NodesSilent')],
  ['a ready pod outside the cluster', { observation: members() }, {}, degraded('NodesMissing')],
  ['a pod that is starting', withUnready(), {}, { Ready: 'PodsNotReady' }],
  [
    'a pod that has been starting for long',
    withUnready({ creationTimestamp: '2020-01-01T00:00:00Z' }),
    {},
    degraded('PodsNotReady'),
  ],
  ['another version', { observation: members({ version: '2.18.0' }) }, {}, degraded('VersionMismatch')],
  ['a deleted claim', { claimDeleted: ['logs-nodes-1'] }, {}, { Degraded: 'ClaimDeleted' }],
  ['a full pool', {}, { full: ['nodes'] }, { Degraded: 'AutoscalingLimit' }],
  ['a pause', applied, { hold: 'Paused' }, {}],
  ['an edit behind a pause', { ...applied, spec: { confMgmt: {} } }, { hold: 'Paused' }, { Ready: 'Paused' }],
  ['an outdated pod', {}, rolling({ nodes: { 'd-1': due } }), busy('RollingRestart')],
  [
    'an upgrade',
    { observation: members({ version: '2.18.0' }) },
    rolling({ nodes: { 'd-1': due }, isUpgrade: true }),
    busy('Upgrading'),
  ],
  ['a node that leaves', {}, rolling({ nodes: { 'd-1': { intent: 'leaves' }, 'd-0': due } }), busy('ScalingDown')],
  ['a volume that grows', {}, { expanding: ['data-0'] }, busy('ExpandingVolumes')],
])('%s', (_, context, result, expected) => {
  expect(faultsOf(context, result)).toEqual(expected);
});
