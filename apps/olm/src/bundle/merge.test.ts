import { withMergePatch } from '@ballast/framework';
import { expect, test } from 'vitest';
import { fieldSetOf } from './field-set.ts';
import { keepingUserEdits, upgradePatch } from './merge.ts';

const port = (name, protocol) => ({ name, port: 53, protocol });
const open = (selector) => ({ from: [{ namespaceSelector: selector }] });

test.each([
  [
    'a policy that loses its egress rules does not go on denying',
    'NetworkPolicy',
    [{ spec: { egress: [{}] } }, { spec: { egress: [{}], policyTypes: ['Ingress', 'Egress'] } }, { spec: {} }],
    { spec: {} },
  ],
  [
    "a rule that the API server has tidied is still the bundle's",
    'NetworkPolicy',
    [
      { spec: { ingress: [open({ matchLabels: {} })] } },
      { spec: { ingress: [open({})] } },
      { spec: { ingress: [{ ports: [{ port: 1 }] }] } },
    ],
    { spec: { ingress: [{ ports: [{ port: 1 }] }] } },
  ],
  [
    'a selector that goes does not stay as one for everything',
    'PodDisruptionBudget',
    [
      { spec: { selector: { matchLabels: { a: 'b' } } } },
      { spec: { selector: { matchLabels: { a: 'b' } } } },
      { spec: {} },
    ],
    { spec: {} },
  ],
  [
    'an aggregated role becomes a plain one',
    'ClusterRole',
    [
      { aggregationRule: { clusterRoleSelectors: [{}] } },
      { aggregationRule: { clusterRoleSelectors: [{}] }, rules: [{ verbs: ['gathered'] }] },
      { rules: [{ verbs: ['get'] }] },
    ],
    { rules: [{ verbs: ['get'] }] },
  ],
  [
    'an added port stays beside the same number of another protocol',
    'Service',
    [
      { spec: { ports: [port('a')] } },
      { spec: { ports: [port('a', 'TCP'), port('b', 'UDP')] } },
      { spec: { ports: [port('a')] } },
    ],
    { spec: { ports: [port('a'), port('b', 'UDP')] } },
  ],
  [
    'an edited value stays, unless the bundle changes it too',
    'Secret',
    [
      { data: { same: 'a', dropped: 'a', changed: 'a', untouched: 'a' } },
      { data: { same: 'mine', dropped: 'mine', changed: 'mine', untouched: 'a' } },
      { data: { same: 'a', changed: 'b' } },
    ],
    { data: { same: 'mine', dropped: 'mine', changed: 'b' } },
  ],
])('%s', (_, kind, versions, expected) => {
  const [old, live, wanted] = versions.map((body) => ({ kind, metadata: { name: 'one' }, ...body }));
  const { metadata, ...result } = withMergePatch(
    live,
    keepingUserEdits(upgradePatch(wanted, live, fieldSetOf(old)), live, old),
  );
  expect(result).toEqual({ kind, ...expected });
});
