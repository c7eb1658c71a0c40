import { expect, test } from 'vitest';
import { diagnoseRollout, rolloutOf } from './rollout.ts';
import { podProblemOf, describePodProblem } from './pod-problem.ts';

const deployment = (status) => ({
  metadata: { name: 'web', generation: 1 },
  spec: { template: { spec: { containers: [{ name: 'app', image: 'app:2' }] } } },
  status: { observedGeneration: 1, replicas: 1, updatedReplicas: 1, ...status },
});
const pod = (container, { owner = 'web-abc', image = 'app:2', creationTimestamp = '2026-01-01T00:00:00Z' } = {}) => ({
  metadata: { name: 'one', creationTimestamp, ownerReferences: [{ kind: 'ReplicaSet', name: owner }] },
  spec: { containers: [{ name: 'app', image }] },
  status: { containerStatuses: [{ name: 'app', ready: false, restartCount: 0, ...container }] },
});
const waiting = (reason, message) => ({ state: { waiting: { reason, message } } });
const killed = { terminated: { exitCode: 137, reason: 'OOMKilled' } };
const running = { state: { running: {} } };
const looping = { ...waiting('CrashLoopBackOff', 'back-off 40s'), lastState: killed, restartCount: 3 };
const OOM = 'container app keeps crashing (exit code 137, OOMKilled)';

test.each([
  ['starts', waiting('ContainerCreating'), undefined],
  ['has exited once', { state: killed }, undefined],
  ['has its second try', { ...running, lastState: killed, restartCount: 1 }, undefined],
  ['has recovered', { ...running, lastState: killed, restartCount: 9, ready: true }, undefined],
  ['has exited again', { state: killed, restartCount: 1 }, OOM],
  ['backs off', looping, OOM],
  ['has another try', { ...looping, ...running }, OOM],
  ['has no image', waiting('InvalidImageName'), 'container app cannot pull image app:2'],
  [
    'lost its Secret after a crash',
    { ...looping, ...waiting('CreateContainerConfigError') },
    'container app cannot be started (CreateContainerConfigError)',
  ],
])('a container that %s', (_, container, summary) => {
  expect(podProblemOf(pod(container))?.summary).toBe(summary);
});

test('the sentence on a pod has no back-off time, and there is none while it runs', () => {
  expect(describePodProblem(pod(looping))).toBe(`one does not start: ${OOM}`);
  expect(describePodProblem(pod({ ...looping, ...running }))).toBeUndefined();
});

test.each([
  ['another Deployment', [pod(looping, { owner: 'web-admin-abc' })]],
  ['an older revision', [pod(looping, { owner: 'web-old', creationTimestamp: '2025-01-01T00:00:00Z' }), pod(running)]],
  ['an older revision of the same second', [pod(looping, { owner: 'web-old', image: 'app:1' }), pod(running)]],
])('the crash of a pod of %s is not the cause', (_, pods) => {
  expect(diagnoseRollout(deployment(), { pods }).podProblem).toBeUndefined();
});

test('what was reported stays while only numbers change, and goes when the words do', () => {
  const after = (message, reported) =>
    diagnoseRollout(deployment(), { pods: [pod(waiting('ErrImagePull', message))], reported }).podProblem;
  const first = after('read tcp 10.0.0.1:40001: reset');
  expect(after('read tcp 10.0.0.1:40977: reset', first)).toBe(first);
  expect(after('unauthorized', first).detail).toBe('unauthorized');
});

test('a refusal is named from the Deployment alone, also after its deadline', () => {
  const conditions = [
    { type: 'Progressing', reason: 'ProgressDeadlineExceeded' },
    { type: 'ReplicaFailure', reason: 'FailedCreate', message: 'admission webhook "policy" denied the request' },
  ];
  expect(rolloutOf(deployment({ conditions }))).toMatchObject({
    state: 'stalled',
    message: expect.stringMatching(/deadline: the API server refuses its pods: admission webhook "policy" denied/),
    podProblem: { cause: 'Refused' },
  });
});

test('a Deployment that allows its only pod to be unavailable is not complete without it', () => {
  const conditions = [{ type: 'Available', status: 'True' }];
  expect(rolloutOf(deployment({ conditions })).state).toBe('progressing');
  expect(rolloutOf(deployment({ conditions, availableReplicas: 1 })).state).toBe('complete');
});
