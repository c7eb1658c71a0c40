// Reading certificates. It needs only node:crypto, so a program that issues none does not load node-forge.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { secretData, secretText } from '../core/api/secret-data.ts';

/** A certificate and its PKCS#8 private key, both in PEM. */
export interface Certificate {
  cert: string;
  key: string;
}

/** How far a certificate's start is set back, for peers whose clocks are behind. */
export const CLOCK_SKEW_MS = 5 * 60_000;

/** Reads a certificate, and throws unless the key is its own. TLS would take a key of another type silently. */
export function checkPair({ cert, key }: Certificate): X509Certificate {
  const parsed = new X509Certificate(cert);
  if (!parsed.checkPrivateKey(createPrivateKey(key))) throw new Error('the key does not belong to the certificate');
  return parsed;
}

/** When two thirds of a certificate's life have passed, in milliseconds since 1970. It throws for invalid PEM. */
export function renewalTimeOf({ cert }: Pick<Certificate, 'cert'>): number {
  const { validFromDate, validToDate } = new X509Certificate(cert);
  const [issued, expires] = [validFromDate.getTime() + CLOCK_SKEW_MS, validToDate.getTime()];
  return expires - (expires - issued) / 3;
}

/**
 * Whether a client that trusts these authorities would accept the certificate now, for each of the hosts. They need not
 * be roots, and intermediates may follow the certificate.
 */
export function isUsable(pair: Certificate, trusted: string, hosts: readonly string[] = []): boolean {
  try {
    const leaf = checkPair(pair);
    const named = hosts.every((host) => (isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host)));
    return named && leadsTo(trusted, splitCertificates(pair.cert));
  } catch {
    return false;
  }
}

function leadsTo(trusted: string, [cert, ...rest]: string[]): boolean {
  if (!cert || new X509Certificate(cert).validToDate <= new Date()) return false;
  if (issuersOf(cert, trusted) !== '') return true;
  const next = splitCertificates(issuersOf(cert, rest.join(''))).find((pem) => new X509Certificate(pem).ca);
  return next !== undefined && leadsTo(trusted, [next, ...rest.filter((pem) => pem !== next)]);
}

/** Each certificate of a PEM bundle, unchecked. Any other text is left out. */
export function splitCertificates(bundle: string): string[] {
  return (bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((pem) => `${pem}\n`);
}

/** Those authorities of a bundle that a certificate names as its issuer and is signed by, in PEM. */
export function issuersOf(cert: string, bundle: string): string {
  const leaf = new X509Certificate(cert);
  return splitCertificates(bundle)
    .filter((pem) => {
      const authority = new X509Certificate(pem);
      // `checkIssued` also checks the authority's key usage, which no new certificate could put right.
      return (leaf.issuer === authority.subject || leaf.checkIssued(authority)) && leaf.verify(authority.publicKey);
    })
    .join('');
}

/** The pair under `NAME.crt` and `NAME.key` in a Secret's data. What is missing is empty. */
export function pairIn(data: Record<string, string> | undefined, name = 'tls'): Certificate {
  const text = (key: string): string => secretText({ data }, key);
  return { cert: text(`${name}.crt`), key: text(`${name}.key`) };
}

/** A Secret's data with a pair under `NAME.crt` and `NAME.key`. The default name is `tls`. */
export function dataOf({ cert, key }: Certificate, name = 'tls'): Record<string, string> {
  return secretData({ [`${name}.crt`]: cert, [`${name}.key`]: key });
}
