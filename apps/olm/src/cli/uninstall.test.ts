import { join } from 'node:path';
import { ownerReference } from '@ballast/framework';
import { Role, RoleBinding, ServiceAccount } from '@ballast/framework/kinds';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { run, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { createOlm } from '../operator.ts';
import { previewUninstall, uninstall } from '../packages/uninstall.ts';
import { App, FINALIZED, UNINSTALL, uninstallFixture } from '../testing/uninstall.fixture.ts';

const cluster = useControlPlane();
const { offerAll, tenantWith } = uninstallFixture(cluster);
const olm = ({ namespace }, ...args) =>
  run([
    ...[process.execPath, join(import.meta.dirname, '../main.ts'), 'uninstall', ...args],
    ...['-n', namespace, '--kubeconfig', cluster.started.kubeconfig],
  ]);
const hold = ({ namespace }, more) =>
  cluster.client.create(App, { metadata: { namespace, name: 'mine', ...FINALIZED, ...more } });
const HELD = 'Finalizers remain on apps.example.com: mine (example.com/drain).';

beforeAll(async () => {
  // The command does not wait for a rename.
  await cluster.run(createOlm({ renameGraceMs: 3_600_000 }));
  await offerAll();
});

test('with the policy, a dry run lists what then happens, and finalizers take --force', async () => {
  const team = await tenantWith({ base: {}, app: UNINSTALL });
  await hold(team);
  const [operators, parts] = (await olm(team, 'app', '--dry-run')).split(/^Would go too.*/m);
  expect(parts).toMatch(/ServiceAccount app\n {2}ServiceAccount lib\n/);
  expect(parts).not.toMatch(/mine|ServiceAccount base/);
  expect(operators.trim().split('\n')).toEqual([
    'Would go:',
    '  Subscription app',
    '  ClusterServiceVersion app.v1.0.0',
    '  Deployment app',
    '  Subscription lib-stable-main-olm',
    '  ClusterServiceVersion lib.v1.0.0: it came as a dependency, and nothing else needs it',
    '  Deployment lib',
    'Would stay:',
    '  CustomResourceDefinition apps.example.com: with 1 object',
    '  ClusterServiceVersion base.v1.0.0: someone other than OLM has written Subscription base',
    'In the way:',
    expect.stringContaining(HELD),
  ]);
  const json = JSON.parse(await olm(team, 'app', '--dry-run', '--force', '-o', 'json'));
  expect(json).toMatchObject({ obstacles: [], warnings: [expect.stringContaining(HELD)] });
  expect(json.goes[0]).toEqual({ kind: 'Subscription', name: 'app' });
  await expect(olm(team, 'app')).rejects.toThrow(HELD);
  expect((await team.get(Subscription, 'app')).metadata.deletionTimestamp).toBeUndefined();

  expect(await olm(team, 'app', '--force')).toMatch(
    /^Warning: Finalizers[^]*Deleted lib.v1.0.0[^]*Kept .* base.v1.0.0/,
  );
  expect(await team.left()).toEqual({ installed: ['base'], subscribed: ['base'] });
});

test('without it, finalizers are a warning that may be heeded, and dependencies stay', async () => {
  const team = await tenantWith({ app: {} });
  const ownerReferences = [ownerReference(await team.get(ClusterServiceVersion, 'app.v1.0.0'))];
  await hold(team, { ownerReferences });
  const declined = { timeout: 0, confirm: () => Promise.resolve(false) };
  await expect(uninstall(cluster.client, { namespace: team.namespace, name: 'app' }, declined)).rejects.toThrow(
    'Nothing',
  );
  await expect(olm(team, 'other')).rejects.toThrow('no Subscription to other. Name app');
  await expect(olm(team, 'app', '-o', 'json')).rejects.toThrow('is for --dry-run');
  const output = await olm(team, 'app');
  expect(output).toMatch(/^Warning: Finalizers remain.*\nDeleted Subscription/);
  expect(output).toContain('`olm uninstall lib` removes it');
  await team.expectLeft(['base', 'lib']);
  const { metadata } = await team.get(App, 'mine');
  expect([metadata.ownerReferences, metadata.deletionTimestamp]).toEqual([undefined, undefined]);
});

test.each([{}, UNINSTALL])('a required operator goes only by force: %o', async (spec) => {
  const team = await tenantWith({ base: spec, lib: {} });
  await team.patch(Subscription, 'lib', { installPlanApproval: 'Manual' });
  await expect(olm(team, 'base')).rejects.toThrow(/base is required by lib.v1.0.0.*--force/);
  await olm(team, 'base', '--force');
  expect(await team.left()).toEqual({ installed: ['lib'], subscribed: ['lib'] });
});

test('a tenant who may read little can uninstall, and is told what was not checked', async () => {
  const team = await tenantWith({ app: UNINSTALL }, { targets: [await cluster.namespace()] });
  const metadata = { namespace: team.namespace, name: 'tenant' };
  const resources = [Subscription.plural, ClusterServiceVersion.plural];
  const rules = [{ apiGroups: [Subscription.group], resources, verbs: ['get', 'list', 'patch', 'delete'] }];
  await cluster.client.create(Role, { metadata, rules });
  const subjects = [{ kind: ServiceAccount.kind, ...metadata }];
  await cluster.client.create(RoleBinding, { metadata, roleRef: { kind: 'Role', name: 'tenant' }, subjects });
  const client = cluster.client.scoped({ impersonate: `system:serviceaccount:${team.namespace}:tenant` });
  const ref = { namespace: team.namespace, name: 'app' };
  await expect
    .poll(async () => (await previewUninstall(client, ref)).warnings)
    .toEqual([
      expect.stringContaining('apps.example.com cannot be listed'),
      expect.stringContaining('other namespaces'),
    ]);
  await uninstall(client, ref, { timeout: 40_000 });
  expect(await team.left()).toEqual({ installed: [], subscribed: [] });
});
