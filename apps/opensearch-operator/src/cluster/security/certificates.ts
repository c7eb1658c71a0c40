// Keeps the Secrets that the nodes mount. A new CA comes in three steps, each proven on every node before the next:
// trust both, serve new leaves, and drop the old CA. The step is read from the Secret, so nothing else is remembered.
import { X509Certificate } from 'node:crypto';
import { jsonEqual, jsonHash, secretText } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import { type Certificate, dataOf, issuersOf, splitCertificates } from '@ballast/framework/pki';
import { isReachable } from '../../client/client.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import {
  bootstrapPodName,
  clusterLabels,
  discoveryName,
  hostOf,
  hostsOf,
  TRANSPORT_PORT,
  wantedPods,
} from '../../model/names.ts';
import { certificateName, reloadsCertificates, type Side, suppliedBy, type Tls, tlsOf } from '../../model/tls.ts';
import { authorityFor, generated, type Leaves, leavesIn, type Source, supplied } from './certificate-sources.ts';

export interface Bundle {
  leaves: Leaves;
  trusted: string[];
}

export interface Certificates {
  served: Partial<Record<Side, Bundle>>;
  admin?: Certificate;
  /** Changes with what the nodes should serve or trust. */
  stamp: string;
  /** The same, but empty where nodes reload by themselves. */
  restartChecksum: string;
  isChangingAuthority: boolean;
  /** The ports that a change of CA waits for, since they do not answer. */
  unreachable: string[];
  expiries: { interface: string; node: string; at: number }[];
}

export async function reconcileCertificates(context: ClusterContext): Promise<Certificates> {
  const { cluster } = context;
  const tls = tlsOf(cluster);
  if (!tls)
    return { served: {}, stamp: '', restartChecksum: '', isChangingAuthority: false, unreachable: [], expiries: [] };
  const sources = await sourcesOf(tls, context);
  const transport = await reconcileSide('transport', sources.transport, sources.transport, context);
  const http = sources.http && (await reconcileSide('http', sources.http, sources.admin, context));
  // The administrator's certificate moves to a new CA only once the nodes accept that.
  const stored = await read('admin', context);
  const mayRenew = !http?.isAwaitingTrust || !stored.leaves.tls;
  const admin = {
    leaves: mayRenew ? await sources.admin.refresh(stored.leaves) : stored.leaves,
    trusted: http?.trusted ?? transport.trusted,
  };
  await write('admin', admin, context);

  // The bootstrap pod's leaf stands for all, so that adding a node changes no stamp.
  const first = ({ leaves }: Bundle): string | undefined =>
    (leaves.tls ?? leaves[bootstrapPodName(cluster)] ?? Object.values(leaves)[0])?.cert;
  const stamp = jsonHash([transport, http].map((side) => side && [first(side), side.trusted])).slice(0, 16);
  const expiries = Object.entries({ transport, http, admin }).flatMap(([side, bundle]) =>
    Object.entries(bundle?.leaves ?? {}).map(([name, { cert }]) => ({
      interface: side,
      node: name === 'tls' ? '' : name,
      at: new X509Certificate(cert).validToDate.getTime(),
    })),
  );
  const isChangingAuthority = transport.hasOldAuthority || http?.hasOldAuthority === true;
  return {
    served: { transport, http },
    admin: admin.leaves.tls,
    stamp,
    restartChecksum: reloadsCertificates(cluster) ? '' : stamp,
    isChangingAuthority,
    unreachable: [...transport.unreachable, ...(http?.unreachable ?? [])],
    expiries,
  };
}

async function sourcesOf(
  { transport, http }: Tls,
  context: ClusterContext,
): Promise<{ transport: Source; http?: Source; admin: Source }> {
  const { cluster, live } = context;
  const { name, namespace, general, security } = cluster;
  const [own, discovery] = [hostsOf(name, namespace), hostsOf(discoveryName(cluster), namespace)];
  const pods = [
    ...new Set([bootstrapPodName(cluster), ...wantedPods(cluster), ...live.pods.map(({ metadata }) => metadata.name)]),
  ];
  const sideOf = async (
    side: Side,
    settings: Tls['transport'],
    requests: Parameters<typeof generated>[1],
  ): Promise<Source> => {
    const [field, secret] = [`spec.security.tls.${side}`, suppliedBy(settings)];
    const needed = Object.keys(requests).filter(
      (leaf) => leaf !== bootstrapPodName(cluster) || !context.resource.status?.initialized,
    );
    return secret
      ? supplied({ secret, caSecret: settings.caSecret?.name, field: `${field}.secret` }, needed, context)
      : generated(await authorityFor(settings, field, context), requests, settings, context);
  };
  const perNode = pods.map((pod): [string, Parameters<typeof generated>[1][string]] => [
    pod,
    { commonName: pod, hosts: [pod, ...own, ...discovery, ...own.map((host) => `${pod}.${host}`)] },
  ]);
  const httpHosts = [
    ...own,
    ...discovery,
    ...hostsOf(general.serviceName, namespace),
    hostOf(cluster),
    ...(http?.customFQDN ? [http.customFQDN] : []),
  ];
  const adminSecret = security?.config?.adminSecret?.name;
  // Beside a supplied HTTP certificate, the operator's own login comes from the cluster's own CA.
  const signer = http && !suppliedBy(http) ? http : {};
  return {
    transport: await sideOf(
      'transport',
      transport,
      transport.perNode ? Object.fromEntries(perNode) : { tls: { commonName: name, hosts: [...own, ...discovery] } },
    ),
    http: http && (await sideOf('http', http, { tls: { commonName: name, hosts: [...new Set(httpHosts)] } })),
    admin: adminSecret
      ? await supplied(
          { secret: adminSecret, caSecret: http?.caSecret?.name, field: 'spec.security.config.adminSecret' },
          ['tls'],
          context,
        )
      : generated(
          await authorityFor(signer, 'spec.security.tls.http', context),
          { tls: { commonName: 'admin' } },
          {},
          context,
        ),
  };
}

