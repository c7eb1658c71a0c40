import type { Candidate, Goal } from './candidate.ts';
import type { Answer } from './search.ts';

/** Drops each dependency whose requirements a later choice also meets, so that nothing needless is installed. */
export function pruned({ chosen, goals }: Answer): Answer {
  const byOwner = Map.groupBy(goals, ({ owner }) => owner);
  const providers = new Map(goals.map((goal) => [goal, goal.options.filter((option) => chosen.has(option))]));

  /** What the Subscriptions reach within `allowed`, or nothing if that leaves a goal unmet. */
  const reachedWithin = (allowed: ReadonlySet<Candidate>): Set<Candidate> | undefined => {
    const reached = new Set<Candidate>();
    const agenda: Goal[] = [...(byOwner.get(undefined) ?? [])];
    for (const goal of agenda) {
      const options = providers.get(goal)?.filter((option) => allowed.has(option)) ?? [];
      const [first] = options;
      if (!first) return undefined;
      if (options.some((option) => reached.has(option))) continue;
      reached.add(first);
      agenda.push(...(byOwner.get(first) ?? []));
    }
    return reached;
  };

  let kept = new Set(chosen.keys());
  const hasAlternative = [...chosen].filter(([, { goal }]) => goal.owner && (providers.get(goal)?.length ?? 0) > 1);
  for (let before = Infinity; hasAlternative.length > 0 && kept.size < before;) {
    before = kept.size;
    for (const candidate of [...kept].reverse()) kept = reachedWithin(kept.difference(new Set([candidate]))) ?? kept;
  }
  return {
    chosen: new Map([...chosen].filter(([candidate]) => kept.has(candidate))),
    goals: goals.filter(({ owner }) => !owner || kept.has(owner)),
  };
}
