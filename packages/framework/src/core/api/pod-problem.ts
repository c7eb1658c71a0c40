// Why a pod is not created, scheduled, pulled or started.
import type { Pod } from './kinds.ts';

const CAUSES = [
  'Quota',
  'PodSecurity',
  'LimitRange',
  'ServiceAccount',
  'Refused',
  'Unschedulable',
  'ImagePull',
  'ContainerSetup',
  'Crash',
] as const;

/** What keeps a pod from running. `Refused` is any other refusal by the API server, such as a webhook's. */
export type PodProblemCause = (typeof CAUSES)[number];

/** Whether a text, such as a reason read back from status, is a {@link TroubleCause}. */
export function isPodProblemCause(text: string): text is PodProblemCause {
  return CAUSES.some((cause) => cause === text);
}

/** Why a pod does not run, with text for status. */
export interface PodProblem {
  cause: PodProblemCause;
  /** It has no pod name, restart count or back-off time, so it stays the same through every retry. */
  summary: string;
  /** What Kubernetes or the container said. It may be empty, and may differ from one retry to the next. */
  detail: string;
}

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

/** Reasons for which a container waits in the ordinary course of starting. */
const STARTING = ['ContainerCreating', 'PodInitializing'];
const PULL_FAILURES = [
  'ErrImagePull',
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'InvalidImageName',
  'ImageInspectError',
  'RegistryUnavailable',
  'SignatureValidationFailed',
];
const MAX_OUTPUT = 500;

/** Admission plugins have no code of their own, so their words are all that tells them apart. */
const REFUSALS: [RegExp, PodProblemCause, string][] = [
  [/(exceeded|failed|insufficient|unknown for) quota/, 'Quota', 'a ResourceQuota refuses its pods'],
  [/violates PodSecurity/, 'PodSecurity', "the namespace's Pod Security level refuses its pods"],
  [/(usage|limit to request ratio) per (Container|Pod) is/, 'LimitRange', 'a LimitRange refuses its pods'],
  [/error looking up service account/, 'ServiceAccount', 'the ServiceAccount of its pods is missing'],
];

/** Reads the API server's refusal to create a pod or a ReplicaSet, as a condition or an event quotes it. */
export function problemFromRefusal(text: string): PodProblem {
  // Each attempt has a pod name of its own.
  const detail = text.replace(/^.*?pods "[^"]*" is forbidden: |^.*?Error creating: (?!pods ")/, '');
  const [, cause = 'Refused', summary = 'the API server refuses its pods'] =
    REFUSALS.find(([pattern]) => pattern.test(text)) ?? [];
  return { cause, summary, detail };
}

/** Why a pod does not run, if something is wrong. A crash loop counts throughout, also while the container briefly runs. */
export function podProblemOf({ metadata, spec, status = {} }: Pod): PodProblem | undefined {
  if (metadata.deletionTimestamp) return undefined;
  const declared = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  const inContainers = (role: string, containers: readonly ContainerStatus[] = []): PodProblem[] =>
    containers.flatMap((one) => {
      // The runtime spells the image in its own way.
      const image = declared.find(({ name }) => name === one.name)?.image ?? one.image;
      return containerTrouble(`${role} ${one.name}`, { ...one, image }) ?? [];
    });
  const unscheduled = status.conditions?.find(({ reason }) => reason === 'Unschedulable');
  if (unscheduled)
    return { cause: 'Unschedulable', summary: 'a pod cannot be scheduled', detail: unscheduled.message?.trim() ?? '' };
  return [
    ...inContainers('init container', status.initContainerStatuses),
    ...inContainers('container', status.containerStatuses),
  ][0];
}

const isBlocked = ({ state }: ContainerStatus): boolean =>
  state?.waiting !== undefined && !STARTING.includes(state.waiting.reason ?? '');

function containerTrouble(subject: string, container: ContainerStatus): PodProblem | undefined {
  const { reason = '', message = '' } = container.state?.waiting ?? {};
  if (PULL_FAILURES.includes(reason)) {
    // The kubelet alternates between the error and a note that it is backing off, which may quote the error.
    const detail = message.replace(/^Back-off pulling image "[^"]*"(: \w+: )?/, '');
    return { cause: 'ImagePull', summary: `${subject} cannot pull image ${container.image}`, detail };
  }
  const crash = crashOf(subject, container);
  if (!isBlocked(container) || (crash && ['CrashLoopBackOff', 'RunContainerError'].includes(reason))) return crash;
  return reason === 'CrashLoopBackOff'
    ? { cause: 'Crash', summary: `${subject} keeps crashing`, detail: message }
    : { cause: 'ContainerSetup', summary: `${subject} cannot be started (${reason})`, detail: message };
}

function crashOf(subject: string, container: ContainerStatus): PodProblem | undefined {
  const { state, lastState, ready, restartCount } = container;
  const end = state?.terminated ?? lastState?.terminated;
  // One exit is no loop: the kubelet starts the container again at once.
  const isLoop = isBlocked(container) || restartCount >= (state?.terminated ? 1 : 2);
  if (!end || ready || !isLoop) return undefined;
  const how = `exit code ${end.exitCode}${end.reason && end.reason !== 'Error' ? `, ${end.reason}` : ''}`;
  return { cause: 'Crash', summary: `${subject} keeps crashing (${how})`, detail: tailOf(end.message ?? '') };
}

/** Whole lines where it can, so that a longer number in one does not move the cut. */
function tailOf(output: string): string {
  const text = output.trim();
  return text.length > MAX_OUTPUT ? text.slice(-MAX_OUTPUT).replace(/^.*\n/, '') : text;
}

/** A sentence on why a pod cannot be scheduled, pulled or started right now. There is none while its containers run. */
export function describePodProblem(pod: Pod): string | undefined {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const podProblem = podProblemOf(pod);
  if (!podProblem) return undefined;
  if (podProblem.cause === 'Crash' && ![...initContainerStatuses, ...containerStatuses].some(isBlocked))
    return undefined;
  return `${pod.metadata.name} does not start: ${podProblem.detail || podProblem.summary}`;
}

/** Causes whose numbers are the point. In the others they are times, ports, addresses and counts. */
const EXACT: PodProblemCause[] = ['Quota', 'LimitRange'];

/** Whether `now` tells nothing that `before` did not. A status that keeps `before` then is not written at each retry. */
export function isSameProblem(before: PodProblem, now: PodProblem): boolean {
  if (before.cause !== now.cause || before.summary !== now.summary) return false;
  const wording = (text: string): string =>
    EXACT.includes(now.cause) ? text : text.replace(/\w+/g, (word) => (/\d/.test(word) ? '0' : word));
  return now.detail === '' || wording(before.detail) === wording(now.detail);
}
