import { expect, test } from 'vitest';
import { cacheOf, csv } from '../testing/objects.fixture.ts';
import { claimsGrant, grantFor, inheritsGrant, isSigned } from './grant.ts';

const key = { createdAt: '2021-01-01T00:00:00Z', sign: (uid, grant) => `${uid} ${grant}` };
const grant = grantFor(csv('app.v1.0.0'));
const signed = { grant, grantSignature: key.sign('uid-own-app.v1.0.0', grant), observedGeneration: 1 };
const app = (status, more) => csv('app.v1.0.0', { status, ...more });

test.each([
  ['a plan installed', app(signed), true, true],
  ['was restored with a new uid', app(signed, { metadata: { uid: 'new' } }), true, false],
  ['was edited to ask for other rights', app(signed, { install: { spec: { permissions: [] } } }), false, true],
  ['has a forged grant', app({ grant, grantSignature: 'guess' }), true, false],
  ['the Go OLM installed', app({ phase: 'Succeeded' }), true, false],
  ['the Go OLM left Pending', app({ phase: 'Pending' }), false, false],
  [
    'was applied by hand under the Go OLM',
    app({ phase: 'Succeeded' }, { metadata: { annotations: {} } }),
    false,
    false,
  ],
  ['was applied by hand', app({ phase: 'Succeeded', observedGeneration: 1 }), false, false],
])('the grant of a CSV that %s', (_, object, claims, isValid) => {
  expect([claimsGrant(object), isSigned(object, key)]).toEqual([claims, isValid]);
});

const admin = [
  { kind: 'ClusterRole', metadata: { name: 'all' }, rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] },
  {
    kind: 'ClusterRoleBinding',
    metadata: { name: 'all' },
    roleRef: { kind: 'ClusterRole', name: 'all' },
    subjects: [{ kind: 'ServiceAccount', name: 'app', namespace: 'own' }],
  },
];

test.each([
  ['is older than the key and holds its rights', app({ grant }), admin, true],
  ['lacks a right', app({ grant }), [], false],
  [
    'is younger than the key',
    app({ grant }, { metadata: { creationTimestamp: '2022-01-01T00:00:00Z' } }),
    admin,
    false,
  ],
  ['had its signature voided', app({ grant, grantSignature: 'withdrawn' }), admin, false],
])('signing without a plan a CSV that %s', (_, object, rbac, expected) => {
  expect(inheritsGrant(object, { targets: ['own'] }, key, cacheOf(...rbac))).toBe(expected);
});
