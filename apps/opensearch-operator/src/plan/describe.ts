// What a dry run means for a cluster's nodes.
import { isOfKind, jsonEqual, type RecordedChange } from '@ballast/framework';
import { StatefulSet } from '@ballast/framework/kinds';
import type { Facts, NodeFacts } from '../cluster/rollout/facts.ts';
import { poolOf } from '../model/names.ts';

/** No pod reacts in a dry run, so what becomes of the pods is read off their StatefulSets. */
export function describeNodes({ nodes, budget }: Facts, changes: readonly RecordedChange[]): string[] {
  const rolling = changes.flatMap(({ before, after }) =>
    isOfKind(StatefulSet, before) &&
    isOfKind(StatefulSet, after) &&
    !jsonEqual(before.spec?.template, after.spec?.template)
      ? [poolOf(after)]
      : [],
  );
  const say = (verb: string, applies: (node: NodeFacts) => unknown): string[] => {
    const names = nodes.filter(applies).map(({ name }) => name);
    return names.length > 0 ? [`${verb.padEnd(8)} ${names.join(', ')}`] : [];
  };
  const restarts = ({ intent, pod, pool }: NodeFacts): unknown =>
    intent === 'stays' && pod && (pod.isOutdated || rolling.includes(pool));
  // Which pods go together depends on where the shards are by then, so only the bound is known.
  const most = Math.min(budget, nodes.filter((node) => restarts(node) && !node.isExempt).length);
  return [
    ...say('add', ({ intent, pod }) => intent === 'stays' && !pod),
    ...say('restart', restarts),
    ...(most > 1 ? [`budget   up to ${most} pods at once, where each shard keeps a copy and the quorum holds`] : []),
    ...say('remove', ({ intent }) => intent === 'leaves'),
  ];
}
