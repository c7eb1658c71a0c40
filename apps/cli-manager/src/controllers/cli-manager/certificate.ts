// The certificate of the metrics, and of an Ingress that names none.
import { DAY_MS, type ObjectRef } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import { createAuthority, dataOf, issueCertificate, isUsable, pairIn, renewalTimeOf } from '@ballast/framework/pki';
import type { CliManager } from '../../api/cli-manager.ts';
import { OPERAND, SERVING_CERTIFICATE } from '../../api/names.ts';
import { isUserProvided } from '../../decisions/operand/ownership.ts';
import type { Context } from './context.ts';

const AUTHORITY = `${OPERAND}-ca`;
const ISSUED_FOR = 'service.beta.openshift.io/originating-service-name';
/** A user's Secret is not watched, and ours must take its place if it goes. */
const RECHECK_MS = 60_000;
const TLS = 'kubernetes.io/tls';

export function metricsHostOf({ metadata }: CliManager): string {
  return `${OPERAND}-metrics.${metadata.namespace}.svc`;
}

/** Issues and renews a certificate from our own CA. The CA is long-lived: replacing it breaks every user's trust. */
export async function reconcileCertificate(
  { metadata: { namespace } }: CliManager,
  name: string,
  hosts: string[],
  { cache, client, apply, requeueAfter }: Context,
): Promise<void> {
  const read = async (ref: ObjectRef): Promise<Secret | undefined> =>
    cache.peek(Secret, ref) ?? client.get(Secret, ref);
  // A cache miss is checked live, or a late cache would have a good CA or certificate replaced.
  const existing = await read({ namespace, name });
  if (existing && isUserProvided(existing)) {
    requeueAfter(RECHECK_MS);
    return;
  }
  let authority = pairIn((await read({ namespace, name: AUTHORITY }))?.data);
  if (!isUsable(authority, authority.cert) || Date.now() >= renewalTimeOf(authority))
    authority = await createAuthority({ commonName: `${OPERAND}-ca-${Date.now()}`, days: 15 * 365 });
  await apply(Secret, { metadata: { name: AUTHORITY }, type: TLS, data: dataOf(authority) }, { recreate: true });
  let leaf = pairIn(existing?.data);
  if (!isUsable(leaf, authority.cert, hosts) || Date.now() >= renewalTimeOf(leaf))
    leaf = await issueCertificate(authority, { commonName: OPERAND, hosts });
  const data = { ...dataOf(leaf), 'ca.crt': btoa(authority.cert) };
  await apply(Secret, { metadata: { name }, type: TLS, data }, { recreate: true });
  requeueAfter(Math.min(DAY_MS, renewalTimeOf(leaf) - Date.now()));
}

/**
 * The Go operator had two Services ask for this Secret. If it was issued for the index's Service, it lacks the metrics'
 * host name and scrapes fail. The service CA issues it again only once it is deleted.
 */
export async function deleteMisissuedCertificate(
  { metadata: { namespace } }: CliManager,
  { client }: Context,
): Promise<void> {
  const secret = await client.get(Secret, { namespace, name: SERVING_CERTIFICATE });
  if (secret?.metadata.annotations?.[ISSUED_FOR] === OPERAND) await client.delete(Secret, secret.metadata);
}
