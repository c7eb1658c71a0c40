import { join } from 'node:path';
import { defineKind } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { run, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { createOlm } from '../operator.ts';
import { olmFixture } from '../testing/olm.fixture.ts';
import { crdOf, needs, owning, packageOf } from '../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { hostOf, offer, publish } = olmFixture(cluster);
const olm = (...args) =>
  run([process.execPath, join(import.meta.dirname, '../main.ts'), ...args, '--kubeconfig', cluster.started.kubeconfig]);

beforeAll(async () => {
  await cluster.run(createOlm());
  const image = `${await hostOf()}/never-pushed:1`;
  await offer(
    packageOf('missing', ['1.0.0'], () => ({ image })),
    publish('gear', ['1.0.0', '2.0.0'], { others: () => [crdOf('Gear')], spec: () => owning('Gear') }),
    publish('clock', ['1.0.0'], { properties: () => [needs('gear', '2.x')] }),
    publish('needy', ['1.0.0'], { properties: () => [needs('absent', '1.x')] }),
  );
});

test('installs, approves, lists and uninstalls, and keeps CRDs and their objects', { timeout: 120_000 }, async () => {
  const inShop = (...args) => olm(...args, '-n', 'shop');
  expect(await inShop('install', 'gear', '--manual', '--starting-csv', 'gear.v1.0.0')).toMatch(
    /Made an OperatorGroup for shop[^]*awaits `olm approve gear -n shop`/,
  );
  expect(await inShop('approve', 'gear')).toContain('for gear.v2.0.0, awaits');
  expect(await inShop('approve', 'gear')).toContain('gear.v2.0.0 is running');
  expect(await inShop('install', 'clock')).toContain('clock.v1.0.0 is running');
  expect(await olm('list', '-A')).toMatch(/shop +clock +- +clock.v1.0.0 +Ready\nshop +gear +- +gear.v2.0.0 +Ready/);

  const [Gear, metadata] = [
    defineKind({ group: 'example.com', version: 'v1', kind: 'Gear' }),
    { namespace: 'shop', name: 'mine' },
  ];
  await cluster.client.create(Gear, { metadata });
  await expect(inShop('uninstall', 'gear')).rejects.toThrow('gear is required by clock.v1.0.0');
  await inShop('uninstall', 'clock');
  expect(await inShop('uninstall', 'gear')).toContain('Kept, with their objects: gears.example.com');
  expect([await cluster.client.list(ClusterServiceVersion), await cluster.client.get(Gear, metadata)]).toEqual([
    [],
    expect.anything(),
  ]);
  await expect.poll(() => cluster.client.list(Deployment, { namespace: 'shop' })).toEqual([]);
});

test('says why one is stuck', async () => {
  const reason = 'needy.v1.0.0 requires package absent 1.x';
  await expect(olm('install', 'needy', '-n', 'stuck')).rejects.toThrow(reason);
  await expect(olm('status', '-n', 'stuck')).rejects.toThrow(
    `needy: Stuck\n  Package needy cannot be installed. ${reason}`,
  );
  await expect(olm('approve', 'other', '-n', 'stuck')).rejects.toThrow('has no Subscription to other. Name needy.');
});

test('a missing bundle image ends an install, and is stuck', { timeout: 120_000 }, async () => {
  await expect(olm('install', 'missing', '-n', 'gone', '--timeout', '40s')).rejects.toThrow(
    /never-pushed.*\nOLM goes on trying/,
  );
  await expect(olm('status', '-n', 'gone')).rejects.toThrow('missing: Stuck\n  Cannot read the bundle image');
});
