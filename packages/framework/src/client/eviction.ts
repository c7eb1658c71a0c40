import { Pod } from '../core/api/kinds.ts';
import { keyOf, type ObjectRef } from '../core/api/object.ts';
import { budgetRefusalOf, isNotFound, isUidMismatch, namingRight } from './api-error.ts';
import { objectPath } from './paths.ts';
import type { ApiRequest } from './transport.ts';

/** What came of an eviction. `gone` means that there was no such pod. `blocked` has the disruption budget's reason. */
export type Eviction = { outcome: 'evicted' | 'gone' } | { outcome: 'blocked'; message: string };

export function evictionRequest(pod: ObjectRef & { uid: string }, gracePeriodSeconds?: number): ApiRequest {
  const { name, namespace, uid } = pod;
  // A StatefulSet's next pod has the same name.
  if (!uid) throw new TypeError(`Evicting Pod ${keyOf(pod)} needs its uid. Pass the pod's metadata.`);
  const deleteOptions = { gracePeriodSeconds, preconditions: { uid } };
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace }, deleteOptions };
  return { method: 'POST', path: objectPath(Pod, pod, 'eviction'), body };
}

/** The answer that a refusal amounts to. It throws for one that is an error. */
export function refusedEviction(error: unknown): Eviction {
  const message = budgetRefusalOf(error);
  if (message !== undefined) return { outcome: 'blocked', message };
  if (isNotFound(error) || isUidMismatch(error)) return { outcome: 'gone' };
  return namingRight("allow(Pod, 'evict')")(error);
}
