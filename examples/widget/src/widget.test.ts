import { manifestOf } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { Widget, widgetOperator } from './widget.ts';

const cluster = useControlPlane();

test('a Widget gets a ConfigMap, for two writes', async () => {
  const operator = await cluster.run(widgetOperator);
  const metadata = { name: 'small', namespace: await cluster.namespace() };
  await cluster.client.create(Widget, { metadata, spec: { size: 3 } });

  await expect.poll(() => cluster.client.get(Widget, metadata)).toMatchObject({ status: { observedGeneration: 1 } });
  expect(await cluster.client.get(ConfigMap, metadata)).toMatchObject({ data: { size: '3' } });
  await operator.settled();
  expect(await operator.writes()).toBe(2);
});

test('it survives crashes', { timeout: 180_000 }, async () => {
  const widget = manifestOf(Widget, { metadata: { name: 'small' }, spec: { size: 3 } });
  const { writes } = await cluster.crashTest(widgetOperator, { steps: [widget] });
  expect(writes).toEqual(['step 1: apply ConfigMap small', 'step 1: patch the status of Widget small']);
});
