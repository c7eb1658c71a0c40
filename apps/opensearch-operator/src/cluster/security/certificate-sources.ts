// Where certificates come from: a CA that the operator signs with, or a Secret that someone else fills.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { getCACertificates } from 'node:tls';
import { DAY_MS, messageOf, parseDuration, secretText } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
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
import { type ClusterContext, requireSecret } from '../../context/cluster-context.ts';
import { authorityName, clusterLabels } from '../../model/names.ts';
import { ownershipOf } from '../storage/retention.ts';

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

const MAX_SAMPLES = 100;
/** By their authority. */
const samples = new Map<string, Promise<Certificate>>();

export function leavesIn(secret: Secret | undefined): Leaves {
  const names = Object.keys(secret?.data ?? {})
    .flatMap((key) => /^(.+)\.key$/.exec(key)?.[1] ?? [])
    .filter((name) => name !== 'ca');
  return Object.fromEntries(names.sort().map((name) => [name, pairIn(secret?.data, name)]));
}

/** The user's CA, or the cluster's own. That one is made only if it does not exist, or has lived two thirds of its ten years. */
export async function authorityFor(
  { caSecret }: Pick<TlsSettings, 'caSecret'>,
  field: string,
  context: ClusterContext,
): Promise<Certificate> {
  const { cluster } = context;
  const name = caSecret?.name || authorityName(cluster);
  const secret = caSecret?.name ? await requireSecret(context, name, `${field}.caSecret`) : await context.secret(name);
  const stored = secret && pairIn(secret.data, secret.data?.['ca.key'] ? 'ca' : 'tls');
  try {
    if (stored && checkPair(stored).publicKey.asymmetricKeyType !== 'rsa')
      throw new Error('only an RSA key can sign here');
  } catch (cause) {
    throw new Error(
      `${field}: Secret ${name} must hold a CA's ca.crt and ca.key, or tls.crt and tls.key (${messageOf(cause)}). Correct it.`,
      { cause },
    );
  }
  if (stored && (caSecret?.name || Date.now() < renewalTimeOf(stored))) return stored;
  const made = await createAuthority({ commonName: `ca-${Date.now()}`, unit: cluster.name, days: 3650 });
  await context.apply(
    Secret,
    { metadata: { name, labels: clusterLabels(cluster) }, data: dataOf(made, 'ca') },
    ownershipOf(name, secret, context),
  );
  return made;
}

export function generated(
  authority: Certificate,
  requests: Record<string, CertificateRequest>,
  settings: Pick<TlsSettings, 'duration' | 'rotateDaysBeforeExpiry'>,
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
export async function supplied(
  { secret: name, caSecret, field }: { secret: string; caSecret?: string; field: string },
  names: readonly string[],
  context: ClusterContext,
): Promise<Source> {
  const secret = await requireSecret(
    context,
    name,
    field,
    names.flatMap((leaf) => [`${leaf}.crt`, `${leaf}.key`]),
  );
  const leaves: Leaves = {};
  for (const [leaf, pair] of Object.entries(leavesIn(secret))) {
    try {
      checkPair(pair);
      // The plugin reads only PKCS#8, and cert-manager writes PKCS#1 by default.
      leaves[leaf] = {
        cert: pair.cert,
        key: createPrivateKey(pair.key).export({ type: 'pkcs8', format: 'pem' }).toString(),
      };
    } catch (cause) {
      throw new Error(
        `${field}: ${leaf}.crt and ${leaf}.key of Secret ${name} are no pair in PEM (${messageOf(cause)}). Correct them.`,
        { cause },
      );
    }
  }
  const [sample = { cert: '', key: '' }] = Object.values(leaves);
  const given = splitCertificates(
    secretText(caSecret ? await requireSecret(context, caSecret, field, ['ca.crt']) : secret, 'ca.crt'),
  );
  // A public authority leaves `ca.crt` out.
  const authorities =
    given.length > 0
      ? given
      : splitCertificates(issuersOf(splitCertificates(sample.cert).at(-1) ?? '', getCACertificates().join('\n')));
  if (authorities.length === 0) throw new Error(`${field}: Secret ${name} has no ca.crt. Add one, or name a caSecret.`);
  return { authorities, refresh: () => Promise.resolve(leaves), sample: () => Promise.resolve(sample) };
}
