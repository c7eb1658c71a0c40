import { expect, test } from 'vitest';
import { csvOf } from '../testing/samples.fixture.ts';
import { installModeRefusal, membershipIn } from './membership.ts';

const group = (name, spec = {}, namespaces = ['own']) => ({ metadata: { name }, spec, status: { namespaces } });

function refusal(targets, supported, unsupported = []) {
  const installModes = [...supported, ...unsupported].map((type) => ({ type, supported: supported.includes(type) }));
  const csv = { ...csvOf('app', '1.0.0', { installModes }), metadata: { name: 'app', namespace: 'own' } };
  return installModeRefusal(csv, { group: group('group'), targets });
}

test.each([
  [[''], ['AllNamespaces']],
  [['own'], ['OwnNamespace']],
  [['other'], ['SingleNamespace']],
  [['other', 'third'], ['MultiNamespace']],
  [
    ['other', 'own'],
    ['MultiNamespace', 'OwnNamespace'],
  ],
])('the targets %j need %j', (targets, modes) => {
  expect(refusal(targets, modes)).toBeUndefined();
  for (const mode of modes) {
    const rest = ['AllNamespaces', 'OwnNamespace', 'SingleNamespace', 'MultiNamespace'].filter(
      (other) => other !== mode,
    );
    expect(refusal(targets, rest).message).toContain(`needs the install mode ${mode}`);
    expect(refusal(targets, rest, [mode]).reason).toBe('UnsupportedOperatorGroup');
  }
});

test('a CSV with no install mode is told to list one', () => {
  expect(refusal(['own'], []).message).toContain('List one in its spec.installModes');
});

test('a repeated install mode is refused', () => {
  expect(refusal(['own'], ['OwnNamespace', 'OwnNamespace']).reason).toBe('InvalidInstallModes');
});

test.each([
  ['NoOperatorGroup', []],
  ['TooManyOperatorGroups', [group('a'), group('b')]],
  ['NoTargetNamespaces', [group('a', {}, [])]],
])('a namespace is refused with %s', (reason, groups) => {
  expect(membershipIn({ list: () => groups }, 'own').reason).toBe(reason);
});
