import { manifestOf } from '@ballast/framework';
import { PersistentVolumeClaim } from '@ballast/framework/kinds';
import { runWithWebhooks, useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { Backup, backupOperator, OldBackup } from './backup.ts';

const cluster = useControlPlane();

test('a Backup of either version needs its claim, and records its author', async () => {
  await runWithWebhooks(cluster, backupOperator);
  const { client } = cluster;
  const metadata = { name: 'data', namespace: await cluster.namespace() };
  const create = () => client.create(OldBackup, { metadata, spec: { pvc: 'data', days: 3 } });
  await expect(create()).rejects.toThrow('has no claim "data"');

  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  await client.create(PersistentVolumeClaim, { metadata, spec });
  await create();
  expect(await client.get(Backup, metadata)).toMatchObject({
    metadata: { annotations: { 'example.com/author': 'admin' } },
    spec: { claim: 'data', keepDays: 3 },
  });
});

test('it survives restarts and a restore', { timeout: 180_000 }, async () => {
  const metadata = { name: 'data' };
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  const claim = manifestOf(PersistentVolumeClaim, { metadata, spec });
  const backup = manifestOf(OldBackup, { metadata, spec: { pvc: 'data', days: 3 } });
  const { cases } = await cluster.crashTest(backupOperator, { steps: [[claim, backup]] });
  expect(cases).toContain('restore with no owners');
});
