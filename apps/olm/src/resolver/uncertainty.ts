// Finds the parts of an answer that might be otherwise if every catalog could be read.
import { describeConstraint } from '../model/requirement.ts';
import type { Candidate, Goal } from './candidate.ts';
import type { Choice, Conflict } from './search.ts';

/** Why a choice is uncertain: an unreadable catalog may hold a better option, or a dependency of a better one. */
export function uncertaintyAbout(chosen: Candidate, { goal, attempts }: Choice): string | undefined {
  if (goal.uncertainty && goal.options.indexOf(chosen) >= goal.uncertainty.from) return describeUncertainty(goal);
  return uncertaintyIn(attempts.map(({ conflict }) => conflict));
}

export function uncertaintyIn(conflicts: readonly Conflict[]): string | undefined {
  const agenda = new Set(conflicts);
  for (const conflict of agenda) {
    if (!('goal' in conflict)) continue;
    if (conflict.goal.uncertainty) return describeUncertainty(conflict.goal);
    for (const attempt of conflict.attempts) agenda.add(attempt.conflict);
  }
  return undefined;
}

function describeUncertainty({ uncertainty, owner, requirement }: Goal): string {
  const need = `${owner?.operator.name ?? ''} requires ${requirement ? describeConstraint(requirement).slice(0, 300) : ''}`;
  return `${need}. CatalogSource ${uncertainty?.catalog ?? ''} cannot be read, and may be the one to offer that. Its status says why: correct it, or delete it.`;
}
