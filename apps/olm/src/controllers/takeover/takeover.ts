// Starting on a cluster where the original OLM has run. Its other objects are adopted by the controllers that need them.
import {
  type Cached,
  type CacheReader,
  type Client,
  type Filter,
  keyOf,
  type KubeObject,
  pause,
  type Task,
} from '@ballast/framework';
import { Deployment, NetworkPolicy, Pod, Service } from '@ballast/framework/kinds';
import { type CatalogSource, type ClusterServiceVersion, GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import { SERVING_LABEL } from '../../catalog/sources/pod-manifests.ts';

const CONTROLLERS = ['olm-operator', 'catalog-operator'];
const CHECK_MS = 1000;

export const ORIGINAL_DEPLOYMENTS: Cached[] = CONTROLLERS.map((name) => ({ kind: Deployment, filter: { name } }));
export const ORIGINAL_CATALOG_PODS: Filter = {
  selector: { matchExpressions: [{ key: 'olm.catalogSource', operator: 'Exists' }] },
};

/**
 * Those of the original's release, its chart and OpenShift. No other counts, or a tenant could stop OLM by naming a
 * Deployment.
 */
const OLM_NAMESPACES = [GLOBAL_CATALOG_NAMESPACE, 'operator-lifecycle-manager', 'openshift-operator-lifecycle-manager'];

function runningOriginal(cache: CacheReader): string | undefined {
  const running = OLM_NAMESPACES.flatMap((namespace) =>
    CONTROLLERS.flatMap((name) => cache.get(Deployment, { namespace, name }) ?? []),
  )
    .filter(({ spec, status }) => (spec?.replicas ?? 1) > 0 || (status?.replicas ?? 0) > 0)
    .map(({ metadata }) => `Deployment ${keyOf(metadata)}`);
  if (running.length === 0) return undefined;
  return `The original OLM is running, as ${running.join(' and ')}, so this one does nothing. Scale that to 0, or delete it.`;
}

/**
 * Two OLMs would fight over every operator. This holds ours back while the Go OLM runs, and stops it if that comes
 * back.
 */
export const singleOlmGuard: Task = {
  async beforeControllers({ cache, log, signal }) {
    for (
      let logged: string | undefined, now = runningOriginal(cache);
      now && !signal.aborted;
      now = runningOriginal(cache)
    ) {
      if (now !== logged) log.error((logged = now));
      await pause(CHECK_MS, signal);
    }
  },
  async run({ cache, signal }) {
    while (!signal.aborted) {
      const now = runningOriginal(cache);
      if (now) throw new Error(now);
      await pause(CHECK_MS, signal);
    }
  },
};

/** The CSV with which the original serves PackageManifests, as this OLM does by itself. */
export function isOriginalPackageServer({ metadata: { name, namespace }, spec }: ClusterServiceVersion): boolean {
  const servesPackages = spec.apiservicedefinitions?.owned?.some(
    ({ group }) => group === 'packages.operators.coreos.com',
  );
  return OLM_NAMESPACES.includes(namespace) && /^packageserver(\.|$)/.test(name) && servesPackages === true;
}

/** Deletes the pods that served a catalog for the original, with their Service and NetworkPolicy. */
export async function retireCatalogPods(
  { metadata }: CatalogSource,
  cache: CacheReader,
  client: Client,
): Promise<void> {
  const { namespace, name, uid } = metadata;
  const isOwnedBySource = (object: KubeObject | undefined): object is KubeObject =>
    object?.metadata.ownerReferences?.some((owner) => owner.uid === uid) === true && !object.metadata.deletionTimestamp;
  const pods = cache.list(Pod, { ...ORIGINAL_CATALOG_PODS, namespace }).filter(isOwnedBySource);
  if (pods.length === 0) return;
  // The pods go last: after a crash, they are what shows that the rest is still to be deleted.
  const service = await client.get(Service, { namespace, name: name.replaceAll('.', '-') });
  if (isOwnedBySource(service)) await client.delete(Service, service.metadata);
  const policies = (await client.list(NetworkPolicy, { namespace })).filter(isOwnedBySource);
  // One with this label guards our own pod for the same catalog.
  for (const { metadata: policy } of policies)
    if (!policy.labels?.[SERVING_LABEL]) await client.delete(NetworkPolicy, policy);
  for (const pod of pods) await client.delete(Pod, pod.metadata);
}
