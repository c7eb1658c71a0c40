// Finds the parts of an answer that might be otherwise if every catalog could be read.
import { describeProblem } from '../catalog/content/model.ts';
import { describeConstraint } from '../model/requirement.ts';
import type { Candidate, Goal } from './candidate.ts';
import type { Source } from './request.ts';
import type { Choice, Refutation } from './search.ts';

/** Why a part of a catalog that may hold this package cannot be read, if there is one. */
export function damageTo({ catalog }: Pick<Source, 'catalog'>, packageName: string | undefined): string | undefined {
  const unreadable = catalog.problems.filter(({ severity }) => severity === 'unreadable');
  const cause = unreadable.find((one) => one.packageName === packageName) ?? unreadable.find((one) => !one.packageName);
  return cause && describeProblem(cause);
}

/** Why a choice is in doubt: a better option may be hidden, or a better one was refuted for lack of something hidden. */
export function doubtAbout(chosen: Candidate, { goal, attempts }: Choice): string | undefined {
  if (goal.doubt && goal.options.indexOf(chosen) >= goal.doubt.from) return describeDoubt(goal);
  return doubtIn(attempts.map(({ refutation }) => refutation));
}

export function doubtIn(refutations: readonly Refutation[]): string | undefined {
  const agenda = new Set(refutations);
  for (const refutation of agenda) {
    if (!('goal' in refutation)) continue;
    if (refutation.goal.doubt) return describeDoubt(refutation.goal);
    for (const attempt of refutation.attempts) agenda.add(attempt.refutation);
  }
  return undefined;
}

function describeDoubt({ doubt, owner, requirement }: Goal): string {
  const need = `${owner?.operator.name ?? ''} requires ${requirement ? describeConstraint(requirement).slice(0, 300) : ''}`;
  return `${need}. CatalogSource ${doubt?.catalog ?? ''} cannot be read, and may be the one to offer that. Its status says why: correct it, or delete it.`;
}
