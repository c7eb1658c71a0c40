// The built `ballast` and the built Widget operator. The scenarios `plan` and `why` go further.
import { join } from 'node:path';
import { readProgram } from '@ballast/devkit';
import { defineKind, manifestOf } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { BALLAST, ROOT } from './machine.fixture.ts';
import { outcomeOf } from './shop.fixture.ts';

const cluster = useControlPlane();
const PROGRAM = join(ROOT, 'dist', 'examples', 'widget.js');
const Widget = defineKind({ group: 'bench.example.com', version: 'v1', kind: 'Widget' });

test('ballast plan shows an edit and stores nothing, and ballast why then explains it', async () => {
  const { client, started } = cluster;
  await cluster.apply(...(await readProgram(PROGRAM)).definition.crds);
  await cluster.spawn([PROGRAM], client.connection.context);
  const metadata = { namespace: await cluster.namespace(), name: 'small' };
  const ballast = (args, input) =>
    outcomeOf([...BALLAST, ...args, '--kubeconfig', started.kubeconfig, '-n', metadata.namespace], { input });
  const stored = await client.create(Widget, { metadata, spec: { size: 1 } });
  await expect.poll(async () => (await client.get(Widget, metadata)).status).toBeDefined();

  const edited = JSON.stringify(manifestOf(Widget, { metadata, spec: { size: 5 } }));
  expect(await ballast(['plan', PROGRAM, '-f', '-'], edited)).toEqual({
    code: 1,
    output: expect.stringContaining('change   ConfigMap small\n      ~ data.size: "1" -> "5"'),
  });
  expect((await client.get(Widget, metadata)).spec).toEqual(stored.spec);
  expect((await client.get(ConfigMap, metadata)).data).toEqual({ size: '1' });

  await client.patch(Widget, metadata, { spec: { size: 5 } }, { fieldManager: 'someone' });
  await expect
    .poll(async () => (await ballast(['why', 'widget/small'])).output)
    .toMatch(/woken by +itself changed by someone: spec.size\n +wrote +ConfigMap \S+ changed: data.size/);
});
