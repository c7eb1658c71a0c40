// The certificate of the metrics, and of an Ingress that names none.
import { APPLIED_HASH, DAY_MS, MANAGED_BY } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import { createAuthority, dataOf, issueCertificate, isUsable, pairIn, renewalTimeOf } from '@ballast/framework/pki';
import type { CliManager } from '../api/cli-manager.ts';
import { OPERAND } from '../api/names.ts';
import type { Context } from './context.ts';

export const SERVING_CERTIFICATE = `${OPERAND}-serving-cert`;
const METRICS_SERVICE = `${OPERAND}-metrics`;
/** Asks OpenShift's service CA for the certificate. Only one Service may. */
export const SERVICE_CA_ANNOTATIONS = { 'service.beta.openshift.io/serving-cert-secret-name': SERVING_CERTIFICATE };

const AUTHORITY = `${OPERAND}-ca`;
const ISSUED_FOR = 'service.beta.openshift.io/originating-service-name';
/** A user's Secret is not watched, and ours must take its place if it goes. */
const RECHECK_MS = 60_000;
const TLS = 'kubernetes.io/tls';

export function metricsHostOf({ metadata }: CliManager): string {
  return `${METRICS_SERVICE}.${metadata.namespace}.svc`;
}

/** Keeps a certificate from our own CA in a Secret. The CA outlives many of them, since users have to trust it. */
export async function issueOwn(
  { metadata: { namespace } }: CliManager,
  name: string,
  hosts: string[],
  { cache, client, apply, requeueAfter }: Context,
): Promise<void> {
  const ref = { namespace, name };
  const existing = cache.peek(Secret, ref) ?? (await client.get(Secret, ref));
  // The original needs such a Secret from its user wherever there is no service CA. It is used, and stays theirs.
  if (existing && !existing.metadata.labels?.[MANAGED_BY] && !existing.metadata.annotations?.[APPLIED_HASH]) {
    requeueAfter(RECHECK_MS);
    return;
  }
  const authorityRef = { namespace, name: AUTHORITY };
  let authority = pairIn((cache.peek(Secret, authorityRef) ?? (await client.get(Secret, authorityRef)))?.data);
  if (!isUsable(authority, authority.cert) || Date.now() >= renewalTimeOf(authority))
    authority = await createAuthority({ commonName: `${OPERAND}-ca-${Date.now()}`, days: 15 * 365 });
  await apply(Secret, { metadata: { name: AUTHORITY }, type: TLS, data: dataOf(authority) }, { recreate: true });
  let leaf = pairIn(existing?.data);
  if (!isUsable(leaf, authority.cert, hosts) || Date.now() >= renewalTimeOf(leaf))
    leaf = await issueCertificate(authority, { commonName: OPERAND, hosts });
  await apply(
    Secret,
    { metadata: { name }, type: TLS, data: { ...dataOf(leaf), 'ca.crt': btoa(authority.cert) } },
    { recreate: true },
  );
  requeueAfter(Math.min(DAY_MS, renewalTimeOf(leaf) - Date.now()));
}

/** The original had two Services ask for one Secret. The service CA never reissues it for the one that lost. */
export async function dropMisissued({ metadata: { namespace } }: CliManager, { client }: Context): Promise<void> {
  const secret = await client.get(Secret, { namespace, name: SERVING_CERTIFICATE });
  if (secret?.metadata.annotations?.[ISSUED_FOR] === OPERAND) await client.delete(Secret, secret.metadata);
}
