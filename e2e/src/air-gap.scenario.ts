import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { busyboxImage } from '@ballast/cluster';
import { Pod } from '@ballast/framework/kinds';
import { createLayer, localPlatform, pushImage } from '@ballast/oci';
import { describeUnless, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { pushCatalog, pushPackage, startRegistry } from './bench/mirror-source.ts';
import { scratchFolder } from './machine.fixture.ts';
import { runOperatorPod } from './operator-pod.fixture.ts';
import { followPage } from './walkthrough.fixture.ts';

describeUnless(whyNoRealPods(), 'a cluster with no route out', () => {
  const cluster = useRealCluster();

  test('docs/olm/air-gap.md: mirror through a folder, stop the source, install, mirror a newer version, upgrade', async () => {
    await runOperatorPod(cluster, 'olm');
    const [folder, storage, busybox] = [scratchFolder(), scratchFolder(), await busyboxImage()];
    let source = await startRegistry(storage);
    const { address } = source;
    const stopSource = async () => {
      await source?.[Symbol.asyncDispose]();
      source = undefined;
    };
    onTestFinished(stopSource);

    const digests = {};
    async function pushOperator(name) {
      const layers = [...busybox.layers, await createLayer([{ path: 'name', content: name }])];
      const config = { ...busybox.config, Cmd: ['sleep', 'infinity'] };
      const platforms = [{ os: 'linux', architecture: 's390x' }, localPlatform()];
      return (digests[name] = await pushImage(
        `${address}/team/${name}`,
        platforms.map((platform) => ({ layers, config, platform })),
      ));
    }
    // One operator's image is named by tag, and the other's by digest.
    async function release(...versions) {
      const properties = [{ type: 'olm.package.required', value: { packageName: 'gears', versionRange: '>=1.0.0' } }];
      for (const version of versions) await pushOperator(`widgets:${version}`);
      const widgets = versions.map((version) => ({ version, image: `${address}/team/widgets:${version}`, properties }));
      const gears = [{ version: '1.0.0', image: `${address}/team/gears@${await pushOperator('gears:1')}` }];
      await pushCatalog(`${address}/catalog:latest`, [
        ...(await pushPackage(address, 'widgets', widgets)),
        ...(await pushPackage(address, 'gears', gears)),
      ]);
    }
    const pods = async (namespace) =>
      (await cluster.client.list(Pod, { namespace }))
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ status }) => status.containerStatuses?.[0].ready && status.containerStatuses[0].imageID);
    const running = (version) => [
      `${address}/team/gears@${digests['gears:1']}`,
      `${address}/team/widgets@${digests[`widgets:${version}`]}`,
    ];
    await release('1.0.0');

    const { registry, innerKubeconfig, onNode } = cluster.started;
    await followPage('olm/air-gap.md', {
      folder,
      env: { KUBECONFIG: innerKubeconfig },
      replace: { 'source.example.com': address, 'registry.example.com': registry.pullAddress },
      // The connected side is this machine. The other is the node, which has no route to it.
      wrap: (argv) => (source ? argv : onNode(argv)),
      async before(script) {
        if (!script.includes(address)) await stopSource();
        if (script.includes('widgets.yaml'))
          cpSync(join(folder, 'nodes/containerd'), join(cluster.started.folder, 'hosts'), { recursive: true });
        if (!script.includes('--since')) return;
        expect(await pods('team-d')).toEqual(running('1.0.0'));
        source = await startRegistry(storage, address);
        await release('1.0.0', '1.1.0', '2.0.0');
      },
    });

    await expect.poll(() => pods('team-d')).toEqual(running('1.1.0'));
    const inOlm = new Set((await pods('olm')).map((image) => String(image).split('@')[0]));
    expect([...inOlm], 'the catalog needs no pod').toEqual(['docker.io/team/olm']);
    const hasBase = (name) => existsSync(join(folder, name, 'blobs', ...busybox.layers[0].digest.split(':')));
    expect(['carry-1', 'carry-2'].map(hasBase)).toEqual([true, false]);
  });
});
