// Lays a Subscription's `spec.config`, and the cluster's proxy, over a Deployment.
import { type CacheReader, type DraftOf, fieldsOf, isRecord, jsonEqual } from '@ballast/framework';
import {
  type Affinity,
  ClusterProxy,
  type Container,
  type Deployment,
  type EnvVar,
  type PodSpec,
} from '@ballast/framework/kinds';
import { type ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { csvsIn } from '../model/chain.ts';
import { formerPackagesOf } from '../model/former-packages.ts';
import { oldestFirst } from '../model/kinds.ts';
import { capabilitiesOf } from '../model/properties.ts';

export type Config = NonNullable<Subscription['spec']['config']>;

/** The configuration for a CSV. Its Subscription is found by package, so that the first pods already have it. */
export function configFor(csv: ClusterServiceVersion, cache: CacheReader): Config {
  const { namespace, name } = csv.metadata;
  const { packageName } = capabilitiesOf(csv);
  const subscriptions = cache.list(Subscription, { namespace }).sort(oldestFirst);
  const hasInstalled = (one: Subscription): boolean =>
    one.status?.installedCSV === name ||
    formerPackagesOf(one, { subscriptions, csvs: csvsIn(cache, namespace) }).includes(packageName);
  const subscription = subscriptions.find(({ spec }) => spec.name === packageName) ?? subscriptions.find(hasInstalled);
  return withProxy(subscription?.spec.config ?? {}, cache.get(ClusterProxy, { name: 'cluster' })?.status);
}

/** Setting any one of the three variables, even to nothing, turns off all three of the cluster's. */
export function withProxy(
  config: Config,
  proxy: { httpProxy?: string; httpsProxy?: string; noProxy?: string } = {},
): Config {
  const variables = Object.entries({
    HTTP_PROXY: proxy.httpProxy,
    HTTPS_PROXY: proxy.httpsProxy,
    NO_PROXY: proxy.noProxy,
  });
  if (variables.some(([name]) => config.env?.some((own) => own.name === name))) return config;
  const env = variables.flatMap(([name, value]): EnvVar[] => (value ? [{ name, value }] : []));
  return { ...config, env: [...(config.env ?? []), ...env] };
}

export function configured(draft: DraftOf<typeof Deployment>, config: Config): DraftOf<typeof Deployment> {
  const { metadata, spec } = draft;
  if (!spec?.template.spec) return draft;
  const { template } = spec;
  const annotated = (own: Record<string, string> | undefined): Record<string, string> => ({
    ...config.annotations,
    ...own,
  });
  return {
    metadata: { ...metadata, annotations: annotated(metadata.annotations) },
    spec: {
      ...spec,
      template: {
        metadata: { ...template.metadata, annotations: annotated(template.metadata?.annotations) },
        spec: configuredPod(spec.template.spec, config),
      },
    },
  };
}

function configuredPod(pod: PodSpec, config: Config): PodSpec {
  const configure = (container: Container): Container => ({
    ...container,
    env: mergedByName(container.env, config.env),
    envFrom: appended(container.envFrom, config.envFrom),
    volumeMounts: mergedByName(container.volumeMounts, config.volumeMounts),
    resources: config.resources ?? container.resources,
  });
  return {
    ...pod,
    containers: pod.containers.map(configure),
    volumes: mergedByName(pod.volumes, config.volumes),
    tolerations: appended(pod.tolerations, config.tolerations),
    nodeSelector: config.nodeSelector ?? pod.nodeSelector,
    affinity: config.affinity ? mergedAffinity(pod.affinity, config.affinity) : pod.affinity,
  };
}

/** The newer item wins, in the older one's place. New names go last. */
export function mergedByName<Item extends { name: string }>(
  older: Item[] | undefined,
  newer: Item[] = [],
): Item[] | undefined {
  if (newer.length === 0) return older;
  const replaced = (older ?? []).map((item) => newer.findLast(({ name }) => name === item.name) ?? item);
  return [...new Set([...replaced, ...newer])];
}

function appended<Item>(older: Item[] | undefined, newer: Item[] = []): Item[] | undefined {
  const fresh = newer.filter((item) => !older?.some((other) => jsonEqual(other, item)));
  return fresh.length > 0 ? [...(older ?? []), ...fresh] : older;
}

/** Each part that is given replaces that part. An empty part removes it, and an empty whole removes all. A null is not given. */
function mergedAffinity(own: Affinity | undefined, given: Affinity): Affinity | undefined {
  const stated = Object.entries(given).filter(([, part]) => isRecord(part));
  const merged = { ...own, ...Object.fromEntries(stated) };
  const parts = Object.entries(merged).filter(([, part]) => Object.keys(fieldsOf(part)).length > 0);
  return Object.keys(given).length > 0 && parts.length > 0 ? Object.fromEntries(parts) : undefined;
}
