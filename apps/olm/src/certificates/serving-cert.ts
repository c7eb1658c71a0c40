// A Service's certificate. Each has a CA of its own, whose private key is thrown away.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { DAY_MS, type ObjectRef, secretData, secretText } from '@ballast/framework';
import type { Secret } from '@ballast/framework/kinds';
import { CLOCK_SKEW_MS, createAuthority, issueCertificate, splitCertificates } from '@ballast/framework/pki';

/** All in PEM. */
export interface ServingCert {
  cert: string;
  key: string;
  ca: string;
  /** The CAs of certificates that old pods may still serve. */
  previous: string;
}

const DEFAULT_LIFETIME_MS = 730 * DAY_MS;
const RENEW_BEFORE_MS = 30 * DAY_MS;
const MAX_PREVIOUS = 3;

function hostsOf({ name, namespace }: Required<ObjectRef>): string[] {
  return ['', '.svc', '.svc.cluster.local'].map((suffix) => `${name}.${namespace}${suffix}`);
}

/** A Secret's keys, unless they are unreadable, do not belong together, or are for another Service. */
export function servingCertIn(secret: Secret | undefined, service: Required<ObjectRef>): ServingCert | undefined {
  const text = (name: string): string => secretText(secret, name);
  const keys = {
    cert: text('tls.crt'),
    key: text('tls.key'),
    ca: text('olmCAKey'),
    previous: text('olmPreviousCAKeys'),
  };
  try {
    const leaf = new X509Certificate(keys.cert);
    const isSound =
      leaf.checkPrivateKey(createPrivateKey(keys.key)) && leaf.verify(new X509Certificate(keys.ca).publicKey);
    return isSound && leaf.checkHost(`${service.name}.${service.namespace}.svc`) ? keys : undefined;
  } catch {
    return undefined;
  }
}

export function servingCertData({ cert, key, ca, previous }: ServingCert): Record<string, string> {
  return secretData({
    'tls.crt': cert,
    'tls.key': key,
    olmCAKey: ca,
    ...(previous && { olmPreviousCAKeys: previous }),
  });
}

/** What API servers are to trust, in base64. */
export function caBundleOf({ ca, previous }: ServingCert): string {
  return btoa(previous + ca);
}

/** A certificate is renewed 30 days before it expires, or with a third of a short lifetime left. */
export function datesOf({ cert, ca }: ServingCert): { issuedAt: number; renewAt: number } {
  const [leaf, authority] = [new X509Certificate(cert), new X509Certificate(ca)];
  const ends = Math.min(leaf.validToDate.getTime(), authority.validToDate.getTime());
  const issuedAt = leaf.validFromDate.getTime() + CLOCK_SKEW_MS;
  return { issuedAt, renewAt: ends - Math.min(RENEW_BEFORE_MS, (ends - issuedAt) / 3) };
}

/** Issues a certificate under a new CA. `trusted` holds the PEM of the CAs that old pods still need. */
export async function issueServingCert(
  service: Required<ObjectRef>,
  trusted: string,
  lifetimeMs = DEFAULT_LIFETIME_MS,
): Promise<ServingCert> {
  const [days, hosts] = [lifetimeMs / DAY_MS, hostsOf(service)];
  const authority = await createAuthority({ commonName: `olm-ca-${Date.now()}`, days });
  const { cert, key } = await issueCertificate(authority, { commonName: service.name.slice(0, 64), hosts, days });
  const previous = [...new Set(splitCertificates(trusted))].slice(-MAX_PREVIOUS).join('');
  return { cert, key, ca: authority.cert, previous };
}