/** `client` is the source of the certificates that connect to this side. */
async function reconcileSide(
  side: Side,
  source: Source,
  client: Source,
  context: ClusterContext,
): Promise<Bundle & Record<'isAwaitingTrust' | 'hasOldAuthority', boolean> & Pick<PodCheck, 'unreachable'>> {
  const stored = await read(side, context);
  const wanted = [...new Set([...source.authorities, ...client.authorities])];
  const trusted = [...new Set([...stored.trusted, ...wanted])];
  const hasOldAuthority = trusted.length > wanted.length;
  const inUse = [
    ...Object.values(stored.leaves),
    ...(side === 'http' ? Object.values((await read('admin', context)).leaves) : []),
  ];
  const isOld = ({ cert }: Certificate): boolean =>
    !splitCertificates(cert).some((link) => issuersOf(link, wanted.join('')));
  // Once a leaf has run out, nothing is gained by waiting for nodes that cannot talk.
  const isLive = inUse.every(({ cert }) => new X509Certificate(cert).validToDate > new Date());
  let unreachable: string[] = [];
  const isProven = async (leaves: Leaves | undefined): Promise<boolean> => {
    const found = await checkPods(side, leaves, await client.sample(), context);
    unreachable = found.unreachable;
    return found.stale.length + unreachable.length === 0;
  };
  const allTrust = async (): Promise<boolean> =>
    trusted.length === stored.trusted.length && (await isProven(undefined));
  const isAwaitingTrust = hasOldAuthority && isLive && inUse.some(isOld) && !(await allTrust());
  const leaves = isAwaitingTrust ? stored.leaves : await source.refresh(stored.leaves);
  const isDone = hasOldAuthority && !inUse.some(isOld) && jsonEqual(leaves, stored.leaves) && (await isProven(leaves));
  const bundle = { leaves, trusted: isDone ? wanted : trusted };
  await write(side, bundle, context);
  return { ...bundle, isAwaitingTrust, unreachable, hasOldAuthority: hasOldAuthority && !isDone };
}

export interface PodCheck {
  /** The pods that refuse the client, or serve other than their leaf. */
  stale: string[];
  /** Each `POD:PORT` that gave no answer, as behind a NetworkPolicy. That is neither stale nor proven. */
  unreachable: string[];
}

/** Shakes hands with the running pods. One that starts later reads the Secret as it is. */
export async function checkPods(
  side: Side,
  leaves: Leaves | undefined,
  identity: Certificate,
  { cluster, live, opensearch }: ClusterContext,
): Promise<PodCheck> {
  const port = side === 'http' ? cluster.general.httpPort : TRANSPORT_PORT;
  const check: PodCheck = { stale: [], unreachable: [] };
  const pods = live.pods.filter(isReachable);
  const answers = await Promise.all(pods.map((pod) => opensearch.handshake(pod, port, identity)));
  for (const [index, { metadata }] of pods.entries()) {
    const answer = answers[index] ?? 'unreachable';
    const own = [leaves?.[metadata.name], leaves?.tls].flatMap((leaf) =>
      leaf ? [new X509Certificate(leaf.cert).fingerprint256] : [],
    );
    if (answer === 'unreachable') check.unreachable.push(`${metadata.name}:${port}`);
    else if (answer === 'refused' || (leaves && !own.includes(answer.fingerprint))) check.stale.push(metadata.name);
  }
  return check;
}

async function read(side: Side | 'admin', { cluster, secret }: ClusterContext): Promise<Bundle> {
  const stored = await secret(certificateName(cluster, side));
  const leaves = Object.entries(leavesIn(stored)).filter(([, { cert }]) => splitCertificates(cert).length > 0);
  return { leaves: Object.fromEntries(leaves), trusted: splitCertificates(secretText(stored, 'ca.crt')) };
}

async function write(
  side: Side | 'admin',
  { leaves, trusted }: Bundle,
  { cluster, secret, apply }: ClusterContext,
): Promise<void> {
  const name = certificateName(cluster, side);
  const files = Object.entries(leaves).flatMap(([leaf, pair]) => Object.entries(dataOf(pair, leaf)));
  const data = { ...Object.fromEntries(files), 'ca.crt': btoa(trusted.join('')) };
  // The original's are of the type for TLS, which cannot be changed.
  await apply(Secret, {
    metadata: { name, labels: clusterLabels(cluster) },
    type: (await secret(name))?.type ?? 'Opaque',
    data,
  });
}
