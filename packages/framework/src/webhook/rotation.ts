// The state of a self-made certificate, and the next step in its life. Each certificate has an authority of its own,
// whose key is thrown away.
import { secretData } from '../core/api/secret-data.ts';
import { DAY_MS } from '../core/values/time.ts';
import { type Certificate, dataOf, issuersOf, isUsable, pairIn } from '../pki/certificates.ts';
import { createAuthority, issueCertificate } from '../pki/issue.ts';

/** What the Secret holds. */
export interface RotationState {
  /** What is served. */
  current: Certificate;
  /** What will be served, once API servers trust it. */
  next?: Certificate;
  /** The authorities that API servers should trust, in PEM. */
  trusted: string;
}

/** What a certificate must be like. */
export interface CertificateSpec {
  hosts: string[];
  lifetimeMs: number;
}

/** Reads a Secret's data. A certificate that API servers would refuse counts as missing. */
export function readState(data: Record<string, string> = {}, hosts: readonly string[]): RotationState | undefined {
  const trusted = pairIn(data, 'ca').cert;
  const [current, next] = ['tls', 'next']
    .map((name) => pairIn(data, name))
    .filter((pair) => isUsable(pair, trusted, hosts));
  return current && { current, next, trusted };
}

/** A Secret's data. */
export function formatState({ current, next, trusted }: RotationState): Record<string, string> {
  return { ...secretData({ 'ca.crt': trusted }), ...dataOf(current), ...(next && dataOf(next, 'next')) };
}

/** Makes a new certificate. It waits as `next` if there is one to serve meanwhile, and both are then trusted. */
export async function renewed(
  state: RotationState | undefined,
  { hosts, lifetimeMs }: CertificateSpec,
): Promise<RotationState> {
  const days = lifetimeMs / DAY_MS;
  // Authorities differ in name, so that a verifier need not try each key.
  const authority = await createAuthority({ commonName: `webhook-ca-${Date.now()}`, days });
  const fresh = await issueCertificate(authority, { commonName: 'webhook', hosts, days });
  if (!state) return { current: fresh, trusted: authority.cert };
  const { current, trusted } = state;
  return { current, next: fresh, trusted: issuersOf(current.cert, trusted) + authority.cert };
}
