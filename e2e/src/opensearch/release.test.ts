// Upgrading the operator from the first release. Pods are simulated, so a restart shows as a changed template.
import { ConfigMap, Deployment, Pod, Secret, StatefulSet } from '@ballast/framework/kinds';
import { describeUnless, useControlPlane } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { installOperator, OPERATOR } from './install.ts';
import { releasedProgram, whyNoRelease } from './release.fixture.ts';
import { siteOf } from './site.fixture.ts';
import { pool, SECURED, specOf } from './specs.ts';

const hardened = { runAsNonRoot: true };
const SPECS = [
  specOf([pool('nodes', 1)], { security: undefined, general: { setVMMaxMapCount: undefined } }),
  specOf([pool('nodes', 1, undefined, { jvm: undefined, resources: { limits: { memory: '32Gi' } } })], {
    security: { tls: { transport: { generate: true } } },
    general: { securityContext: {}, additionalConfig: { 'http.port': '9200', 'cluster.name': 'ignored' } },
    dashboards: { enable: true, securityContext: hardened },
  }),
  specOf(
    [
      pool('nodes', 1, undefined, { persistence: { pvc: { storageClass: '' } } }),
      pool('hot', 1, ['data_hot'], { affinity: { nodeAffinity: {} } }),
      pool('front', 1, []),
    ],
    {
      security: SECURED,
      general: {
        securityContext: hardened,
        keystore: [{ secret: { name: 'keys' } }],
        additionalConfig: { 'node.roles': 'cluster_manager,data' },
        pluginsList: ['a'],
      },
      dashboards: { enable: true, tls: { enable: true, generate: true } },
    },
  ),
  specOf([pool('nodes', 1, undefined, { persistence: { hostPath: { path: '/data' } } })], { security: SECURED }),
  // What the release's CRD let through.
  specOf([pool('nodes', 1, undefined, { resources: { requests: { cpu: 0.5 }, limits: null } })], {
    security: SECURED,
    general: { podSecurityContext: { fsGroup: null } },
    dashboards: { resources: { limts: {} }, env: [{ value: 5 }] },
  }),
];

describeUnless(whyNoRelease(), 'an upgrade from the first release', () => {
  const cluster = useControlPlane();

  async function stateOf({ client, namespace }) {
    const list = (kind) => client.list(kind, { namespace });
    const [sets, deployments, pods, secrets, configMaps] = await Promise.all(
      [StatefulSet, Deployment, Pod, Secret, ConfigMap].map(list),
    );
    return {
      workloads: [...sets, ...deployments].map(({ metadata, spec }) => [
        metadata.uid,
        spec.template,
        spec.volumeClaimTemplates,
      ]),
      pods: pods.map(({ metadata }) => metadata.uid),
      data: [...secrets, ...configMaps]
        .filter(({ metadata }) => !metadata.name.endsWith('-generated'))
        .map(({ data }) => data),
    };
  }

  it('changes no template, pod, CA or password until the spec changes', { timeout: 120_000 }, async () => {
    const program = await releasedProgram();
    const released = await cluster.spawn(OPERATOR.with(0, program), await installOperator(cluster.started, program));
    const sites = [];
    for (const spec of SPECS) {
      const site = siteOf(cluster.client, await cluster.namespace());
      await site.secret('keys', { a: 'b' });
      await site.create(spec);
      sites.push(site);
    }
    for (const [index, site] of sites.entries()) {
      const { nodePools, dashboards } = SPECS[index];
      await expect
        .poll(async () => (await stateOf(site)).pods)
        .toHaveLength(nodePools.length + (dashboards?.enable ? 2 : 1));
    }
    const misspelt = siteOf(cluster.client, await cluster.namespace());
    await misspelt.create(specOf([pool('nodes', 1, undefined, { resources: { limits: { memory: '8Gi' } } })]));
    await expect.poll(async () => (await stateOf(misspelt)).pods).toHaveLength(2);
    await misspelt.operations.edit(({ nodePools }) => (nodePools[0].resources = { limts: { memory: '16Gi' } }));
    await expect.poll(async () => (await misspelt.condition('Degraded')).message).toContain('limts');
    await released.stop();
    const { workloads } = await stateOf(misspelt);
    const before = await Promise.all(sites.map(stateOf));

    await cluster.spawn(OPERATOR, await installOperator(cluster.started));
    for (const site of sites) {
      await expect.poll(async () => (await site.operations.get()).status.appliedSpec).toBeDefined();
      // One more whole reconcile.
      await site.operations.edit(({ general }) => (general.vendor = 'os'));
      await expect.poll(async () => (await site.condition()).observedGeneration).toBe(2);
    }
    expect(await Promise.all(sites.map(stateOf))).toEqual(before);
    await expect.poll(async () => (await misspelt.condition()).reason).toBe('SpecRefused');
    expect((await stateOf(misspelt)).workloads).toEqual(workloads);
    expect(await Promise.all(sites.map(async (site) => (await site.condition('Secured')).status))).toEqual([
      'False',
      'False',
      'True',
      'True',
      'True',
    ]);

    const site = sites[1];
    const template = async () => (await site.get(StatefulSet, 'search-nodes')).spec.template;
    const first = await template();
    await site.operations.edit(({ nodePools }) => (nodePools[0].annotations = { a: 'b' }));
    await expect.poll(async () => JSON.stringify(await template())).toContain('-Xmx16384M');
    expect((await template()).spec.containers[0]).toMatchObject({
      readinessProbe: { httpGet: {} },
      securityContext: { allowPrivilegeEscalation: false },
    });
    await site.operations.edit(({ nodePools }) => delete nodePools[0].annotations);
    await expect.poll(template).toEqual(first);
  });
});
