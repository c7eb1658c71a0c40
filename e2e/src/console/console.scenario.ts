// Our own two operators, used from the page that `npm start` prints, on real pods and through the package server.
import { opensearchImage } from '@ballast/cluster';
import { createLayer, pushImage } from '@ballast/oci';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { BALLAST, scratchFolder, startCommand } from '../machine.fixture.ts';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';

const POOL = {
  component: 'nodes',
  replicas: 1,
  diskSize: '1Gi',
  roles: ['cluster_manager', 'data'],
  jvm: '-Xms256m -Xmx256m -XX:TieredStopAtLevel=1',
};
// It changes no setting of this machine, whose disk may be nearly full. There is no security plugin for 3.5.0 here.
const general = {
  serviceName: 'notes',
  version: '2.19.1',
  setVMMaxMapCount: false,
  additionalConfig: { 'node.store.allow_mmap': 'false', 'cluster.routing.allocation.disk.threshold_enabled': 'false' },
};

describeUnless(whyNoRealPods() ?? whyNoChromium(), 'the console of `npm start`', () => {
  const open = useBrowser({ timeout: 240_000 });

  test('publishes a plugin, and creates, scales and upgrades an OpenSearch cluster', async () => {
    const up = startCommand([...BALLAST, 'up', '--mode=real'], { env: { BALLAST_STATE: scratchFolder() } });
    await up.prints('Ctrl-C or');
    const [, pushAddress, pullAddress] = /registry +(\S+), which the cluster calls (\S+)/.exec(up.output());
    const page = await open(/console +(http\S+)/.exec(up.output())[1]);
    const fact = (name, value) =>
      page.locator(`dt:text-is("${name}") + dd`).getByText(value, { exact: true }).waitFor();
    async function visit(operator, tab) {
      await page.follow('Installed');
      await page.follow(operator);
      await page.named('tab', tab).click();
    }
    async function edit(label, value) {
      await page.follow('Edit');
      await page.field(label).fill(value);
      await page.picture('own-form');
      await page.press('Save');
    }

    await page.follow(/OpenSearch Operator/);
    await page.named('region', 'Provided APIs').waitFor();
    await page.picture('own-package');

    const layer = await createLayer([{ path: 'usr/local/bin/kubectl-hello', mode: 0o755, content: '#!/bin/sh\n' }]);
    await pushImage(`${pushAddress}/tools/wave:2`, { layers: [layer] });
    await visit('CLI Manager', 'Plugins');
    await page.follow('Create Plugin');
    await page.field('Name').fill('wave');
    await page.field('Version').fill('v2.0.0');
    await page.field('Image').fill(`${pullAddress}/tools/wave:2`);
    await page.picture('own-plugin');
    await page.press('Create');
    await fact('Served version', 'v2.0.0');
    const index = /krew index +(\S+)/.exec(up.output())[1];
    const download = `${index}/plugins/download/?name=wave&platform=linux_amd64`;
    await expect.poll(async () => (await fetch(download)).status).toBe(200);

    await visit('OpenSearch Operator', 'Clusters');
    await page.follow('search');
    await page.named('row', 'Pod search-nodes-0 Ready').waitFor();
    await page.picture('own-cluster');
    await page.press('Delete');
    await page.press('Delete', page.getByRole('dialog'));
    await page.follow('Create OpenSearchCluster');
    const metadata = { name: 'notes', namespace: 'default' };
    const spec = {
      general,
      security: { tls: { http: { enabled: false } } },
      bootstrap: { jvm: POOL.jvm },
      nodePools: [POOL],
    };
    await page
      .field('YAML')
      .fill(JSON.stringify({ apiVersion: 'opensearch.org/v1', kind: 'OpenSearchCluster', metadata, spec }));
    await page.press('Create');
    await page.named('row', /^Ready True/).waitFor();
    await edit('Nodes', '2');
    await fact('Ready nodes', '2 pods');
    await pushImage(`${pushAddress}/opensearchproject/opensearch:3.5.0`, await opensearchImage('3.5.0'));
    await edit('Version', '3.5.0');
    await fact('Running version', '3.5.0');
    await page.named('row', /^Ready True/).waitFor();
  });
});
