import { findCondition, waitFor } from '@ballast/framework';
import { formatDocuments } from '@ballast/framework/yaml';
import { createLayer, pushImage } from '@ballast/oci';
import {
  CATALOG_FOLDER_LABEL,
  CatalogSource,
  ClusterServiceVersion,
  formatBundle,
  InstallPlan,
  OperatorGroup,
  Subscription,
} from '@ballast/olm-api';
import { ORIGINALS } from '../model/kinds.ts';
import { csvOf, packageOf } from './samples.fixture.ts';

/** Ways to publish operators to a test cluster's registry, and to act as a tenant. */
export function olmFixture(cluster) {
  const hostOf = async () => (await cluster.started.registry()).pushAddress;

  async function push(name, files, Labels) {
    const host = await hostOf();
    const layer = await createLayer([...files].map(([path, content]) => ({ path, content })));
    await pushImage(`${host}/${name}`, { layers: [layer], config: { Labels } });
    return `${host}/${name}`;
  }

  const pushCatalog = (name, documents) =>
    push(`${name}:latest`, [['configs/index.yaml', formatDocuments(documents)]], {
      [CATALOG_FOLDER_LABEL]: '/configs',
    });

  async function publish(name, versions, { others = () => [], spec = () => ({}), properties = () => [] } = {}) {
    const host = await hostOf();
    for (const version of versions) {
      const files = formatBundle(
        { csv: csvOf(name, version, spec(version)), others: others(version) },
        { packageName: name, channel: 'stable' },
      );
      await push(`${name}:${version}`, files);
    }
    return packageOf(name, versions, (version) => ({
      image: `${host}/${name}:${version}`,
      properties: properties(version),
    }));
  }

  /** A namespace, by default a new one, with a group, and short ways to act in it. */
  async function tenant({ grouped = true, namespace: given } = {}) {
    const { client } = cluster;
    const namespace = given ?? (await cluster.namespace());
    const get = (kind, name) => client.get(kind, { namespace, name });
    const create = (kind, name, spec) => client.create(kind, { metadata: { namespace, name }, spec });
    const group = (targetNamespaces = [namespace]) => create(OperatorGroup, 'group', { targetNamespaces });
    if (grouped) await group();
    const csvs = async () =>
      (await client.list(ClusterServiceVersion, { namespace, ...ORIGINALS })).map(({ metadata }) => metadata.name);
    const until = (kind, name, holds) =>
      waitFor(
        `${kind.kind} ${name}: ${holds}`,
        async () => {
          const object = await get(kind, name);
          return object && holds(object) ? object : undefined;
        },
        { intervalMs: 25, timeoutMs: 20_000 },
      );
    return {
      namespace,
      get,
      create,
      group,
      until,
      patch: (kind, name, spec) => client.patch(kind, { namespace, name }, { spec }),
      remove: (kind, name) => client.delete(kind, { namespace, name }),
      names: async (kind) => (await client.list(kind, { namespace })).map(({ metadata }) => metadata.name),
      owned: (kind) =>
        client.list(kind, {
          selector: { matchLabels: { 'olm.owner.namespace': namespace, 'olm.owner.kind': ClusterServiceVersion.kind } },
        }),
      subscribe: (name, spec, as = name) =>
        create(Subscription, as, { name, source: 'main', sourceNamespace: 'olm', ...spec }),
      inState: (name, state) =>
        until(CatalogSource, name, ({ status }) => status?.connectionState?.lastObservedState === state),
      async uninstall(name) {
        await client.delete(Subscription, { namespace, name });
        const its = async () => (await csvs()).filter((csv) => csv.startsWith(`${name}.`));
        for (const csv of await its()) await client.delete(ClusterServiceVersion, { namespace, name: csv });
        await waitFor(`${name} to go`, async () => (await its()).length === 0, { intervalMs: 25 });
      },
      succeeded: (name) => until(ClusterServiceVersion, name, ({ status }) => status?.phase === 'Succeeded'),
      condition: async (name, type) =>
        findCondition(
          await until(Subscription, name, (object) => findCondition(object, type)?.status === 'True'),
          type,
        ),
      async waitingPlan(name) {
        const { status } = await until(
          Subscription,
          name,
          (object) => findCondition(object, 'InstallPlanPending')?.reason === 'RequiresApproval',
        );
        return get(InstallPlan, status.installPlanRef.name);
      },
    };
  }

  /** Publishes packages in the global catalog `main`. */
  async function offer(...packages) {
    const spec = { sourceType: 'grpc', image: await pushCatalog('main', (await Promise.all(packages)).flat()) };
    await cluster.client.create(CatalogSource, { metadata: { namespace: 'olm', name: 'main' }, spec });
  }

  return { offer, hostOf, push, pushCatalog, publish, tenant };
}
