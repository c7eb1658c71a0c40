import { keyOf, rolloutOf, timestamp } from '@ballast/framework';
import { ClusterRoleBinding, Deployment, Role, RoleBinding, Secret, Service } from '@ballast/framework/kinds';
import { endpointObjectsOf } from '../../bundle/endpoint-objects.ts';
import { CA_HASH, hashOfCa, secretNameOf, serviceNameOf } from '../../bundle/mounts.ts';
import { renew } from '../../certificates/renewal.ts';
import { datesOf, type ServingCert, servingCertData, servingCertIn } from '../../certificates/serving-cert.ts';
import { childMeta, csvOwnersOf } from '../../model/ownership.ts';
import { OlmSettings } from '../services/settings.ts';
import type { Installation } from './installation.ts';

/** A Deployment that serves webhooks or APIs, with its certificate. */
export interface Endpoint {
  deployment: string;
  keys: ServingCert;
  renewed: boolean;
}

/** How long after a rollout the old CA is still trusted, for pods that are on their way out. */
const OVERLAP_MS = 60_000;

/** Gives each such Deployment its Service, its rights and a certificate. Each CSV gets a new CA. */
export async function reconcileServingCerts(installation: Installation): Promise<Endpoint[]> {
  const { csv, context, put } = installation;
  const lifetimeMs = context.settings(OlmSettings).certificateLifetime;
  const endpoints: Endpoint[] = [];
  for (const { deployment, service, role, bindings, delegation } of endpointObjectsOf(csv, context.cache)) {
    await put(Service, service);
    await put(Role, role);
    for (const binding of bindings) await put(RoleBinding, binding, { recreate: true });
    await put(ClusterRoleBinding, delegation, { recreate: true });
    endpoints.push(await reconcileCert(installation, deployment, lifetimeMs));
  }
  const dates = endpoints.map(({ keys }) => datesOf(keys));
  const renewAt = Math.min(...dates.map((one) => one.renewAt));
  if (dates.length > 0) context.requeueAfter(renewAt - Date.now());
  context.status.set({
    certsLastUpdated: dates[0] && timestamp(new Date(Math.max(...dates.map(({ issuedAt }) => issuedAt)))),
    certsRotateAt: dates[0] && timestamp(new Date(renewAt)),
  });
  return endpoints;
}

async function reconcileCert(
  { csv, context, put, writer }: Installation,
  deployment: string,
  lifetimeMs: number | undefined,
): Promise<Endpoint> {
  const { cache, client, requeueAfter } = context;
  const { namespace } = csv.metadata;
  const [service, metadata] = [
    { namespace, name: serviceNameOf(deployment) },
    childMeta(csv, secretNameOf(deployment), namespace),
  ];
  const secret = cache.peek(Secret, metadata) ?? (await client.get(Secret, metadata));
  const old = servingCertIn(secret, service);
  // The Go OLM's Secret has only an owner reference. A new certificate would restart its operator.
  const isOfCsv = secret && csvOwnersOf(secret).some((owner) => keyOf(owner) === keyOf(csv.metadata));
  const isGood = old && isOfCsv && Date.now() < datesOf(old).renewAt;
  let keys = isGood ? old : await renew(service, old, { cache, writer, lifetimeMs });
  if (isGood && keys.previous) {
    const { phase, lastTransitionTime = '' } = csv.status ?? {};
    const settledAt = Math.max(Date.parse(lastTransitionTime), datesOf(keys).issuedAt);
    // A CSV can be Succeeded during a rollout or a pause, while an old pod still serves the old certificate.
    const live = cache.peek(Deployment, { namespace, name: deployment });
    const isRolledOut =
      phase === 'Succeeded' &&
      live !== undefined &&
      rolloutOf(live).state === 'complete' &&
      live.spec?.template.metadata?.annotations?.[CA_HASH] === hashOfCa(keys.ca);
    const leftMs = isRolledOut ? settledAt + OVERLAP_MS - Date.now() : OVERLAP_MS;
    if (leftMs <= 0) keys = { ...keys, previous: '' };
    else requeueAfter(leftMs);
  }
  const annotations = { [CA_HASH]: hashOfCa(keys.ca) };
  await put(
    Secret,
    { metadata: { ...metadata, annotations }, type: 'kubernetes.io/tls', data: servingCertData(keys) },
    { recreate: true },
  );
  return { deployment, keys, renewed: !isGood };
}
