import { diagnoseRollout, jsonHash, rolloutOf, secretData, secretText } from '@ballast/framework';
import { ConfigMap, Deployment, Pod, Secret, Service } from '@ballast/framework/kinds';
import { dataOf } from '@ballast/framework/pki';
import type { Dashboards } from '../../api/cluster-spec.ts';
import type { ClusterContext, ConditionReason } from '../../context/cluster-context.ts';
import { requireSecret } from '../../context/inputs.ts';
import { hasOtherVersion, replicasIn } from '../../model/live.ts';
import {
  dashboardsLabels,
  dashboardsName,
  dashboardsPasswordName,
  dashboardsServiceName,
  hostsOf,
  poolOf,
} from '../../model/names.ts';
import { certificateName, suppliedBy, tlsOf } from '../../model/tls.ts';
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
export async function reconcileDashboards(context: ClusterContext): Promise<ConditionReason[]> {
  const { cluster, secret } = context;
  const { dashboards, namespace } = cluster;
  if (!dashboards?.enable) return [];
  const [name, labels] = [dashboardsName(cluster), dashboardsLabels(cluster)];
  const certificate = await certificateFor(dashboards, context);
  const security = tlsOf(cluster);
  const login = security && (await secret(dashboardsPasswordName(cluster)));
  const trusted = security?.http && (await secret(certificateName(cluster, 'http')))?.data?.['ca.crt'];
  const readOnce = [login?.metadata.resourceVersion, trusted, certificate?.data?.['tls.crt']];
  const checksum =
    (await inputsChecksum(context, dashboards.additionalVolumes)) + (readOnce.some(Boolean) ? jsonHash(readOnce) : '');
  await context.apply(ConfigMap, {
    metadata: { name: `${name}-config`, labels },
    data: { [DASHBOARDS_FILE]: dashboardsConfig(cluster, dashboards).text },
  });
  await context.apply(Service, dashboardsService(cluster, dashboards));
  const workload = context.cache.peek(Deployment, { namespace, name });
  const running = workload?.spec?.template.spec?.containers[0]?.image;
  const image = running && areNodesBehind(context) ? running : dashboardsImage(cluster);
  const inputs = { checksum, image, certificate: certificate?.metadata.name };
  const settings = { ...dashboards, env: await workingEnvironment(dashboards, context) };
  const draft = inStoredFormat((one) => dashboardsDeployment(one, settings, inputs), cluster, { workload });
  const deployment = await context.apply(Deployment, draft, { recreate: true, exact: ['spec.template.spec'] });
  if (rolloutOf(deployment).state === 'complete') return [];
  const pods = await context.client.list(Pod, { namespace, selector: { matchLabels: labels } });
  return [{ reason: 'WaitingForDashboards', message: diagnoseRollout(deployment, { pods }).message }];
}

/** The user's variables, less a default login whose password the operator has replaced. That would lock Dashboards out. */
async function workingEnvironment({ env = [] }: Dashboards, context: ClusterContext): Promise<Dashboards['env']> {
  const names = ['OPENSEARCH_USERNAME', 'OPENSEARCH_PASSWORD'];
  const [username = '', password = ''] = await Promise.all(
    names.map(async (name) => {
      const { value, valueFrom } = env.findLast((variable) => variable.name === name) ?? {};
      const { name: secret, key = '' } = valueFrom?.secretKeyRef ?? {};
      return secret ? secretText(await context.secret(secret), key) : value;
    }),
  );
  const isReplaced = await isReplacedDefault({ username, password }, context);
  return isReplaced ? env.filter(({ name }) => !names.includes(name)) : env;
}

/** A newer Dashboards refuses to work with older nodes, so its image changes only after the last node's. */
export function areNodesBehind({ cluster, live, observation }: ClusterContext): boolean {
  const isAnyOld = live.pods.some((pod) => poolOf(pod) && hasOtherVersion(pod, cluster));
  return isAnyOld || (observation?.members.length ?? 0) < replicasIn(live);
}

async function certificateFor({ tls }: Dashboards, context: ClusterContext): Promise<Secret | undefined> {
  const { cluster } = context;
  if (!tls?.enable) return undefined;
  const given = suppliedBy(tls);
  if (given) return requireSecret(context, given, 'spec.dashboards.tls.secret', ['tls.crt', 'tls.key']);
  const services = new Set([dashboardsName(cluster), dashboardsServiceName(cluster)]);
  const hosts = [...services].flatMap((service) => hostsOf(service, cluster.namespace));
  const metadata = { name: `${dashboardsName(cluster)}-cert`, labels: dashboardsLabels(cluster) };
  const authority = await authorityFor(tls, 'spec.dashboards.tls', context);
  const stored = await context.secret(metadata.name);
  const requests = { tls: { commonName: dashboardsName(cluster).slice(0, 64), hosts } };
  const { tls: leaf } = await generated(authority, requests, tls, context).refresh(leavesIn(stored));
  const data = leaf && { ...dataOf(leaf), ...secretData({ 'ca.crt': authority.cert }) };
  return data && context.apply(Secret, { metadata, type: stored?.type ?? 'Opaque', data });
}
