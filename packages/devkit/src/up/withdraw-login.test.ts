import { defineKind, manifestOf } from '@ballast/framework';
import { CustomResourceDefinition, Namespace, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test, vi } from 'vitest';
import { Inventory } from './inventory.ts';
import { PULL_SECRET } from './pull-secret.ts';
import { PLUGIN, PLUGIN_SERVICE, pluginSample } from './samples.ts';
import { withdrawPullLogin } from './withdraw-login.ts';

const cluster = useControlPlane();
vi.spyOn(console, 'log').mockImplementation(() => {});

const Plugin = defineKind({ group: 'config.openshift.io', version: 'v1alpha1', kind: 'Plugin', namespaced: false });
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
const pluginCrd = manifestOf(CustomResourceDefinition, {
  metadata: { name: 'plugins.config.openshift.io' },
  spec: {
    group: 'config.openshift.io',
    scope: 'Cluster',
    names: { kind: 'Plugin', plural: 'plugins' },
    versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
  },
});
const secret = (namespace, name = PULL_SECRET, login = 'ours') =>
  manifestOf(Secret, { metadata: { namespace, name }, data: { '.dockerconfigjson': btoa(login) } });

test('the logins that up made go, with what needs them, and those of others stay', async () => {
  const { client } = cluster;
  const ours = ['first', 'deleted', 'replaced', 'edited', PLUGIN_SERVICE.namespace];
  await cluster.apply(...[...ours, 'theirs'].map((name) => manifestOf(Namespace, { metadata: { name } })));
  const inventory = await Inventory.read(client);
  await inventory.apply(...ours.map((namespace) => secret(namespace)), secret('first', 'other'));
  await inventory.apply(pluginCrd, pluginSample('example.com/plugin:1', PULL_SECRET));
  for (const namespace of ['deleted', 'replaced']) await client.delete(Secret, { namespace, name: PULL_SECRET });
  for (const namespace of ['replaced', 'theirs']) await client.create(Secret, secret(namespace));
  const { metadata, data } = secret('edited', PULL_SECRET, 'theirs');
  await client.patch(Secret, metadata, { data });

  await withdrawPullLogin(client, inventory);
  const namespacesOf = async (name) => (await client.list(Secret, { name })).map((one) => one.metadata.namespace);
  expect([await namespacesOf(PULL_SECRET), await namespacesOf('other')]).toEqual([
    ['edited', 'replaced', 'theirs'],
    ['first'],
  ]);
  expect((await client.get(Plugin, { name: PLUGIN })).spec).toEqual(pluginSample('example.com/plugin:1').spec);
  const { entries } = await Inventory.read(client);
  expect(entries.filter(({ name }) => name === PULL_SECRET).map(({ namespace }) => namespace)).toEqual([
    'replaced',
    'edited',
  ]);
});
