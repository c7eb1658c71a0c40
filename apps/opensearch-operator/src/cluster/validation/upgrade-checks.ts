// Whether the nodes may be moved to the spec's version. A data folder that a newer version has opened never goes back.
import { isPodReady } from '@ballast/framework';
import type { Pod } from '@ballast/framework/kinds';
import { skippedRulesOf, type Started } from '../../api/cluster.ts';
import { observeIndexMajors, versionsIn } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { containerOf, hasRun, templatesOf, versionInTag, versionOf } from '../../model/live.ts';
import { poolOf } from '../../model/names.ts';
import { imageOf } from '../../model/spec.ts';
import { compareVersions, majorOf, newestOf, upgradeRefusal } from '../../model/versions.ts';

const MAX_NAMED = 5;

/** The newest version that a node has reported. */
export function newestVersionOf({ resource: { status }, observation, identity }: ClusterContext): string | undefined {
  return newestOf([
    ...versionsIn(observation),
    status?.newestVersion,
    status?.clusterUUID ? undefined : identity?.version,
  ]);
}

/** An image's tag may count someone's own builds. It is believed only where the nodes have reported what their tag says. */
function trustedTag(image: string | undefined, context: ClusterContext): string | undefined {
  const { resource, live, observation, identity } = context;
  const reported = [...versionsIn(observation), resource.status?.version, identity?.version];
  const images = [...[...live.pods, ...templatesOf(live)].map(({ spec }) => containerOf(spec)?.image), identity?.image];
  const tags = images.flatMap((one) => versionInTag(one) ?? []);
  return tags.some((tag) => reported.includes(tag)) ? versionInTag(image) : undefined;
}

const reportedBy = (pod: Pod, { observation }: ClusterContext): string | undefined =>
  observation?.members.find(({ name }) => name === pod.metadata.name)?.version;

function startOf(pod: Pod, context: ClusterContext): Started[] {
  const image = containerOf(pod.spec)?.image ?? '';
  const version = reportedBy(pod, context) ?? trustedTag(image, context) ?? versionOf(pod);
  return version && hasRun(pod) ? [{ image, version }] : [];
}

/** The newest version that has started on some volume, while the nodes' own word does not cover it. */
export function unconfirmedStartOf(context: ClusterContext): Started | undefined {
  const { resource, live } = context;
  const unreported = live.pods.filter((pod) => !reportedBy(pod, context));
  const expected = live.sets.reduce((sum, { spec }) => sum + (spec?.replicas ?? 0), 0);
  if (unreported.length === 0 && expected > 0 && live.pods.filter(poolOf).length >= expected) return undefined;
  const newest = newestVersionOf(context);
  return [resource.status?.started ?? [], unreported.flatMap((pod) => startOf(pod, context))]
    .flat()
    .filter(({ version }) => !newest || compareVersions(version, newest) > 0)
    .sort((a, b) => compareVersions(b.version, a.version))[0];
}

function startRefusal(target: string, field: string, context: ClusterContext): string | undefined {
  const { resource, cluster, live } = context;
  const isSkipped = skippedRulesOf(resource).includes('StartedVersion');
  const starts = [
    ...live.pods.filter((pod) => reportedBy(pod, context)).flatMap((pod) => startOf(pod, context)),
    ...(isSkipped ? [] : [unconfirmedStartOf(context) ?? []].flat()),
  ];
  const newest = newestOf(starts.filter(({ image }) => image !== imageOf(cluster)).map(({ version }) => version));
  return newest && compareVersions(newest, target) > 0
    ? `${field}: a node has started on ${newest}, and its data cannot go back to ${target}; set it to ${newest} or later, and correct what keeps that from running`
    : undefined;
}

/** What the next major version would refuse only after the first node had been restarted on it. */
async function majorRefusal(
  target: string,
  from: string,
  field: string,
  context: ClusterContext,
): Promise<string | undefined> {
  const { cluster, opensearch, observation } = context;
  const index = majorOf(from) === 2 ? cluster.nodePools.findIndex(({ roles }) => roles.includes('search')) : -1;
  if (index >= 0)
    return `spec.nodePools[${index}].roles: on ${target} the role search no longer holds searchable snapshots, and cannot be combined with another; write warm, which restarts nothing on ${from}`;
  const majors = observation && (await observeIndexMajors(opensearch).catch(() => undefined));
  if (!majors)
    return `${field}: OpenSearch does not answer, so its indices cannot be checked for ${target}; wait, or set it back to ${from}`;
  const old = [...majors]
    .filter(([, major]) => major < majorOf(from))
    .map(([name]) => name)
    .sort();
  const named =
    old.slice(0, MAX_NAMED).join(', ') + (old.length > MAX_NAMED ? ` and ${old.length - MAX_NAMED} more` : '');
  return old.length > 0
    ? `${field}: ${target} cannot open indices that were made before ${majorOf(from)}.0; reindex or delete ${named}`
    : undefined;
}

/** Why the nodes cannot be moved to the spec's version and image, if they cannot. */
export async function versionRefusal(context: ClusterContext): Promise<string | undefined> {
  const { resource, cluster, live, observation } = context;
  const { status } = resource;
  // The nodes' own word counts. A ready pod's label stands in for it only until they have given one.
  const running = observation
    ? versionsIn(observation)
    : status?.version
      ? [status.version]
      : live.pods.filter(isPodReady).map(versionOf);
  const seen = [...running, newestVersionOf(context)].flatMap((version) => version || []).sort(compareVersions);
  const all = live.sets.map(({ spec }) => spec?.template);
  // A template's version says nothing of an image that was pinned, so a new image is always checked.
  const isNewImage = all.some((one) => containerOf(one?.spec)?.image !== imageOf(cluster));
  const templates = isNewImage ? [] : all;
  const tag = trustedTag(cluster.general.image, context);
  const byVersion = {
    field: 'spec.general.version',
    target: cluster.general.version,
    current: templates.flatMap((one) => versionOf(one) ?? status?.version ?? []),
  };
  const byImage = tag && {
    field: 'spec.general.image',
    target: tag,
    current: templates.flatMap((one) => versionInTag(containerOf(one?.spec)?.image) ?? []),
  };
  for (const { field, target, current } of byImage ? [byVersion, byImage] : [byVersion]) {
    const why = upgradeRefusal(target, { templates: current, seen, initialized: status?.initialized === true }, field);
    const [oldest = target] = seen;
    const isNewMajor =
      majorOf(target) > majorOf(oldest) &&
      (isNewImage || current.some((version) => majorOf(version) < majorOf(target)));
    const refusal = why ?? (isNewMajor ? await majorRefusal(target, oldest, field, context) : undefined);
    if (refusal) return refusal;
  }
  const { field, target } = byImage || byVersion;
  return startRefusal(target, field, context);
}
