import { expect, it } from 'vitest';
import { budgetsOf } from './budgets.ts';

const pool = (component, replicas, roles, fields) => ({ component, replicas, roles, ...fields });
const [managers, data] = [pool('m', 3, ['master']), pool('d', 2, ['data'])];
const alone = pool('n', 1, ['master', 'data']);

/** Each budget as its name, its pools and how many may go. */
const summary = (pools, more) =>
  budgetsOf({ name: 'c' }, { pools, isGreen: true, taken: [], ...more }).map(({ metadata, spec }) => {
    const { matchLabels, matchExpressions } = spec.selector;
    const covered = matchExpressions
      ? (matchExpressions[0].values ?? 'all')
      : matchLabels['opensearch.org/opensearch-nodepool'];
    return `${metadata.name} ${covered} ${spec.maxUnavailable}`;
  });

it.each([
  ['a green cluster', [managers, data], {}, ['c-pdb all 1']],
  ['one that is not green', [managers, data], { isGreen: false }, ['c-pdb all 0']],
  ['one ingest node', [managers, data, pool('i', 1, ['ingest'])], {}, ['c-pdb all 1']],
  ['one manager', [{ ...managers, replicas: 1 }, data], {}, ['c-pdb d 1', 'c-pdb-held m 0']],
  ['one node on a volume', [alone], { isGreen: false }, ['c-pdb all 1']],
  ['one node on an emptyDir', [{ ...alone, isEphemeral: true }], {}, ['c-pdb all 0']],
  [
    'two managers on emptyDirs',
    [{ ...managers, replicas: 2, isEphemeral: true }, data],
    {},
    ['c-pdb d 1', 'c-pdb-held m 0'],
  ],
  [
    'an emptyDir with a last copy',
    [managers, { ...data, isEphemeral: true, mayHoldLastCopy: true }],
    {},
    ['c-pdb m 1', 'c-pdb-held d 0'],
  ],
  ['emptyDirs with replicas', [managers, { ...data, isEphemeral: true }], {}, ['c-pdb all 1']],
  [
    "one pool's own budget",
    [managers, { ...data, pdb: { enable: true, maxUnavailable: 2 } }],
    {},
    ['c-d-pdb d 2', 'c-pdb m 1'],
  ],
  ['a pool that wants none', [managers, { ...data, pdb: { enable: false } }], {}, ['c-pdb m 1']],
  ["a user's budget over a pool", [managers, { ...data, isCovered: true, pdb: { enable: true } }], {}, ['c-pdb m 1']],
  ["a user's budget of our name", [managers, data], { taken: ['c-pdb'] }, ['c-pdb-operator all 1']],
])('covers %s', (_, pools, more, expected) => {
  expect(summary(pools, more)).toEqual(expected);
});

it('lets no unready pod be evicted for free from an emptyDir', () => {
  const policy = (isEphemeral) =>
    budgetsOf({ name: 'c' }, { pools: [managers, { ...data, isEphemeral }], taken: [] })[0].spec
      .unhealthyPodEvictionPolicy;
  expect([policy(true), policy(false)]).toEqual(['IfHealthyBudget', 'AlwaysAllow']);
});
