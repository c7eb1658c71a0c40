// Where certificates come from: a CA that the operator signs with, or a Secret that someone else fills.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { getCACertificates } from 'node:tls';
import { DAY_MS, messageOf, parseDuration, secretText } from '@ballast/framework';
import type { Secret } from '@ballast/framework/kinds';
import {
  type Certificate,
  type CertificateRequest,
  checkPair,
  createAuthority,
  dataOf,
  issueCertificate,
  issuersOf,
  isUsable,
  pairIn,
  renewalTimeOf,
  splitCertificates,
} from '@ballast/framework/pki';
import type { TlsSettings } from '../../api/cluster-spec.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { requireSecret } from '../../context/inputs.ts';
import {
  authorityName,
  bootstrapPodName,
  discoveryName,
  hostOf,
  hostsOf,
  nameOf,
  wantedPods,
} from '../../model/names.ts';
import { type Side, suppliedBy, type Tls } from '../../model/tls.ts';
import { applyRetainedSecret } from '../storage/retention.ts';

/** By the base of their file names: `tls`, or a pod's name. */
export type Leaves = Record<string, Certificate>;

export interface Source {
  /** What nodes must trust in order to accept its leaves. */
  authorities: string[];
  /** Gives `stored` where that will do, and new leaves for the rest. */
  refresh(stored: Leaves): Promise<Leaves>;
  /** Some leaf of it, to see whether a node trusts that. */
  sample(): Promise<Certificate>;
}

type Requests = Record<string, CertificateRequest>;
type Sources = Record<'transport' | 'admin', Source> & { http?: Source };

const MAX_SAMPLES = 100;
/** By their authority. */
const samples = new Map<string, Promise<Certificate>>();

export function leavesIn(secret: Secret | undefined): Leaves {
  const names = Object.keys(secret?.data ?? {})
    .flatMap((key) => /^(.+)\.key$/.exec(key)?.[1] ?? [])
    .filter((name) => name !== 'ca');
  return Object.fromEntries(names.sort().map((name) => [name, pairIn(secret?.data, name)]));
}

/**
 * The user's CA, or the cluster's own. That one is made only if it does not exist, or has lived two thirds of its ten
 * years.
 */
export async function authorityFor(tls: TlsSettings, field: string, context: ClusterContext): Promise<Certificate> {
  const [{ caSecret }, { cluster }] = [tls, context];
  const name = caSecret?.name || authorityName(cluster);
  const secret = caSecret?.name ? await requireSecret(context, name, `${field}.caSecret`) : await context.secret(name);
  const stored = secret && pairIn(secret.data, secret.data?.['ca.key'] ? 'ca' : 'tls');
  try {
    if (stored && checkPair(stored).publicKey.asymmetricKeyType !== 'rsa')
      throw new Error('only an RSA key can sign here');
  } catch (cause) {
    const wanted = "a CA's ca.crt and ca.key, or tls.crt and tls.key";
    throw new Error(`${field}: Secret ${name} must hold ${wanted} (${messageOf(cause)}). Correct it.`, { cause });
  }
  if (stored && (caSecret?.name || Date.now() < renewalTimeOf(stored))) return stored;
  const made = await createAuthority({ commonName: `ca-${Date.now()}`, unit: cluster.name, days: 3650 });
  await applyRetainedSecret(name, secret, dataOf(made, 'ca'), context);
  return made;
}

export function generated(
  authority: Certificate,
  requests: Requests,
  settings: TlsSettings,
  context: ClusterContext,
): Source {
  const lifetimeMs = parseDuration(settings.duration || '8760h') ?? 0;
  const earlyMs = Math.min((settings.rotateDaysBeforeExpiry ?? 0) * DAY_MS, lifetimeMs / 2);
  const dueAt = (leaf: Certificate): number =>
    Math.min(renewalTimeOf(leaf), new X509Certificate(leaf.cert).validToDate.getTime() - earlyMs);
  const issue = (request: CertificateRequest): Promise<Certificate> =>
    issueCertificate(authority, { ...request, unit: context.cluster.name, days: lifetimeMs / DAY_MS });
  return {
    authorities: splitCertificates(authority.cert).slice(0, 1),
    async refresh(stored) {
      const isGood = (name: string, leaf: Certificate): boolean =>
        isUsable(leaf, authority.cert, requests[name]?.hosts) && Date.now() < dueAt(leaf);
      // All are renewed together, so that a node which cannot reload restarts once.
      const keeps = Object.entries(stored).every(([name, leaf]) => !requests[name] || isGood(name, leaf));
      const leaves: Leaves = {};
      for (const [name, request] of Object.entries(requests))
        leaves[name] = (keeps && stored[name]) || (await issue(request));
      context.requeueAfter(Math.min(DAY_MS, ...Object.values(leaves).map((leaf) => dueAt(leaf) - Date.now())));
      return leaves;
    },
    sample() {
      if (samples.size >= MAX_SAMPLES) samples.clear();
      const sample = samples.get(authority.cert) ?? issueCertificate(authority, { commonName: 'trust-probe' });
      samples.set(authority.cert, sample);
      return sample;
    },
  };
}

