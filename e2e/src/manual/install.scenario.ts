// The first steps of installing, and a scraper's rights. shipping/install.scenario.ts has each way to install and uninstall.
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { ROOT } from '../machine.fixture.ts';
import { inFolder } from '../project.fixture.ts';
import { APPS, commandsOf, useUsersCluster } from '../shipping/site.fixture.ts';
import { followPage } from '../walkthrough.fixture.ts';

describeUnless(whyNoRealPods(), 'the manual on installing', () => {
  const { cluster, shell, runs, leaderOf } = useUsersCluster();

  it('builds images that run, and lets a scraper read their metrics', async () => {
    const [build, ...release] = commandsOf('Build the images')[0].trim().split('\n');
    // Not on the node: it reaches no package registry, and a failed install would empty node_modules.
    await inFolder(ROOT, ['bash', '-c', build]).succeeds();
    await shell(`${release.join('\n')} --base-image "$BASE" --output ${cluster.started.folder}/release`, ROOT);
    await shell(commandsOf('With kubectl')[0]);
    for (const app of Object.values(APPS)) await runs(app);

    await shell('kubectl create namespace monitoring; kubectl create serviceaccount prometheus -n monitoring');
    await followPage('install/monitoring.md', { env: { KUBECONFIG: cluster.started.kubeconfig } });
    const scrape = `curl -sSk --noproxy '*' https://${(await leaderOf(APPS.olm)).status.podIP}:8080/metrics`;
    const token = '$(kubectl create token prometheus -n monitoring)';
    expect(await shell(`${scrape} -H "Authorization: Bearer ${token}"`)).toContain('leader_election_master_status');
  });
});
