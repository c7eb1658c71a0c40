import { Namespace } from '@ballast/framework/kinds';
import { OperatorGroup } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { createOlm } from '../operator.ts';
import { ensureGroup } from './install.ts';

const cluster = useControlPlane();
beforeAll(() => cluster.run(createOlm()));

async function ensureBeside(spec, targets) {
  const namespace = await cluster.namespace();
  await cluster.client.create(OperatorGroup, { metadata: { namespace, name: 'first' }, spec });
  await ensureGroup(cluster.client, { namespace, targets }, () => {});
  return (await cluster.client.list(OperatorGroup, { namespace })).map(({ metadata }) => metadata.name);
}

test.each([
  [{}, 'all'],
  [{ targetNamespaces: [], selector: {} }, 'all'],
  [{ targetNamespaces: ['a', 'b'] }, 'b, a,a'],
])('the group %j is used as it is for --targets %s', async (spec, targets) => {
  expect(await ensureBeside(spec, targets)).toEqual(['first']);
});

test.each([
  [{}, 'a'],
  [{ targetNamespaces: ['a'] }, 'all'],
  [{ targetNamespaces: ['a', 'b'] }, 'a'],
  [{ selector: { matchLabels: { team: 'a' } } }, 'all'],
  [{ selector: { matchExpressions: [{ key: 'team', operator: 'Exists' }] } }, 'all'],
])('the group %j is refused for --targets %s', async (spec, targets) => {
  await expect(ensureBeside(spec, targets)).rejects.toThrow('Leave out --targets');
});

test('an illegal target is refused before any write, and a missing one gets a warning', async () => {
  const said = [];
  const ensure = (targets) => ensureGroup(cluster.client, { namespace: 'porch', targets }, (line) => said.push(line));
  await expect(ensure('default,Prod_uction')).rejects.toThrow('--targets: Prod_uction cannot be the name');
  expect(await cluster.client.get(Namespace, { name: 'porch' })).toBeUndefined();
  await ensure('default,defualt,porch');
  expect(said.slice(1)).toEqual(['Warning: there is no namespace defualt.']);
});
