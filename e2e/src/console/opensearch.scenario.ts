// The pages of an OpenSearch cluster, with our real operator and its listing. Its pods are simulated.
import { describeUnless } from '@ballast/testkit';
import { test } from 'vitest';
import { BALLAST, scratchFolder, startCommand } from '../machine.fixture.ts';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';

describeUnless(whyNoChromium(), 'the console, on an OpenSearch cluster', () => {
  const open = useBrowser({ timeout: 90_000 });

  test('shows each pool, and says that the data claims and their Secrets stay', async () => {
    const up = startCommand([...BALLAST, 'up', '--mode=simulated'], { env: { BALLAST_STATE: scratchFolder() } });
    await up.prints('Ctrl-C or');
    const page = await open(/console +(http\S+)/.exec(up.output())[1], '/operators');
    await page.follow('OpenSearch Operator');
    await page.named('tab', 'Clusters').click();
    await page.follow('Create OpenSearchCluster');
    const nodePools = [
      { component: 'nodes', replicas: 3, diskSize: '1Gi', roles: ['cluster_manager', 'data'] },
      { component: 'hot', replicas: 1, diskSize: '2Gi', roles: ['data'] },
    ];
    const spec = { general: { serviceName: 'notes', version: '2.19.1' }, nodePools };
    const metadata = { name: 'notes', namespace: 'default' };
    await page
      .field('YAML')
      .fill(JSON.stringify({ apiVersion: 'opensearch.org/v1', kind: 'OpenSearchCluster', metadata, spec }));
    await page.press('Create');
    for (const row of [/^nodes 3 pods cluster_manager, data 1Gi/, /^hot 1 pod data 2Gi/, /^Pod notes-hot-0/])
      await page.named('row', row).waitFor();
    await page.picture('opensearch', true);
    await page.isAccessible();
    await page.press('Delete');
    for (const kept of ['PersistentVolumeClaim data-notes-hot-0', 'Secret notes-ca', 'Secret notes-admin-password'])
      await page.shows(kept, page.named('list', 'These stay'));
    await page.shows('StatefulSet notes-hot', page.named('list', 'These go'));
    await page.picture('opensearch-delete');
  });
});
