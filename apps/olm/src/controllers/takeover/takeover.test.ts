import { readFileSync } from 'node:fs';
import { Discovery, keyOf, ownerReference, rolloutOf } from '@ballast/framework';
import { ClusterRole, Deployment, Pod, Role, Service } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { corpusPath, describeUnless, RunningOperator, useControlPlane, whyNoCorpus } from '@ballast/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { serveCatalog } from '../../catalog/grpc/server.ts';
import { APIService } from '../../model/kinds.ts';
import { createOlm } from '../../operator.ts';
import { catalogOf, csvOf, inline, installOf, packageOf } from '../../testing/samples.fixture.ts';

describeUnless(whyNoCorpus(), 'on a cluster that the original has run', () => {
  const cluster = useControlPlane();

  /** Creates owners before what they own, and gives each reference its new uid. */
  async function restore(objects) {
    const [discovery, uids] = [new Discovery(cluster.client), new Map()];
    const ready = ({ metadata }) => (metadata.ownerReferences ?? []).every(({ uid }) => uids.has(uid));
    for (
      let waiting = objects.toSorted((a, b) => (b.kind === 'Namespace') - (a.kind === 'Namespace'));
      waiting.length > 0;
    ) {
      const object = waiting.find(ready);
      waiting = waiting.filter((other) => other !== object);
      const { uid, resourceVersion, managedFields, creationTimestamp, generation, ...metadata } = object.metadata;
      const kind = await discovery.find(object);
      const ownerReferences = metadata.ownerReferences?.map((owner) => ({ ...owner, uid: uids.get(owner.uid) }));
      const path = `/${kind.group ? 'apis' : 'api'}/${kind.apiVersion}${kind.namespaced ? `/namespaces/${metadata.namespace}` : ''}/${kind.plural}`;
      const body = { ...object, metadata: { ...metadata, ownerReferences } };
      const created =
        (await cluster.client.get(kind, metadata)) ??
        (await cluster.client.request({ method: 'POST', path, body, query: { fieldManager: 'olm' } }));
      uids.set(uid, created.metadata.uid);
      if (object.status && kind.group === Subscription.group)
        await cluster.client.patch(kind, metadata, { status: object.status }, { subresource: 'status' });
    }
  }

  /** The catalog that it had, made from the manifests in its plans, with one further version. */
  function catalogFrom(objects) {
    const bundles = new Map(
      objects
        .filter(({ kind }) => kind === 'InstallPlan')
        .map(({ status }) => [
          status.plan[0].resolving,
          status.plan.slice(0, 2).map(({ resource }) => JSON.parse(resource.manifest)),
        ]),
    );
    bundles.set(
      'chain.v1.0.2',
      JSON.parse(
        JSON.stringify(bundles.get('chain.v1.0.1')).replaceAll('1.0.1', '1.0.2').replaceAll('"VERSION"', '"RENAMED"'),
      ),
    );
    const extra = (name) => (version) => ({ image: '', properties: bundles.get(`${name}.v${version}`).map(inline) });
    return catalogOf([
      ...packageOf('single', ['1.0.0'], extra('single')),
      ...packageOf('chain', ['1.0.0', '1.0.1', '1.0.2'], extra('chain')),
    ]);
  }

  test('it waits for that to stop, restarts no pod, keeps the waiting plan, retires the rest, and goes on upgrading', async () => {
    const { client } = cluster;
    const objects = readFileSync(corpusPath('olm/original-state/objects.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    using server = await serveCatalog(await catalogFrom(objects), '127.0.0.1', 0);
    objects.find(({ kind }) => kind === 'CatalogSource').spec.address = `127.0.0.1:${server.port}`;
    const connection = await cluster.authorize(createOlm());
    await restore(objects);

    const inOlm = (name, more) => ({ namespace: 'olm', name, ...more });
    const [{ spec: workload }] = installOf('olm-operator', '1', (spec) => delete spec.template.spec.serviceAccountName)
      .spec.deployments;
    await client.create(Deployment, { metadata: inOlm('olm-operator'), spec: workload });
    const ownerReferences = [ownerReference(await client.get(CatalogSource, inOlm('bench')), { controller: false })];
    await client.create(Pod, {
      metadata: inOlm('bench-x', { ownerReferences, labels: { 'olm.catalogSource': 'bench' } }),
      spec: workload.template.spec,
    });
    await client.create(Service, { metadata: inOlm('bench', { ownerReferences }), spec: { ports: [{ port: 50051 }] } });
    const owned = [
      { name: 'packagemanifests', group: 'packages.operators.coreos.com', version: 'v1', kind: 'PackageManifest' },
    ];
    await client.create(ClusterServiceVersion, {
      metadata: inOlm('packageserver'),
      spec: csvOf('packageserver', '1.0.0', { apiservicedefinitions: { owned } }).spec,
    });
    const labels = {
      'olm.owner': 'packageserver',
      'olm.owner.namespace': 'olm',
      'olm.owner.kind': 'ClusterServiceVersion',
    };
    const api = { group: owned[0].group, version: 'v1', groupPriorityMinimum: 1, versionPriority: 1 };
    await client.create(APIService, { metadata: { name: `v1.${api.group}`, labels }, spec: api });
    await client.patch(ClusterServiceVersion, inOlm('packageserver'), {
      metadata: { finalizers: ['operators.coreos.com/csv-cleanup'] },
    });
    const operators = async () =>
      (await client.list(Deployment)).filter(({ metadata }) => metadata.namespace !== 'olm');
    await expect
      .poll(async () => (await operators()).map((one) => rolloutOf(one).state))
      .toEqual(['complete', 'complete']);
    const pods = async () =>
      (await client.list(Pod))
        .filter(({ metadata }) => metadata.namespace !== 'olm')
        .map(({ metadata }) => metadata.uid);
    const [podsBefore, templatesBefore] = [await pods(), (await operators()).map(({ spec }) => spec)];

    const olm = new RunningOperator(createOlm(), connection);
    onTestFinished(() => olm.stop());
    await expect.poll(() => olm.logs.join()).toContain('The original OLM is running, as Deployment olm/olm-operator');
    expect(await olm.writes()).toBe(0);
    await client.patch(Deployment, inOlm('olm-operator'), { spec: { replicas: 0 } });
    await olm.manager.started;
    const leftovers = () =>
      Promise.all([
        client.get(Pod, inOlm('bench-x')),
        client.get(Service, inOlm('bench')),
        client.get(ClusterServiceVersion, inOlm('packageserver')),
        client.get(APIService, { name: `v1.${api.group}` }),
      ]);
    await expect.poll(leftovers).toEqual(Array(4).fill(undefined));
    await olm.expectIdle();
    expect([await pods(), (await operators()).map(({ spec }) => spec)]).toEqual([podsBefore, templatesBefore]);
    const csvs = await client.list(ClusterServiceVersion);
    expect(csvs.map(({ metadata, status }) => `${keyOf(metadata)} ${status.phase}`)).toEqual(
      objects
        .filter(({ kind }) => kind === 'ClusterServiceVersion')
        .map(({ metadata }) => `${keyOf(metadata)} Succeeded`),
    );
    const team = (name) => ({ namespace: 'team', name });
    const waiting = objects.find(({ status }) => status?.phase === 'RequiresApproval').metadata.name;
    expect((await client.get(Subscription, team('chain'))).status).toMatchObject({
      state: 'UpgradePending',
      installPlanRef: { name: waiting },
    });

    for (const version of ['1.0.1', '1.0.2']) {
      await expect
        .poll(() => client.get(Subscription, team('chain')))
        .toMatchObject({ status: { currentCSV: `chain.v${version}` } });
      await client.patch(
        InstallPlan,
        team((await client.get(Subscription, team('chain'))).status.installPlanRef.name),
        { spec: { approved: true } },
      );
      await expect
        .poll(() => client.get(ClusterServiceVersion, team(`chain.v${version}`)))
        .toMatchObject({ status: { phase: 'Succeeded' } });
    }
    const { env } = (await client.get(Deployment, team('chain'))).spec.template.spec.containers[0];
    expect(env.map(({ name }) => name)).toEqual(['RENAMED', 'OPERATOR_CONDITION_NAME']);
    await expect
      .poll(async () =>
        (await client.list(Role, { namespace: 'team' })).filter(({ metadata }) => !metadata.name.includes('1.0.2')),
      )
      .toEqual([]);

    // The rights that the original mirrored follow the group too.
    await client.patch(
      OperatorGroup,
      { namespace: 'operators', name: 'global-operators' },
      { spec: { targetNamespaces: ['default'] } },
    );
    const selector = { matchLabels: { 'olm.owner': 'single.v1.0.0' } };
    await expect
      .poll(async () => [
        await client.list(ClusterRole, { selector }),
        (await client.list(Role, { namespace: 'default', selector })).length,
      ])
      .toEqual([[], 1]);

    await client.patch(Deployment, inOlm('olm-operator'), { spec: { replicas: 1 } });
    await expect(olm.finished).rejects.toThrow('The original OLM is running');
  });
});
