import { type DraftOf, fieldsOf, formatJson, jsonEqual, jsonHash } from '@ballast/framework';
import type { Affinity, Container, Deployment, PodSpec } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { childMeta } from '../model/ownership.ts';
import { type Config, configured, mergedByName } from './config.ts';
import { withCertificate } from './mounts.ts';

export type DeploymentDraft = DraftOf<typeof Deployment>;

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * The Deployments of a CSV. Its annotations go onto the pods, which is how an operator learns its targets. `caCerts`
 * has the CA of each Deployment that serves webhooks or APIs, and `live` those that exist.
 */
export function deploymentsOf(
  csv: ClusterServiceVersion,
  config: Config,
  caCerts = new Map<string, string>(),
  live = new Map<string, Deployment>(),
): DeploymentDraft[] {
  const { [LAST_APPLIED]: lastApplied, ...annotations } = csv.metadata.annotations ?? {};
  const conditionName = [{ name: 'OPERATOR_CONDITION_NAME', value: csv.metadata.name }];
  return (csv.spec.install.spec?.deployments ?? []).map(({ name, label, spec }) => {
    const owned = childMeta(csv, name, csv.metadata.namespace);
    const metadata = {
      labels: spec.template.metadata?.labels,
      annotations: { ...spec.template.metadata?.annotations, ...annotations },
    };
    const plain = {
      metadata: owned,
      spec: { ...spec, template: { ...spec.template, metadata }, revisionHistoryLimit: 1 },
    };
    const authority = caCerts.get(name);
    const mounted = configured(authority ? withCertificate(plain, authority, live.get(name)) : plain, config);
    const draft = withPod(mounted, (pod) =>
      withoutRepeats({
        ...pod,
        containers: pod.containers.map((one) => ({ ...one, env: mergedByName(one.env, conditionName) })),
      }),
    );
    const labels = { ...label, ...owned.labels, 'olm.deployment-spec-hash': jsonHash(draft.spec).slice(0, 38) };
    return { ...draft, metadata: { ...draft.metadata, labels } };
  });
}

function withPod(draft: DeploymentDraft, change: (pod: PodSpec) => PodSpec): DeploymentDraft {
  const { spec } = draft;
  return spec?.template.spec
    ? { ...draft, spec: { ...spec, template: { ...spec.template, spec: change(spec.template.spec) } } }
    : draft;
}

/** Server-side apply refuses repeats that a create accepts. The last one is the one that counts. */
function withoutRepeats(pod: PodSpec): PodSpec {
  const unique = <Item>(items: Item[] | undefined, keyOf: (item: Item) => string): Item[] | undefined =>
    items && [...new Map(items.map((item) => [keyOf(item), item])).values()];
  const clean = (container: Container): Container => ({
    ...container,
    env: unique(container.env, ({ name }) => name),
    ports: unique(container.ports, ({ containerPort, protocol = 'TCP' }) => `${containerPort} ${protocol}`),
    volumeMounts: unique(container.volumeMounts, ({ mountPath }) => mountPath),
  });
  return {
    ...pod,
    containers: pod.containers.map(clean),
    initContainers: pod.initContainers?.map(clean),
    imagePullSecrets: unique(pod.imagePullSecrets, ({ name = '' }) => name),
  };
}

/** An empty part means nothing. Pods have one where a Subscription had a misspelt field, which its CRD now prunes. */
function partsOf(affinity: Affinity | undefined): object {
  return Object.fromEntries(
    Object.entries(affinity ?? {}).filter(([, part]) => Object.keys(fieldsOf(part)).length > 0),
  );
}

/** A repeat means nothing either. Pods have one where a misspelt field was all that set two items apart. */
function withLiveRepeats<Item>(ours: Item[] | undefined, live: Item[] = []): Item[] | undefined {
  const distinct = live.filter((item, index) => live.findIndex((other) => jsonEqual(other, item)) === index);
  return jsonEqual(ours, distinct) ? live : ours;
}

/**
 * Keeps the live template's list order and kubectl annotation. Otherwise adopting the Go OLM's Deployment would restart
 * the operator.
 */
export function matchLiveTemplate(live: Deployment, draft: DeploymentDraft): DeploymentDraft {
  const { metadata, spec: livePod } = live.spec?.template ?? {};
  const ordered = <Item extends { name: string }>(
    items: Item[] | undefined,
    theirs: Item[] = [],
  ): Item[] | undefined => {
    const place = ({ name }: Item): number => theirs.findIndex((other) => other.name === name);
    // A variable may refer to earlier ones, and then the order is the author's.
    const isFree = items?.every((item) => place(item) >= 0) && !formatJson(items).includes('$(');
    return isFree ? items?.toSorted((a, b) => place(a) - place(b)) : items;
  };
  const reordered = withPod(draft, (pod) => ({
    ...pod,
    affinity: jsonEqual(partsOf(pod.affinity), partsOf(livePod?.affinity)) ? livePod?.affinity : pod.affinity,
    tolerations: withLiveRepeats(pod.tolerations, livePod?.tolerations),
    volumes: ordered(pod.volumes, livePod?.volumes),
    containers: pod.containers.map((container) => {
      const theirs = livePod?.containers.find(({ name }) => name === container.name);
      return {
        ...container,
        env: ordered(container.env, theirs?.env),
        envFrom: withLiveRepeats(container.envFrom, theirs?.envFrom),
        volumeMounts: ordered(container.volumeMounts, theirs?.volumeMounts),
      };
    }),
  }));
  const [{ spec }, lastApplied] = [reordered, metadata?.annotations?.[LAST_APPLIED]];
  if (!spec || !lastApplied) return reordered;
  const annotations = { ...spec.template.metadata?.annotations, [LAST_APPLIED]: lastApplied };
  return {
    ...reordered,
    spec: { ...spec, template: { ...spec.template, metadata: { ...spec.template.metadata, annotations } } },
  };
}
