import { join } from 'node:path';
import { manifestOf } from '@ballast/framework';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { CliManager } from '../api/cli-manager.ts';
import { Plugin } from '../api/plugin.ts';
import { NAMESPACE, pluginFixture } from '../server/plugin.fixture.ts';
import { createPluginServer } from '../server/server.ts';
import { operatorFixture } from './operator.fixture.ts';

const cluster = useControlPlane();
const { operator } = operatorFixture(cluster);
const plugins = pluginFixture(cluster);

test('a CliManager is deployed, edited and deleted, whatever happens at each write', async () => {
  const manager = (spec) => manifestOf(CliManager, { metadata: { name: 'cluster' }, spec });
  const steps = [manager({}), manager({ externalURL: 'https://plugins.example.com', logLevel: 'Debug' })];
  const { writes } = await cluster.crashTest(() => operator(), { steps, together: true });
  expect(writes.join()).toContain('step 2: apply Deployment');
});

test('a Plugin is published, upgraded and deleted, by a server that loses its files at each kill', async () => {
  let lives = 0;
  const server = () =>
    createPluginServer({
      address: { host: '127.0.0.1', port: 0 },
      namespace: NAMESPACE,
      dataFolder: join(plugins.folder, String(lives++)),
    });
  const tool = (version, tag) =>
    manifestOf(Plugin, {
      metadata: { name: 'tool' },
      spec: { shortDescription: 'yes', version, platforms: [plugins.entryOf('tool', tag)] },
    });
  const { writes } = await cluster.crashTest(server, { steps: [tool('v1.0.0', 'one'), tool('v2.0.0', 'two')] });
  expect(writes).toContain('step 2: patch the status of Plugin tool');
});
