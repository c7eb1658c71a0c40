import { groupKindOf } from '../core/api/group-kind.ts';
import type { Operator } from './operator.ts';

/** What an operator's Lease says of it, so that `ballast why` can find the leader for a kind. */
export function leaseMarksOf({
  name,
  controllers,
}: Operator): Record<'labels' | 'annotations', Record<string, string>> {
  const kinds = new Set(controllers.map(({ kind }) => groupKindOf(kind)));
  return { labels: { 'ballast.dev/operator': name }, annotations: { 'ballast.dev/reconciles': [...kinds].join() } };
}
