import type { CacheReader, Client, ObjectRef } from '@ballast/framework';
import { caBundleOf, issueServingCert, type ServingCert } from './serving-cert.ts';
import { callersOf } from './trust.ts';

/**
 * Makes new keys, and has every caller trust the old CA and the new before the keys are stored. A server may load a
 * new certificate as soon as its Secret changes, so any other order could fail calls if OLM died in between.
 */
export async function renew(
  service: Required<ObjectRef>,
  old: ServingCert | undefined,
  { cache, writer, lifetimeMs }: { cache: CacheReader; writer: Client; lifetimeMs: number | undefined },
): Promise<ServingCert> {
  const bundles = old ? [caBundleOf(old)] : callersOf(service, cache).flatMap((caller) => caller.bundles);
  const keys = await issueServingCert(
    service,
    bundles.map((bundle) => Buffer.from(bundle, 'base64').toString()).join(''),
    lifetimeMs,
  );
  for (const caller of callersOf(service, cache)) await caller.trust(caBundleOf(keys), writer);
  return keys;
}
