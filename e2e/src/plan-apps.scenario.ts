// `ballast plan` on the OpenSearch operator and CLI Manager. OLM's case lies beside its fixtures.
import { join } from 'node:path';
import { manifestsOf, readProgram } from '@ballast/devkit';
import { Deployment, StatefulSet } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import { useControlPlane } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';
import { BALLAST, ROOT } from './machine.fixture.ts';
import { useFakeCluster } from './opensearch/fake-cluster.fixture.ts';
import { outcomeOf } from './shop.fixture.ts';

const plan = (args, manifests, env) =>
  outcomeOf([...BALLAST, 'plan', ...args, ...(manifests ? ['-f', '-'] : [])], {
    input: formatDocuments(manifests ?? []),
    env,
  });

describe('the OpenSearch operator', () => {
  const open = useFakeCluster();

  test('plans an edit, a template and a new cluster, and sends OpenSearch nothing', async () => {
    const site = await open({
      route: (_, { pathname }) => (pathname.includes('_index_template') ? [404, {}] : undefined),
    });
    const args = ['opensearch-operator', '--kubeconfig', site.kubeconfig, '-n', site.namespace];
    const idle = await plan(args);
    expect(idle).toEqual({ code: 0, output: expect.stringContaining('Nothing would change') });

    const { apiVersion, kind, spec } = await site.operations.get();
    spec.nodePools[0].jvm = '-Xmx1g';
    const general = { version: spec.general.version, serviceName: 'second' };
    const before = await site.client.list(StatefulSet, { namespace: site.namespace });
    const { code, output } = await plan(args, [
      { apiVersion, kind, metadata: site.ref, spec },
      { apiVersion, kind, metadata: { name: 'second' }, spec: { general, nodePools: spec.nodePools } },
      {
        apiVersion,
        kind: 'OpensearchIndexTemplate',
        metadata: { name: 'logs' },
        spec: { opensearchCluster: { name: 'search' }, indexPatterns: ['logs-*'] },
      },
    ]);
    expect(output).toMatch(/change +StatefulSet search-nodes[^]*restart +each pod of StatefulSet search-nodes/);
    expect(output).toMatch(/create +Secret second/);
    expect(output).toMatch(/send +PUT \/_index_template\/logs/);
    expect(output).not.toContain('PRIVATE KEY');
    expect([code, site.fake.writes]).toEqual([1, []]);
    expect((await site.client.list(StatefulSet, { namespace: site.namespace })).map(({ spec }) => spec)).toEqual(
      before.map(({ spec }) => spec),
    );
  });
});

describe('CLI Manager', () => {
  const cluster = useControlPlane();

  test('plans its server', async () => {
    const { definition } = await readProgram(join(ROOT, 'dist', 'cli-manager.js'));
    const { crds, examples, imageEnv, namespace } = definition;
    await cluster.apply(...crds, ...manifestsOf(definition, 'unused').filter(({ kind }) => kind !== 'Deployment'));
    const args = ['cli-manager', '--kubeconfig', cluster.started.kubeconfig, '-n', namespace];
    const { code, output } = await plan(args, [examples[0]], { [imageEnv[0]]: 'localhost/operand:1' });
    expect(output).toMatch(/create +Deployment[^]*localhost\/operand:1/);
    expect([code, await cluster.client.list(Deployment, { namespace })]).toEqual([1, []]);
    expect((await plan(args, [examples[0]])).output).toContain(`${imageEnv[0]} names the operator's image`);
  });
});
