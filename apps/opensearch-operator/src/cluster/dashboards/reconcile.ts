import { diagnoseRollout, jsonHash, rolloutOf, secretData, secretText } from '@ballast/framework';
import { ConfigMap, Deployment, Pod, Secret, Service } from '@ballast/framework/kinds';
import { dataOf } from '@ballast/framework/pki';
import type { Dashboards } from '../../api/cluster-spec.ts';
import { type ClusterContext, requireSecret } from '../../context/cluster-context.ts';
import { versionOf } from '../../model/live.ts';
import {
  dashboardsLabels,
  dashboardsName,
  dashboardsPasswordName,
  dashboardsServiceName,
  hostsOf,
  poolOf,
} from '../../model/names.ts';
import { certificateName, suppliedBy, tlsOf } from '../../model/tls.ts';
import { compareVersions } from '../../model/versions.ts';
import { inputsChecksum } from '../pools/inputs-checksum.ts';
import { inStoredFormat } from '../render/template-format.ts';
import { authorityFor, generated, leavesIn } from '../security/certificate-sources.ts';
import { isReplacedDefault } from '../security/credentials.ts';
import {
  DASHBOARDS_FILE,
  dashboardsConfig,
  dashboardsDeployment,
  dashboardsImage,
  dashboardsService,
} from './render.ts';

/** Returns what it waits for, if anything. */
export async function reconcileDashboards(context: ClusterContext): Promise<{ reason: string; message: string }[]> {
  const { cluster, secret } = context;
  const { dashboards, namespace } = cluster;
  if (!dashboards?.enable) return [];
  const [name, labels] = [dashboardsName(cluster), dashboardsLabels(cluster)];
  const certificate = await certificateFor(dashboards, context);
  const security = tlsOf(cluster);
  const login = security && (await secret(dashboardsPasswordName(cluster)));
  const trusted = security?.http && (await secret(certificateName(cluster, 'http')))?.data?.['ca.crt'];
  const readOnce = [login?.metadata.resourceVersion, trusted, certificate?.data?.['tls.crt']];
  const stamp =
    (await inputsChecksum(context, dashboards.additionalVolumes)) + (readOnce.some(Boolean) ? jsonHash(readOnce) : '');
  await context.apply(ConfigMap, {
    metadata: { name: `${name}-config`, labels },
    data: { [DASHBOARDS_FILE]: dashboardsConfig(cluster, dashboards).text },
  });
  await context.apply(Service, dashboardsService(cluster, dashboards));
  const workload = context.cache.peek(Deployment, { namespace, name });
  const running = workload?.spec?.template.spec?.containers[0]?.image;
  const inputs = {
    stamp,
    certificate: certificate?.metadata.name,
    image: running && areNodesBehind(context) ? running : dashboardsImage(cluster),
  };
  const settings = { ...dashboards, env: await workingEnvironment(dashboards, context) };
  const draft = inStoredFormat((one) => dashboardsDeployment(one, settings, inputs), cluster, { workload });
  const deployment = await context.apply(Deployment, draft, {
    recreate: true,
    exact: ['spec.template.spec'],
  });
  if (rolloutOf(deployment).state === 'complete') return [];
  const pods = await context.client.list(Pod, { namespace, selector: { matchLabels: labels } });
  return [{ reason: 'WaitingForDashboards', message: diagnoseRollout(deployment, { pods }).message }];
}

/** Without a login of the user's own whose password was a default, and has been replaced. It would lock Dashboards out. */
async function workingEnvironment({ env = [] }: Dashboards, context: ClusterContext): Promise<Dashboards['env']> {
  const names = ['OPENSEARCH_USERNAME', 'OPENSEARCH_PASSWORD'];
  const [username = '', password = ''] = await Promise.all(
    names.map(async (name) => {
      const { value, valueFrom } = env.findLast((variable) => variable.name === name) ?? {};
      const { name: secret, key = '' } = valueFrom?.secretKeyRef ?? {};
      return secret ? secretText(await context.secret(secret), key) : value;
    }),
  );
  return (await isReplacedDefault({ username, password }, context))
    ? env.filter(({ name }) => !names.includes(name))
    : env;
}

/** A newer Dashboards refuses older nodes, so it goes after the last of them. */
function areNodesBehind({ cluster: { general }, live, observation }: ClusterContext): boolean {
  const isOld = (version = general.version): boolean => compareVersions(version, general.version) !== 0;
  const pods = live.pods.filter((pod) => poolOf(pod));
  const wanted = live.sets.reduce((sum, { spec }) => sum + (spec?.replicas ?? 0), 0);
  return pods.some((pod) => isOld(versionOf(pod))) || (observation?.members.length ?? 0) < wanted;
}

async function certificateFor({ tls }: Dashboards, context: ClusterContext): Promise<Secret | undefined> {
  const { cluster } = context;
  if (!tls?.enable) return undefined;
  const given = suppliedBy(tls);
  if (given) return requireSecret(context, given, 'spec.dashboards.tls.secret', ['tls.crt', 'tls.key']);
  const name = `${dashboardsName(cluster)}-cert`;
  const hosts = [
    ...new Set(
      [dashboardsName(cluster), dashboardsServiceName(cluster)].flatMap((service) =>
        hostsOf(service, cluster.namespace),
      ),
    ),
  ];
  const [authority, stored] = [await authorityFor(tls, 'spec.dashboards.tls', context), await context.secret(name)];
  const { tls: leaf } = await generated(
    authority,
    { tls: { commonName: dashboardsName(cluster).slice(0, 64), hosts } },
    tls,
    context,
  ).refresh(leavesIn(stored));
  return (
    leaf &&
    context.apply(Secret, {
      metadata: { name, labels: dashboardsLabels(cluster) },
      type: stored?.type ?? 'Opaque',
      data: { ...dataOf(leaf), ...secretData({ 'ca.crt': authority.cert }) },
    })
  );
}
