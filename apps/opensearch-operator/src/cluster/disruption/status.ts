// What status says of cordons and evictions.
import { abridge } from '@ballast/framework';
import type { ConditionReason, Context } from '../../context/cluster-context.ts';
import { NEEDS_MACHINES } from '../../context/machines.ts';
import { describeWait } from '../rollout/facts.ts';
import type { Rollout } from '../rollout/reconcile.ts';
import { type Cordon, type Cordons, NO_CORDONS } from './cordons.ts';
import { EVICTED } from './preparation.ts';
import type { Budgets } from './reconcile.ts';

const MAX_NAMED = 5;
const FATES: Record<Cordon['kind'], string> = {
  movable: 'is to move off',
  stranded: 'could start on no other machine, and stays until it is evicted from',
  tolerated: 'tolerates the cordon, and stays until it is evicted from',
  leftToEviction: 'has neither a shard nor a vote, and stays until it is evicted from',
  kept: 'is not moved off',
  waiting: 'cannot start until you uncordon',
};

function listOf(items: readonly string[], separator: string): string {
  return abridge(items, MAX_NAMED).join(separator);
}

/** Sets the conditions Cordoned, EvictionsHeld and BudgetYielded. */
export function reportEvictions(
  { cordons, budgets, rollout }: { cordons?: Cordons; budgets?: Budgets; rollout?: Rollout },
  { status }: Context,
): void {
  status.flag('Cordoned', cordons && describeCordons(cordons, rollout));
  if (!budgets) return;
  status.flag('EvictionsHeld', describeHolds(budgets, cordons ?? NO_CORDONS));
  const message = `Evictions are governed by PodDisruptionBudget ${budgets.theirs.join(', ')}. The operator keeps none of its own for the pools that this selects, so health does not hold their evictions back`;
  status.flag('BudgetYielded', budgets.theirs.length > 0 ? { reason: 'OtherBudgetSelectsPods', message } : undefined);
}

function describeCordons({ pods }: Cordons, rollout: Rollout | undefined): ConditionReason | undefined {
  if (pods.size === 0) return undefined;
  const fates = [...pods].map(
    ([name, { kind, machine, why }]) => `${name} ${FATES[kind]} ${machine}${why ? `, since ${why}` : ''}`,
  );
  const { stuck, excluded } = rollout?.ledger ?? {};
  const kept = excluded?.filter((name) => pods.has(name)) ?? [];
  const shards = stuck
    ? [`Shards cannot move: ${stuck.why}`]
    : kept.length > 0
      ? [`Shards are kept off ${listOf(kept, ', ')}`]
      : [];
  return { reason: 'MachineCordoned', message: [listOf(fates, '; '), ...shards].join('. ') };
}

function describeHolds({ holds }: Budgets, { canSeeMachines }: Cordons): ConditionReason | undefined {
  if (holds.size === 0) return undefined;
  const byCause = Map.groupBy([...holds.keys()].sort(), (name) => holds.get(name) ?? '');
  const causes = [...byCause].map(([why, names]) => `${listOf(names, ', ')}: ${why}`);
  const right = canSeeMachines ? [] : [`Moving pods off cordoned machines ${NEEDS_MACHINES}`];
  return { reason: 'NotSafeToEvict', message: [listOf(causes, '. '), ...right].join('. ') };
}

/**
 * For the condition Progressing, while cordons or an eviction are all that the rollout is busy with.
 * `earlier` is the reason that it had last.
 */
export function describeMoves(
  { facts, hold, ledger }: Rollout,
  { pods }: Cordons,
  earlier?: string,
): ConditionReason | undefined {
  const due = facts.nodes.filter(({ intent, pod }) => intent !== 'stays' || pod?.isOutdated);
  if (due.some(({ name, intent }) => intent !== 'stays' || pods.get(name)?.kind !== 'movable')) return undefined;
  const moving =
    due.length > 0 || ledger.drainSince === undefined ? due.map(({ name }) => name) : (ledger.excluded ?? []);
  const detail = hold ? `. ${hold.node} is held by the rule ${hold.rule}: ${hold.why}` : '';
  if (moving.length > 0) {
    const what = due.length > 0 ? 'Moving' : 'Moving the shards of';
    return { reason: 'LeavingMachine', message: `${what} ${listOf(moving, ', ')} off a cordoned machine${detail}` };
  }
  if (ledger.limit?.uid === EVICTED) {
    const message = `${ledger.limit.node} was evicted. Its shards are not rebuilt elsewhere for ten minutes`;
    return { reason: 'AwaitingEvictedPod', message };
  }
  const away = earlier === 'LeavingMachine' && facts.nodes.find(({ pod }) => !pod?.isReady || pod.isTerminating);
  return away ? { reason: earlier, message: `The last pod is moving: ${describeWait(away)}` } : undefined;
}
