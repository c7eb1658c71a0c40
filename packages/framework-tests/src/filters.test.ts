import { Cache, createLogger, matchesSelector } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';

const cluster = useControlPlane();

test.each([
  [{ selector: undefined }, 'no value for selector'],
  [{ selector: null }, 'no value for selector'],
  [{ name: '' }, 'no value for name'],
  [{ name: undefined }, 'no value for name'],
  [{ namespace: '' }, 'an empty namespace'],
  [{ selector: { matchLabels: undefined } }, 'no value for selector.matchLabels'],
  [{ selector: { matchLabels: { app: undefined } } }, 'no text for selector.matchLabels.app'],
  [{ selector: { app: 'web' } }, 'the unknown field selector.app'],
])('the filter %o is refused by the client and the cache', async (filter, problem) => {
  const message = `A filter for ConfigMap has ${problem}`;
  const cache = new Cache(createLogger('silent'));
  cache.include(ConfigMap);
  await expect(cluster.client.list(ConfigMap, filter)).rejects.toThrow(message);
  await expect(cluster.client.watch(ConfigMap, filter, () => {})).rejects.toThrow(message);
  expect(() => cache.list(ConfigMap, filter)).toThrow(message);
  expect(() => cache.include(ConfigMap, filter)).toThrow(message);
});

test("a user's text cannot add a term to a filter", async () => {
  const namespace = await cluster.namespace();
  await cluster.client.create(ConfigMap, { metadata: { namespace, name: 'one', labels: { app: 'a', tier: 'b' } } });
  const list = (filter) => cluster.client.list(ConfigMap, { namespace, ...filter });
  expect(await list({ name: `one,metadata.namespace=${namespace}` })).toEqual([]);
  await expect(list({ selector: { matchLabels: { app: 'a,tier' } } })).rejects.toThrow('A selector holds "a,tier"');
  expect(await list({ selector: { matchLabels: { app: 'a' }, matchExpressions: undefined } })).toHaveLength(1);
});

test('a label with no value matches nothing, and a missing name names nothing', async () => {
  expect(matchesSelector({ matchLabels: { app: undefined } }, {})).toBe(false);
  await expect(cluster.client.delete(ConfigMap, { namespace: 'default' })).rejects.toThrow('not a valid name');
});
