import { CustomResourceDefinition, Namespace, ServiceAccount } from '@ballast/framework/kinds';
import { ClusterServiceVersion, Operator } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { componentLabel } from '../../model/names.ts';
import { createOlm } from '../../operator.ts';
import { applyByHand } from '../../testing/by-hand.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { tenant } = olmFixture(cluster);
let olm;

beforeAll(async () => {
  olm = await cluster.run(createOlm());
});

const partOf = (name) => ({ [componentLabel(name)]: '' });
const componentsOf = (name) => async () => {
  const components = (await cluster.client.get(Operator, { name }))?.status?.components;
  return components && (components.refs ?? []).map((ref) => `${ref.apiVersion} ${ref.kind} ${ref.name}`);
};

test('an Operator lists what is labelled for it by hand, and comes back for as long as there is any', async () => {
  const { client } = cluster;
  const [ref, components] = [{ name: 'mine' }, componentsOf('mine')];
  await client.create(Operator, { metadata: ref });
  await expect.poll(components).toEqual([]);
  const namespace = await cluster.namespace(partOf('mine'));
  const account = { namespace, name: 'helper' };
  await client.create(ServiceAccount, { metadata: { ...account, labels: partOf('mine') } });
  const both = [`v1 Namespace ${namespace}`, 'v1 ServiceAccount helper'];
  await expect.poll(components).toEqual(both);

  await client.delete(Operator, ref);
  await expect.poll(components).toEqual(both);

  await client.delete(ServiceAccount, account);
  await client.patch(Namespace, { name: namespace }, { metadata: { labels: { [componentLabel('mine')]: null } } });
  await expect.poll(components).toEqual([]);
  await client.delete(Operator, ref);
  await olm.expectIdle();
  expect(await client.get(Operator, ref)).toBeUndefined();
});

test.each(['short', 'long'.repeat(15)])(
  'the Operator of %s comes back while its CSV runs with no Subscription',
  async (name) => {
    const team = await tenant();
    const ref = { name: `${name}.${team.namespace}` };
    const { metadata } = await applyByHand(team, 'app');
    const properties = [{ type: 'olm.package', value: { packageName: name, version: '1.0.0' } }];
    const annotations = { 'operatorframework.io/properties': JSON.stringify({ properties }) };
    await cluster.client.patch(ClusterServiceVersion, metadata, {
      metadata: { annotations, labels: partOf(ref.name) },
    });
    await expect.poll(() => cluster.client.get(Operator, ref)).toBeDefined();
    await cluster.client.delete(Operator, ref);
    await expect.poll(() => cluster.client.get(Operator, ref)).toBeDefined();
  },
);

test('the CRDs that an uninstall leaves do not bring their Operator back', async () => {
  const [ref, crd] = [{ name: 'former' }, crdOf('Relic')];
  await cluster.client.create(Operator, { metadata: ref });
  await cluster.client.create(CustomResourceDefinition, {
    ...crd,
    metadata: { ...crd.metadata, labels: partOf('former') },
  });
  await expect.poll(componentsOf('former')).toHaveLength(1);
  await cluster.client.delete(Operator, ref);
  await olm.expectIdle();
  expect(await cluster.client.get(Operator, ref)).toBeUndefined();
});