/** `names` are the leaves that the Secret must have. */
async function supplied(
  { secret: name, caSecret, field }: { secret: string; caSecret?: string; field: string },
  names: readonly string[],
  context: ClusterContext,
): Promise<Source> {
  const keys = names.flatMap((leaf) => [`${leaf}.crt`, `${leaf}.key`]);
  const secret = await requireSecret(context, name, field, keys);
  const leaves: Leaves = {};
  for (const [leaf, pair] of Object.entries(leavesIn(secret))) {
    try {
      checkPair(pair);
      // The plugin reads only PKCS#8, and cert-manager writes PKCS#1 by default.
      const key = createPrivateKey(pair.key).export({ type: 'pkcs8', format: 'pem' }).toString();
      leaves[leaf] = { cert: pair.cert, key };
    } catch (cause) {
      const files = `${leaf}.crt and ${leaf}.key of Secret ${name}`;
      throw new Error(`${field}: ${files} are no pair in PEM (${messageOf(cause)}). Correct them.`, { cause });
    }
  }
  const [sample = { cert: '', key: '' }] = Object.values(leaves);
  const withCa = caSecret ? await requireSecret(context, caSecret, field, ['ca.crt']) : secret;
  const given = splitCertificates(secretText(withCa, 'ca.crt'));
  // A certificate from a public CA comes without `ca.crt`, so its root is looked up among the system's.
  const top = splitCertificates(sample.cert).at(-1) ?? '';
  const authorities = given.length > 0 ? given : splitCertificates(issuersOf(top, getCACertificates().join('\n')));
  if (authorities.length === 0) throw new Error(`${field}: Secret ${name} has no ca.crt. Add one, or name a caSecret.`);
  return { authorities, refresh: () => Promise.resolve(leaves), sample: () => Promise.resolve(sample) };
}

export async function sourcesOf({ transport, http }: Tls, context: ClusterContext): Promise<Sources> {
  const { cluster, resource, live } = context;
  const { name, namespace, general, security } = cluster;
  const [own, discovery] = [hostsOf(name, namespace), hostsOf(discoveryName(cluster), namespace)];
  const [hosts, bootstrapPod] = [[...own, ...discovery], bootstrapPodName(cluster)];
  const sourceFor = async (side: Side, settings: TlsSettings, requests: Requests): Promise<Source> => {
    const [field, secret] = [`spec.security.tls.${side}`, suppliedBy(settings)];
    const needed = Object.keys(requests).filter((leaf) => leaf !== bootstrapPod || !resource.status?.initialized);
    return secret
      ? supplied({ secret, caSecret: settings.caSecret?.name, field: `${field}.secret` }, needed, context)
      : generated(await authorityFor(settings, field, context), requests, settings, context);
  };
  const adminSource = async (): Promise<Source> => {
    const [secret, field] = [security?.config?.adminSecret?.name, 'spec.security.config.adminSecret'];
    if (secret) return supplied({ secret, caSecret: http?.caSecret?.name, field }, ['tls'], context);
    // A supplied HTTP certificate comes without its CA's key, so the cluster's own CA signs the admin's.
    const authority = await authorityFor(http && !suppliedBy(http) ? http : {}, 'spec.security.tls.http', context);
    return generated(authority, { tls: { commonName: 'admin' } }, {}, context);
  };
  const perNode: Requests = {};
  for (const pod of [bootstrapPod, ...wantedPods(cluster), ...live.pods.map(nameOf)])
    perNode[pod] = { commonName: pod, hosts: [pod, ...hosts, ...own.map((host) => `${pod}.${host}`)] };
  const services = [...hostsOf(general.serviceName, namespace), hostOf(cluster)];
  const httpHosts = [...new Set([...hosts, ...services, ...(http?.customFQDN ? [http.customFQDN] : [])])];
  const shared = { tls: { commonName: name, hosts } };
  return {
    transport: await sourceFor('transport', transport, transport.perNode ? perNode : shared),
    http: http && (await sourceFor('http', http, { tls: { commonName: name, hosts: httpHosts } })),
    admin: await adminSource(),
  };
}
