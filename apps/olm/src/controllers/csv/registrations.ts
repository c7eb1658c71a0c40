import { findCondition, type Rollout } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import {
  admissionWebhooksOf,
  apiServicesOf,
  type CaBundles,
  GENERATE_NAME,
} from '../../bundle/registration-objects.ts';
import { caBundleOf } from '../../certificates/serving-cert.ts';
import { csvsIn, predecessorsOf } from '../../model/chain.ts';
import { APIService, REGISTRATIONS } from '../../model/kinds.ts';
import { childrenOf, labelledFor } from '../../model/ownership.ts';
import { reconcileConversions } from './conversions.ts';
import type { Context, Installation } from './installation.ts';
import type { Endpoint } from './serving-certs.ts';

export interface Registering {
  endpoints: readonly Endpoint[];
  /** Whether every pod is of this CSV. */
  rolledOut: boolean;
  /** For its APIServices. */
  annotations: Record<string, string> | undefined;
}

/**
 * Registers a CSV's webhooks and APIs, and says how its APIs stand. In an upgrade the old pods may not serve the new
 * paths, so the predecessor's registrations, which already trust the new CA, stay until those pods have gone.
 */
export async function register(
  installation: Installation,
  { endpoints, rolledOut, annotations }: Registering,
): Promise<Rollout[]> {
  const { csv, membership, put, context } = installation;
  const { cache } = context;
  const bundles: CaBundles = (name) =>
    endpoints.filter(({ deployment }) => deployment === name).map(({ keys }) => caBundleOf(keys))[0];
  // New pods may need a conversion in order to become ready.
  await reconcileConversions(installation, bundles);
  const predecessors = predecessorsOf(csv, csvsIn(cache, csv.metadata.namespace));
  if (!rolledOut && predecessors.length > 0) return [];

  const kept = new Set<string>();
  for (const { kind, draft } of admissionWebhooksOf(csv, membership, bundles)) {
    // The Go OLM gave its configurations random names. Reusing the name keeps the webhook from being called twice.
    const inherited = [csv, ...predecessors]
      .flatMap((one) => labelledFor(one, kind, cache))
      .filter(
        ({ metadata, webhooks }) =>
          metadata.labels?.[GENERATE_NAME] === (draft.metadata.labels?.[GENERATE_NAME] ?? '') &&
          webhooks?.[0]?.name === draft.webhooks[0]?.name,
      );
    const [name = draft.metadata.name] = inherited.map(({ metadata }) => metadata.name).sort();
    kept.add((await put(kind, { ...draft, metadata: { ...draft.metadata, name } })).metadata.uid);
  }
  const apis: APIService[] = [];
  for (const draft of apiServicesOf(csv, bundles))
    apis.push(await put(APIService, { ...draft, metadata: { ...draft.metadata, annotations } }));
  for (const api of apis) kept.add(api.metadata.uid);
  await unregister(csv, context, kept);
  return apis.map((api) => {
    const { status, message = 'it has not been checked yet' } = findCondition(api, 'Available') ?? {};
    return {
      state: status === 'True' ? 'complete' : 'progressing',
      message: `APIService ${api.metadata.name} is not available: ${message}`,
    };
  });
}

/** Removes a CSV's webhooks and APIs. One that calls pods which have gone would fail requests across the cluster. */
export async function unregister(
  csv: ClusterServiceVersion,
  { cache, client }: Context,
  keptUids = new Set<string>(),
): Promise<void> {
  for (const kind of REGISTRATIONS)
    for (const { metadata } of childrenOf(csv, kind, cache))
      if (!keptUids.has(metadata.uid)) await client.delete(kind, metadata);
}
