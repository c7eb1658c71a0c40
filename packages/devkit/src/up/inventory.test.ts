import { crdOf, defineResource, manifestOf, ownerReference, z } from '@ballast/framework';
import { ConfigMap, CustomResourceDefinition, Namespace, StorageClass } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test, vi } from 'vitest';
import { checkExistingTarget } from './existing-target.ts';
import { Inventory } from './inventory.ts';
import { uninstall } from './uninstall.ts';

const cluster = useControlPlane();
vi.spyOn(console, 'log').mockImplementation(() => {});

const resource = (kind, group = 'example.com') =>
  defineResource({ group, version: 'v1', kind, scope: 'Cluster', spec: z.object({}) });
const namespace = (name) => manifestOf(Namespace, { metadata: { name } });
const configMap = (where, name) => manifestOf(ConfigMap, { metadata: { namespace: where, name } });
const names = async (kind, filter) => (await cluster.client.list(kind, filter)).map(({ metadata }) => metadata.name);

test('down removes what up made, and keeps whatever holds or is the work of others', async () => {
  const [Used, Unused] = [resource('Used'), resource('Unused')];
  await cluster.apply(namespace('theirs'), configMap('theirs', 'theirs'));
  const inventory = await Inventory.read(cluster.client);
  await inventory.apply(
    crdOf(Used),
    crdOf(Unused),
    ...['theirs', 'shared', 'ours'].flatMap((name) => [namespace(name), configMap(name, 'ours')]),
  );
  await expect(inventory.apply(configMap('theirs', 'theirs'))).rejects.toThrow('ConfigMap theirs/theirs exists');
  await cluster.apply(configMap('shared', 'theirs'), manifestOf(Used, { metadata: { name: 'theirs' }, spec: {} }));

  await uninstall(cluster.client);
  expect(await names(CustomResourceDefinition)).toEqual(['useds.example.com']);
  expect((await names(Namespace)).filter((name) => !/^kube-|^default$/.test(name))).toEqual(['shared', 'theirs']);
  expect(await names(ConfigMap, { name: 'ours' })).toEqual([]);
  expect(await names(ConfigMap, { name: 'theirs' })).toHaveLength(2);
  expect((await Inventory.read(cluster.client)).entries.map(({ name }) => name)).toEqual([
    'useds.example.com',
    'shared',
  ]);
});

test('down removes its namespace though an operator writes a deleted object of ours again', async () => {
  const inventory = await Inventory.read(cluster.client);
  await inventory.apply(namespace('rewritten'), configMap('rewritten', 'first'), configMap('rewritten', 'late'));
  const remove = cluster.client.delete.bind(cluster.client);
  const spy = vi.spyOn(cluster.client, 'delete').mockImplementation(async (kind, ref) => {
    if (ref.name === 'first') await cluster.apply(configMap('rewritten', 'late'));
    return remove(kind, ref);
  });

  await uninstall(cluster.client).finally(() => spy.mockRestore());
  expect(await names(Namespace)).not.toContain('rewritten');
});

// The garbage collector looks for new kinds every 30 s, so it lags behind a `down` that comes right after `up`.
test('down waits for the dependents of what it deleted, and keeps one that has another owner', async () => {
  const kinds = ['Child', 'Joint', 'Parent'].map((kind) => resource(kind, 'owned.example.com'));
  const [Child, Joint, Parent] = kinds;
  const inventory = await Inventory.read(cluster.client);
  await inventory.apply(...kinds.map(crdOf), manifestOf(Parent, { metadata: { name: 'ours' }, spec: {} }));
  const ours = await cluster.client.get(Parent, { name: 'ours' });
  const theirs = await cluster.client.create(Namespace, { metadata: { name: 'co-owner' } });
  const ownedBy = (...owners) => ({
    metadata: { name: 'x', ownerReferences: owners.map((owner) => ownerReference(owner, { controller: false })) },
    spec: {},
  });
  await cluster.apply(manifestOf(Child, ownedBy(ours)), manifestOf(Joint, ownedBy(ours, theirs)));

  await uninstall(cluster.client);
  const left = (await names(CustomResourceDefinition)).filter((name) => name.endsWith('.owned.example.com'));
  expect(left).toEqual(['joints.owned.example.com']);
  expect(await names(Joint)).toEqual(['x']);
}, 120_000);

test('an object is listed under every version of its group, and under no other group', async () => {
  const inventory = await Inventory.read(cluster.client);
  const entry = { apiVersion: 'a.example.com/v1', kind: 'Thing', namespace: 'default', name: 'x' };
  await inventory.record(entry);
  expect(inventory.has({ ...entry, apiVersion: 'a.example.com/v2' })).toBe(true);
  expect(inventory.has({ ...entry, apiVersion: 'b.example.com/v1' })).toBe(false);
});

test('an existing OLM, or no storage class for the samples, stops up before any write', async () => {
  await using stack = new AsyncDisposableStack();
  const crd = crdOf(resource('Thing', 'test.operators.coreos.com'));
  const check = (options) =>
    checkExistingTarget(
      { kubeconfig: cluster.started.kubeconfig, registry: '127.0.0.1:1', definitions: [{ crds: [crd] }], ...options },
      stack,
    );
  await expect(check({ samples: true })).resolves.toMatchObject({ disposable: false });
  await cluster.client.delete(StorageClass, { name: 'local' });
  await expect(check({ samples: true })).rejects.toThrow('no default storage class');
  await expect(check({ samples: false })).resolves.toBeDefined();
  await cluster.apply(crd);
  await expect(check({})).rejects.toThrow('already has an OLM');
});
