import { type Deployment, Event, Pod } from '../core/api/kinds.ts';
import { diagnoseRollout, type Rollout, rolloutOf } from '../core/api/rollout.ts';
import type { PodProblem } from '../core/api/pod-problem.ts';
import type { Client } from './client.ts';

/**
 * Diagnoses a rollout from its pods and events as they are now, for an operator that does not cache them. It needs the
 * right to list both, and reads nothing once the rollout is complete. No watch tells of a change: ask again.
 */
export async function readRollout(client: Client, deployment: Deployment, reported?: PodProblem): Promise<Rollout> {
  const { metadata, spec, status } = deployment;
  const rollout = rolloutOf(deployment);
  if (rollout.state === 'complete' || !spec) return rollout;
  if (rollout.podProblem)
    return diagnoseRollout(deployment, { reported, events: await refusalsIn(client, metadata.namespace) });
  if (!status?.updatedReplicas) return rollout;
  const pods = await client.list(Pod, { namespace: metadata.namespace, selector: spec.selector });
  return diagnoseRollout(deployment, { reported, pods });
}

function refusalsIn(client: Client, namespace: string | undefined): Promise<Event[]> {
  return client.list(Event, { namespace, fields: { 'involvedObject.kind': 'ReplicaSet', reason: 'FailedCreate' } });
}
