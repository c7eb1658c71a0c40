// The CLI Manager's pages, on a cluster where its operator is installed. Its import.test.ts follows the page on importing.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { freePort } from '@ballast/cluster';
import { ConfigMap } from '@ballast/framework/kinds';
import { createLayer, localPlatform } from '@ballast/oci';
import { describeUnless, krewClient, program, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { scratchFolder, startCommand } from '../machine.fixture.ts';
import { runOperatorPod } from '../operator-pod.fixture.ts';
import { followPage } from '../walkthrough.fixture.ts';

describeUnless(whyNoRealPods(), 'with the operator in pods', () => {
  const cluster = useRealCluster();

  test('a plugin is published and installed with krew, and the index is then exposed', async () => {
    const { push } = await runOperatorPod(cluster, 'cli-manager');
    const hello = { path: 'usr/bin/hello', content: '#!/bin/sh\necho Hello\n' };
    await push('tools/hello:1.0.0', { layers: [await createLayer([hello])] });
    const [folder, port] = [scratchFolder(), await freePort()];
    const krew = (await krewClient(join(folder, 'krew'))).env;
    const env = {
      ...krew,
      PATH: [krew.PATH, process.env.PATH].join(delimiter),
      KUBECONFIG: cluster.started.kubeconfig,
      GIT_CONFIG_GLOBAL: join(folder, 'gitconfig'),
    };

    await followPage('cli-manager/README.md', {
      env,
      replace: {
        '127.0.0.1:9449': `127.0.0.1:${port}`,
        'registry.example.com': cluster.started.registry.pullAddress,
        'linux/amd64': `linux/${localPlatform().architecture}`,
      },
      async before(script) {
        if (!script.includes('hello.yaml')) return;
        const forward = `port-forward -n openshift-cli-manager-operator service/openshift-cli-manager ${port}:9449`;
        await startCommand([await program('kubectl'), ...forward.split(' ')], { env }).prints('Forwarding from');
      },
    });

    await followPage('cli-manager/expose.md', { env, folder });
    expect(new X509Certificate(readFileSync(join(folder, 'ca.crt'))).ca).toBe(true);
    expect(readFileSync(env.GIT_CONFIG_GLOBAL, 'utf8')).toContain(join(folder, 'ca.crt'));

    await followPage('cli-manager/registries.md', { env });
    const { data } = await cluster.client.get(ConfigMap, {
      namespace: 'default',
      name: 'openshift-cli-manager-config',
    });
    expect(JSON.parse(data['config.json'])).toEqual({ registries: { secretNamespaces: ['tools'] } });
  });
});
