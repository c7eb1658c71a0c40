// Whether the nodes may move to the spec's version. Data that a newer version has opened can never be read by an older
// one.
import { isPodReady } from '@ballast/framework';
import type { Pod } from '@ballast/framework/kinds';
import { skippedRulesOf, type Started } from '../../api/cluster.ts';
import { observeIndexMajors, versionsIn } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { containerOf, hasRun, replicasIn, templatesOf, versionInTag, versionOf } from '../../model/live.ts';
import { poolOf } from '../../model/names.ts';
import { imageOf } from '../../model/spec.ts';
import { compareVersions, isFloating, majorOf, newestOf, upgradeRefusal } from '../../model/versions.ts';
import { someOf } from '../../snapshots/progress.ts';

/** The newest version that a node has reported. */
export function newestVersionOf({ resource: { status }, observation, identity }: ClusterContext): string | undefined {
  const recorded = status?.clusterUUID ? undefined : identity?.version;
  return newestOf([...versionsIn(observation), status?.newestVersion, recorded]);
}

/**
 * A custom image's tag may be a build number. Tags count as versions only if a node has reported the version of its
 * tag.
 */
function trustedTag(image: string | undefined, context: ClusterContext): string | undefined {
  const { resource, live, observation, identity } = context;
  const reported = [...versionsIn(observation), resource.status?.version, identity?.version];
  const images = [...[...live.pods, ...templatesOf(live)].map(({ spec }) => containerOf(spec)?.image), identity?.image];
  const tags = images.flatMap((one) => versionInTag(one) ?? []);
  return tags.some((tag) => reported.includes(tag)) ? versionInTag(image) : undefined;
}

/**
 * The version that the spec moves the nodes to, while no pod template has moved past the version that they run. A
 * mistyped version that is corrected counts too, if no node has joined with it and a snapshot could be taken.
 */
export function upgradeAboutToBegin(context: ClusterContext): string | undefined {
  const { cluster, resource, live, observation } = context;
  const [running = resource.status?.version] = versionsIn(observation).sort(compareVersions);
  const isNewer = (version: string | undefined): boolean =>
    running !== undefined && version !== undefined && compareVersions(version, running) > 0;
  const templates = templatesOf(live).map((one) => trustedTag(containerOf(one.spec)?.image, context) ?? versionOf(one));
  const target = trustedTag(cluster.general.image, context) ?? cluster.general.version;
  const isWhole = observation !== undefined && observation.health !== 'red' && !versionsIn(observation).some(isNewer);
  const hasBegun = isWhole ? templates.includes(target) : templates.some(isNewer);
  return templates.length > 0 && !hasBegun && isNewer(target) ? target : undefined;
}

const reportedBy = (pod: Pod, { observation }: ClusterContext): string | undefined =>
  observation?.members.find(({ name }) => name === pod.metadata.name)?.version;

function startOf(pod: Pod, context: ClusterContext): Started[] {
  const image = containerOf(pod.spec)?.image ?? '';
  const version = reportedBy(pod, context) ?? trustedTag(image, context) ?? versionOf(pod);
  return version && hasRun(pod) ? [{ image, version }] : [];
}

/** A newer version that some pod has started on without joining. It may have upgraded its data all the same. */
export function unconfirmedStartOf(context: ClusterContext): Started | undefined {
  const { resource, live } = context;
  const unreported = live.pods.filter((pod) => !reportedBy(pod, context));
  const expected = replicasIn(live);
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

/** What would stop a node on the next major version. Unchecked, it shows only after a restart that cannot be undone. */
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
  const old = [...majors].flatMap(([name, major]) => (major < majorOf(from) ? [name] : []));
  return old.length > 0
    ? `${field}: ${target} cannot open indices that were made before ${majorOf(from)}.0; reindex or delete ${someOf(old)}`
    : undefined;
}

/** From 3.5.0, the tag `3` could be an upgrade without its snapshot, or an older image that some machine has kept. */
function floatingRefusal({ cluster: { general }, live }: ClusterContext, seen: string[]): string | undefined {
  const isCovered = (version: string | undefined): boolean =>
    version !== undefined && !isFloating(version) && compareVersions(version, general.version) === 0;
  const running = seen.findLast(isCovered);
  return running && isFloating(general.version) && !general.image && templatesOf(live).map(versionOf).some(isCovered)
    ? `spec.general.version: nodes run ${running}, and the tag ${general.version} may be older or newer; write three numbers`
    : undefined;
}

/** Why the nodes cannot be moved to the spec's version and image, if they cannot. */
export async function versionRefusal(context: ClusterContext): Promise<string | undefined> {
  const { resource, cluster, live, observation } = context;
  const { status } = resource;
  // The versions that nodes report count. Ready pods' annotations are used only until a version has been reported.
  const stored = status?.version ? [status.version] : live.pods.filter(isPodReady).map(versionOf);
  const running = observation ? versionsIn(observation) : stored;
  const seen = [...running, newestVersionOf(context)].flatMap((version) => version || []).sort(compareVersions);
  const all = live.sets.map(({ spec }) => spec?.template);
  // A template's version says nothing of an image that was pinned, so a new image is always checked.
  const isNewImage = all.some((one) => containerOf(one?.spec)?.image !== imageOf(cluster));
  const templates = isNewImage ? [] : all;
  const tag = trustedTag(cluster.general.image, context);
  const versions = templates.flatMap((one) => versionOf(one) ?? status?.version ?? []);
  const tags = templates.flatMap((one) => versionInTag(containerOf(one?.spec)?.image) ?? []);
  const byVersion = { field: 'spec.general.version', target: cluster.general.version, current: versions };
  const byImage = tag && { field: 'spec.general.image', target: tag, current: tags };
  for (const { field, target, current } of byImage ? [byVersion, byImage] : [byVersion]) {
    const why = upgradeRefusal(target, { templates: current, seen, initialized: status?.initialized === true });
    if (why) return `${field}: ${why}`;
    const [oldest = target] = seen;
    const isOlder = (version: string): boolean => majorOf(version) < majorOf(target);
    const isNewMajor = isOlder(oldest) && (isNewImage || current.some(isOlder));
    const refusal = isNewMajor && (await majorRefusal(target, oldest, field, context));
    if (refusal) return refusal;
  }
  const { field, target } = byImage || byVersion;
  return floatingRefusal(context, seen) ?? startRefusal(target, field, context);
}
