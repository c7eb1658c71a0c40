// Reconciles the certificate Secrets that nodes mount. A CA is rotated in three steps: trust both, serve new leaves,
// drop the old CA. Each is verified on every node before the next, or nodes would reject each other. The Secret shows
// the current step.
import { X509Certificate } from 'node:crypto';
import { jsonEqual, jsonHash, secretText } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import { type Certificate, dataOf, issuersOf, splitCertificates } from '@ballast/framework/pki';
import { isReachable } from '../../client/client.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { bootstrapPodName, clusterLabels, TRANSPORT_PORT } from '../../model/names.ts';
import { certificateName, reloadsCertificates, type Side, tlsOf } from '../../model/tls.ts';
import { type Leaves, leavesIn, type Source, sourcesOf } from './certificate-sources.ts';

interface Bundle {
  leaves: Leaves;
  trusted: string[];
}

export interface Certificates {
  served: Partial<Record<Side, Bundle>>;
  admin?: Certificate;
  /** A hash of what the nodes should serve and trust. */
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
  // The admin certificate moves to a new CA only once the nodes trust that, or the operator would lock itself out.
  const stored = await read('admin', context);
  const mayRenew = !http?.isAwaitingTrust || !stored.leaves.tls;
  const leaves = mayRenew ? await sources.admin.refresh(stored.leaves) : stored.leaves;
  const admin = { leaves, trusted: (http ?? transport).trusted };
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
  return {
    served: { transport, http },
    admin: admin.leaves.tls,
    stamp,
    restartChecksum: reloadsCertificates(cluster) ? '' : stamp,
    isChangingAuthority: transport.hasOldAuthority || http?.hasOldAuthority === true,
    unreachable: [...transport.unreachable, ...(http?.unreachable ?? [])],
    expiries,
  };
}

interface SideResult extends Bundle, Pick<PodCheck, 'unreachable'> {
  isAwaitingTrust: boolean;
  hasOldAuthority: boolean;
}

/** Which step of a CA rotation is next, given the CAs in the Secret, those that are wanted, and the leaves in use. */
export function rotationStep(
  stored: string[],
  wanted: string[],
  inUse: Certificate[],
): 'trust' | 'renew' | 'drop' | undefined {
  if (stored.every((authority) => wanted.includes(authority))) return undefined;
  const isNew = ({ cert }: Certificate): boolean =>
    splitCertificates(cert).some((one) => issuersOf(one, wanted.join('')));
  if (inUse.every(isNew)) return 'drop';
  // Once a leaf has expired the nodes cannot talk, so waiting for a handshake would never end.
  return inUse.every(({ cert }) => new X509Certificate(cert).validToDate > new Date()) ? 'trust' : 'renew';
}

/** `client` is the source of the certificates that connect to this side. */
async function reconcileSide(side: Side, source: Source, client: Source, context: ClusterContext): Promise<SideResult> {
  const stored = await read(side, context);
  const wanted = [...new Set([...source.authorities, ...client.authorities])];
  const trusted = [...new Set([...stored.trusted, ...wanted])];
  const admin = side === 'http' ? (await read('admin', context)).leaves : {};
  const step = rotationStep(stored.trusted, wanted, [...Object.values(stored.leaves), ...Object.values(admin)]);
  let unreachable: string[] = [];
  const isVerified = async (leaves?: Leaves): Promise<boolean> => {
    const found = await checkPods(side, leaves, await client.sample(), context);
    unreachable = found.unreachable;
    return found.stale.length + unreachable.length === 0;
  };
  const isAwaitingTrust = step === 'trust' && !(trusted.length === stored.trusted.length && (await isVerified()));
  const leaves = isAwaitingTrust ? stored.leaves : await source.refresh(stored.leaves);
  const isDone = step === 'drop' && jsonEqual(leaves, stored.leaves) && (await isVerified(leaves));
  const bundle = { leaves, trusted: isDone ? wanted : trusted };
  await write(side, bundle, context);
  return { ...bundle, isAwaitingTrust, unreachable, hasOldAuthority: step !== undefined && !isDone };
}

export interface PodCheck {
  /** The pods that refuse the client, or serve other than their leaf. */
  stale: string[];
  /** Each `POD:PORT` that gave no answer, as behind a NetworkPolicy. That is neither stale nor proven. */
  unreachable: string[];
}

/** Checks the running pods by a TLS handshake. One that starts later reads the current Secret anyway. */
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
    const own = [leaves?.[metadata.name], leaves?.tls].map(
      (leaf) => leaf && new X509Certificate(leaf.cert).fingerprint256,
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

async function write(side: Side | 'admin', { leaves, trusted }: Bundle, context: ClusterContext): Promise<void> {
  const name = certificateName(context.cluster, side);
  const files = Object.entries(leaves).flatMap(([leaf, pair]) => Object.entries(dataOf(pair, leaf)));
  const data = { ...Object.fromEntries(files), 'ca.crt': btoa(trusted.join('')) };
  // The original's Secrets have the type kubernetes.io/tls, and a Secret's type cannot be changed.
  const type = (await context.secret(name))?.type ?? 'Opaque';
  await context.apply(Secret, { metadata: { name, labels: clusterLabels(context.cluster) }, type, data });
}
