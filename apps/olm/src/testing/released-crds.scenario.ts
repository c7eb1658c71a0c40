// The first release's CRDs took any fields in Kubernetes' types. What was stored under them must outlast today's.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { crdNameOf, crdOf, defineKind, objectPath } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import { CatalogSource, ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { describeUnless, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { ACCEPT_CRDS } from '../controllers/install-plan/crd-rules.ts';
import { createOlm } from '../operator.ts';
import { readyIs } from './kubectl.fixture.ts';
import { olmFixture } from './olm.fixture.ts';
import { installOf } from './samples.fixture.ts';

const RELEASE = '8e94e4d';
const ROOT = new URL('../../../..', import.meta.url);
const git = (...args) => spawnSync('git', args, { cwd: ROOT, encoding: 'utf8' });
const released = (path) => parseDocuments(git('show', `${RELEASE}:${path}`).stdout, path)[0];
const whyNoRelease = git('cat-file', '-e', RELEASE).status === 0 ? undefined : `this checkout lacks ${RELEASE}`;

const near = {
  preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: { topologyKey: 'a' } }],
};
const CONFIGS = [
  { resources: { limts: { memory: '1Gi' }, requests: { cpu: 0.5, memory: null } }, env: [{ name: 'A', vaule: 'b' }] },
  { affinity: { nodeAfinity: {} } },
  { affinity: { podAffinity: { preferredDuringScheduling: [] } } },
  { affinity: { podAntiAffinity: null } },
  { tolerations: [{ key: 'own', operator: 'Exists', efect: 'NoSchedule' }] },
  { tolerations: [{ operator: 'Exists', effect: null }], selector: { matchLabels: { a: 5 }, matchExpressions: [{}] } },
];

describeUnless(whyNoRelease, "an upgrade of the first release's CRDs", () => {
  const cluster = useControlPlane();
  const { offer, publish, tenant } = olmFixture(cluster);
  const Search = defineKind({ group: 'opensearch.org', version: 'v1', kind: 'OpenSearchCluster' });
  const searchCrd = `deploy/opensearch-operator/crds/${crdNameOf(Search)}.yaml`;

  beforeAll(async () => {
    await cluster.run(createOlm());
    const placement = { affinity: { podAntiAffinity: near }, tolerations: [{ key: 'own', operator: 'Exists' }] };
    const install = installOf('placed', '1.0.0', ({ template }) => Object.assign(template.spec, placement));
    const [current] = parseDocuments(readFileSync(new URL(searchCrd, ROOT)), searchCrd);
    const owned = [{ name: crdNameOf(Search), version: 'v1', kind: Search.kind }];
    await offer(
      publish('placed', ['1.0.0'], { spec: () => ({ install }) }),
      publish('search', ['1.0.0', '2.0.0'], {
        others: (version) => [version === '1.0.0' ? released(searchCrd) : current],
        spec: () => ({ customresourcedefinitions: { owned } }),
      }),
    );
  });

  test('restarts no installed operator, and leaves each Subscription ready and editable', async () => {
    await cluster.apply(released(`deploy/olm/crds/${crdNameOf(Subscription)}.yaml`));
    const teams = [];
    for (const config of CONFIGS) {
      const team = await tenant();
      expect((await team.subscribe('placed', { config })).spec.config).toEqual(config);
      await team.succeeded('placed.v1.0.0');
      teams.push(team);
    }
    const templates = () => Promise.all(teams.map(async (team) => (await team.owned(Deployment))[0].spec.template));
    const before = await templates();

    await cluster.apply(crdOf(Subscription));
    await expect
      .poll(async () => (await teams[0].get(Subscription, 'placed')).spec.config.resources)
      .toEqual({ requests: { cpu: 0.5, memory: null } });
    for (const team of teams) {
      await team.patch(Subscription, 'placed', { channel: 'stable' });
      await readyIs(team, 'placed', 'True', 'Installed');
    }
    expect(await templates()).toEqual(before);
  });

  test('keeps what a selector or a catalog has stored, and the owners of fields of the wrong type', async () => {
    const kinds = [OperatorGroup, CatalogSource, Subscription];
    for (const kind of kinds) await cluster.apply(released(`deploy/olm/crds/${crdNameOf(kind)}.yaml`));
    const config = { env: [{ name: 'PORT', value: 5601 }], resources: { limits: { memory: '1Gi ' } } };
    const subscription = { name: 'none', source: 'none', sourceNamespace: 'none' };
    const grpcPodConfig = { tolerations: [{ kye: 'a', operator: 'Exists' }], affinity: { nodeAfinity: {} } };
    const store = async (kind, spec) => {
      const metadata = { namespace: await cluster.namespace(), name: 'one' };
      const apply = (more) =>
        cluster.client.apply(kind, { metadata: { ...metadata, ...more }, spec }, { fieldManager: 'flux' });
      await expect.poll(async () => (await apply()).spec).toMatchObject(spec);
      return { kind, spec, metadata, apply };
    };
    const misspelt = await store(Subscription, { ...subscription, config: { resources: { limts: {} } } });
    const stored = [
      await store(OperatorGroup, { selector: { matchLabels: { team: null } } }),
      await store(OperatorGroup, { selector: { matchLabels: null } }),
      await store(CatalogSource, { sourceType: 'configmap', configMap: 'none', grpcPodConfig }),
      await store(Subscription, { ...subscription, config }),
    ];

    for (const kind of kinds) await cluster.apply(crdOf(kind));
    await expect
      .poll(async () => (await cluster.client.get(Subscription, misspelt.metadata)).spec.config)
      .toEqual({ resources: {} });
    for (const { kind, spec, metadata, apply } of stored) {
      const patched = await cluster.client.patch(kind, metadata, { metadata: { labels: { a: 'b' } } });
      expect(patched.spec).toMatchObject(spec);
      const raw = await cluster.client.request({ method: 'GET', path: objectPath(kind, metadata) });
      expect(raw.metadata.managedFields.map(({ manager }) => manager)).toContain('flux');
      expect((await apply({ labels: { c: 'd' } })).status?.namespaces ?? []).toEqual([]);
    }
  });

  test('OLM upgrades the OpenSearch CRD, and waits only while it would prune a misspelt field', async () => {
    const team = await tenant();
    await team.subscribe('search', { versionRange: '1.0.0' });
    await team.succeeded('search.v1.0.0');
    const specWith = (resources) => ({
      general: { serviceName: 'a', podSecurityContext: { fsGroup: null } },
      nodePools: [{ component: 'a', replicas: 1, roles: ['master'], resources }],
    });
    await team.create(Search, 'right', specWith({ requests: { cpu: 0.5, memory: '1Gi ' }, limits: null }));
    await team.create(Search, 'misspelt', specWith({ limts: { cpu: 1 } }));
    await team.patch(Subscription, 'search', { versionRange: null });
    const { message } = await team.condition('search', 'InstallPlanFailed');
    expect(message).toContain(`1 existing object: ${team.namespace}/misspelt (spec.nodePools[].resources.limts)`);
    expect(message).toContain(ACCEPT_CRDS);

    await team.patch(Search, 'misspelt', specWith({ limits: { cpu: 1 } }));
    await expect.poll(() => team.get(ClusterServiceVersion, 'search.v2.0.0'), { timeout: 120_000 }).toBeDefined();
    expect((await team.get(Search, 'right')).spec.general.podSecurityContext).toEqual({ fsGroup: null });
  });
});
