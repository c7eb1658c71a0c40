// Where a Deployment's rollout stands, and what holds it up.
import type { Deployment, Event, Pod } from './kinds.ts';
import { isSameProblem, type PodProblem, problemFromRefusal, podProblemOf } from './pod-problem.ts';

/** Where a Deployment's rollout stands, with a sentence for status. */
export interface Rollout {
  state: 'complete' | 'progressing' | 'stalled';
  /** It names the problem too. */
  message: string;
  /** What holds it up, if that is known. */
  podProblem?: PodProblem;
}

/** What {@link diagnoseRollout} may know beyond the Deployment. Pods and events of other workloads are ignored. */
interface RolloutEvidence {
  pods?: readonly Pod[];
  events?: readonly Event[];
  /** What status says now. Its wording is kept while the problem is the same. */
  reported?: PodProblem;
}

/**
 * Says where a rollout stands: it is complete when no old pod remains and the Deployment is available. It names a refusal of the
 * pods, as by a quota or Pod Security. For scheduling, pulls and crashes, see {@link diagnoseRollout}.
 */
export function rolloutOf(deployment: Deployment): Rollout {
  return diagnoseRollout(deployment, {});
}

/** As {@link rolloutOf}, and it also names the problem that the Deployment's pods and events show. */
export function diagnoseRollout(deployment: Deployment, evidence: RolloutEvidence): Rollout {
  const { pods = [], events = [], reported } = evidence;
  const [state, progress] = progressOf(deployment);
  const message = `Deployment ${deployment.metadata.name} ${progress}`;
  const found =
    state === 'complete' ? undefined : (refusalOf(deployment, events) ?? problemAmongPods(deployment, pods));
  if (!found)
    return { state, message: state === 'stalled' ? `${message}: look at its pods and their events` : message };
  const podProblem = reported && isSameProblem(reported, found) ? reported : found;
  return { state, message: [message, podProblem.summary, podProblem.detail].filter(Boolean).join(': '), podProblem };
}

const isObserved = ({ metadata, status }: Deployment): boolean =>
  (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);

function progressOf(deployment: Deployment): [Rollout['state'], string] {
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, conditions = [] } = deployment.status ?? {};
  const wanted = deployment.spec?.replicas ?? 1;
  if (!isObserved(deployment)) return ['progressing', 'is about to roll out'];
  if (conditions.some(({ reason }) => reason === 'ProgressDeadlineExceeded'))
    return ['stalled', 'passed its progress deadline'];
  if (replicas > updatedReplicas) return ['progressing', 'still has pods of an older revision'];
  const available = conditions.some(({ type, status }) => type === 'Available' && status === 'True');
  // With `maxUnavailable: 1`, a Deployment of one pod calls itself available while that pod crashes.
  return available && updatedReplicas >= wanted && availableReplicas >= Math.min(wanted, 1)
    ? ['complete', 'is available']
    : ['progressing', `has ${availableReplicas} of ${wanted} pods available`];
}

/** A ReplicaSet is named after its Deployment and a hash. Selectors do not tell: many operators share theirs. */
function isReplicaSetOf({ metadata }: Deployment, { kind, name = '' }: { kind?: string; name?: string }): boolean {
  return kind === 'ReplicaSet' && name.slice(0, name.lastIndexOf('-')) === metadata.name;
}

function refusalOf(deployment: Deployment, events: readonly Event[]): PodProblem | undefined {
  const conditions = deployment.status?.conditions ?? [];
  const noReplicaSet = conditions.find(({ reason }) => reason === 'ReplicaSetCreateError');
  if (noReplicaSet) return problemFromRefusal(noReplicaSet.message ?? '');
  const failure = conditions.find(({ type, reason }) => type === 'ReplicaFailure' && reason === 'FailedCreate');
  if (!failure || !isObserved(deployment)) return undefined;
  // The condition keeps the first refusal for as long as any lasts. Only events tell that another has taken its place.
  const timeOf = (time: Date | string | undefined): number => new Date(time ?? 0).getTime();
  const [latest] = events
    .filter(({ reason, involvedObject }) => reason === 'FailedCreate' && isReplicaSetOf(deployment, involvedObject))
    .filter(({ lastTimestamp }) => timeOf(lastTimestamp) >= timeOf(failure.lastTransitionTime))
    .sort(
      (a, b) =>
        timeOf(b.lastTimestamp) - timeOf(a.lastTimestamp) ||
        Number(b.metadata.resourceVersion) - Number(a.metadata.resourceVersion),
    );
  return problemFromRefusal(latest?.message ?? failure.message ?? '');
}

/** Only the newest revision counts: the crash of an old pod may be what the rollout is about to fix. */
function problemAmongPods(deployment: Deployment, pods: readonly Pod[]): PodProblem | undefined {
  if (!isObserved(deployment) || !deployment.status?.updatedReplicas) return undefined;
  const replicaSetOf = ({ metadata }: Pod): string | undefined =>
    metadata.ownerReferences?.find((owner) => isReplicaSetOf(deployment, owner))?.name;
  const images = deployment.spec?.template.spec?.containers.map(({ image }) => image) ?? [];
  // Creation times have whole seconds, so the images settle a tie.
  const rank = ({ metadata, spec }: Pod): string =>
    `${metadata.creationTimestamp ?? ''} ${spec?.containers.some(({ image }) => !images.includes(image)) ? 0 : 1}`;
  const its = pods
    .filter((pod) => replicaSetOf(pod) && !pod.metadata.deletionTimestamp && pod.status?.phase !== 'Failed')
    .sort((a, b) => rank(b).localeCompare(rank(a)));
  const newest = its[0] && replicaSetOf(its[0]);
  return its
    .filter((pod) => replicaSetOf(pod) === newest)
    .flatMap((pod) => podProblemOf(pod) ?? [])
    .sort((a, b) => a.summary.localeCompare(b.summary))[0];
}
