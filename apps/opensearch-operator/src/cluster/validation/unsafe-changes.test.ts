import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { expect, test } from 'vitest';
import { contextFixture, setFixture } from '../../context/cluster-context.fixture.ts';
import { poolFixture, specFixture } from '../../model/spec.fixture.ts';
import { unsafeChanges, unsafeTlsChange } from './unsafe-changes.ts';

const on = (persistence) => ({ persistence });
const at = (path) => on({ hostPath: { path } });

test.each([
  [{}, { diskSize: '40Gi', replicas: 1 }, undefined],
  [{}, { roles: ['data'] }, undefined],
  [{ roles: ['ingest'] }, { roles: ['data'] }, undefined],
  [{}, { diskSize: '20Gi' }, 'diskSize: a volume cannot shrink'],
  [{}, on({ emptyDir: {} }), 'the data is on pvc'],
  [on({ emptyDir: {} }), {}, 'the data is on emptyDir'],
  [at('/a'), at('/b'), 'the data is in /a'],
  [{}, on({ pvc: { storageClass: 'fast' } }), 'class and access modes'],
  [{}, on({ pvc: { accessModes: ['ReadWriteMany'] } }), 'class and access modes'],
  [{}, { roles: ['cluster_manager'] }, 'without a data role'],
  [{}, { roles: ['search'] }, 'without a data role'],
  [{}, { roles: ['data_hot'] }, 'data_hot is none'],
  [{}, { env: [{ name: 'node.roles', value: 'ingest' }] }, 'without a data role'],
])('from %j to %j: %s', (before, pool, words) => {
  expect(unsafeChanges(specFixture({ pool }), [setFixture({ pool: before })])).toEqual(
    words ? [expect.stringContaining(words)] : [],
  );
});

test('a recorded pool counts while its StatefulSet is gone', () => {
  expect(unsafeChanges(specFixture({ pool: at('/b') }), [], [poolFixture(at('/a'))])).toEqual([
    expect.stringContaining('the data is in /a'),
  ]);
});

const authority = await createAuthority({ commonName: 'ca' });
const [ours, theirs] = await Promise.all(
  ['logs', 'corp'].map((unit) => issueCertificate(authority, { commonName: 'node', unit })),
);

test.each([
  ['generated certificates stay', ours, {}, undefined],
  ['perNode is turned on', ours, { perNode: true }, 'set it back to false'],
  ['supplied ones give way to generated ones', theirs, {}, 'certificates of your own'],
  ['the same, with their subjects listed', theirs, { nodesDn: ['OU=corp'] }, undefined],
])('%s', async (_, { cert, key }, transport, words) => {
  const spec = { security: { tls: { http: {}, transport } } };
  const secrets = { 'logs-transport-cert': { 'tls.crt': cert, 'tls.key': key } };
  expect(await unsafeTlsChange(contextFixture({ spec, secrets }))).toEqual(words && expect.stringContaining(words));
});
