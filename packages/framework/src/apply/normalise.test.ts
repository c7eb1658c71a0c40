import { expect, test } from 'vitest';
import * as kinds from '../core/api/kinds.ts';
import { normalise } from './normalise.ts';

const metadata = { name: 'a' };

test.each([
  ['Secret', { stringData: { a: 'x' } }, { data: { a: 'eA==' } }],
  ['Service', { spec: { clusterIP: '', type: '' } }, { spec: {} }],
  ['Service', { spec: { clusterIP: 'None' } }, { spec: { clusterIP: 'None' } }],
  ['ServiceAccount', { imagePullSecrets: [] }, {}],
  ['ClusterRole', { aggregationRule: {}, rules: [{}] }, { aggregationRule: {} }],
  ['ClusterRole', { rules: [] }, { rules: [] }],
  [
    'MutatingWebhookConfiguration',
    { webhooks: [{ clientConfig: { caBundle: '' } }] },
    { webhooks: [{ clientConfig: {} }] },
  ],
  ['ConfigMap', { data: { 'ca-bundle.crt': '' } }, { data: { 'ca-bundle.crt': '' } }],
])('a %s with %j is sent as %j', (kind, draft, sent) => {
  expect(normalise(kinds[kind], { metadata, ...draft })).toEqual({ metadata, ...sent });
});

test('data and stringData must agree', () => {
  expect(() => normalise(kinds.Secret, { metadata, data: { a: 'eA==' }, stringData: { a: 'y' } })).toThrow('disagree');
});
