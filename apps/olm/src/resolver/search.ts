// A depth-first search in order of preference, so that the first answer is the best. It uses conflict-directed
// backjumping and learning: at a dead end it jumps back to the latest choice that caused it, and remembers the
// conflict. That conflict is also the explanation that users read, which no SAT library would give.
import type { Candidate, Goal, Obstacle } from './candidate.ts';
import { isIndexed } from './providers.ts';
import type { Pausable } from './request.ts';

/** A step is one look at one candidate. A requirement that has no index costs `scan` steps. */
export const SEARCH_LIMITS = { steps: 1_000_000, choices: 1000, scan: 1000 } as const;
const STEPS_PER_YIELD = 5000;

/** Why the `causes` cannot all be chosen. `explain` turns it into the message that users read. */
export type Conflict = { causes: ReadonlySet<Candidate> } & (
  { obstacle: Obstacle } | { competitor: Candidate; uniqueKey: string } | { goal: Goal; attempts: Attempt[] }
);

export interface Attempt {
  option: Candidate;
  conflict: Conflict;
}

/** Why a candidate is in the answer, and why the options before it are not. */
export interface Choice {
  goal: Goal;
  attempts: Attempt[];
}

export interface Answer {
  /** In the order in which they were chosen. */
  chosen: Map<Candidate, Choice>;
  /** Every goal that they meet. */
  goals: Goal[];
}

/** What a search needs to know about candidates. */
interface Rules {
  obstacleTo(candidate: Candidate): Obstacle | undefined;
  needsOf(candidate: Candidate): Pausable<Goal[]>;
}

class SearchLimitError extends Error {}

/** Finds an answer that meets every goal, or the conflict that prevents one. It gives up at `SEARCH_LIMITS`. */
export function* search(goals: readonly Goal[], rules: Rules): Pausable<Answer | Conflict | 'over budget'> {
  const state = new Search(goals, rules);
  try {
    return (yield* state.meetFrom(0)) ?? state.answer;
  } catch (error) {
    if (error instanceof SearchLimitError) return 'over budget';
    throw error;
  }
}

class Search {
  readonly answer: Answer;
  readonly #rules: Rules;
  readonly #holders = new Map<string, Candidate[]>();
  readonly #learnedConflicts = new Map<Candidate, Conflict[]>();
  readonly #scanned = new Set<unknown>();
  #steps = 0;
  #nextYield = STEPS_PER_YIELD;

  constructor(goals: readonly Goal[], rules: Rules) {
    this.answer = { chosen: new Map(), goals: [...goals] };
    this.#rules = rules;
  }

  /** Returns nothing once all goals from `start` on are met. */
  *meetFrom(start: number): Pausable<Conflict | undefined> {
    const { goals, chosen } = this.answer;
    let position = start;
    let goal = goals[position];
    while (goal && this.#isMet(goal)) goal = goals[++position];
    if (!goal) return undefined;
    if (chosen.size >= SEARCH_LIMITS.choices) throw new SearchLimitError();

    const attempts: Attempt[] = [];
    for (const option of goal.options) {
      this.#spend(1);
      if (this.#steps >= this.#nextYield) {
        this.#nextYield = this.#steps + STEPS_PER_YIELD;
        yield;
      }
      const conflict = this.#ruledOut(option) ?? (yield* this.#try(option, { goal, attempts }, position));
      // Backjump: if this option is not a cause of the conflict, the other options would fail in the same way.
      if (!conflict?.causes.has(option)) return conflict;
      attempts.push({ option, conflict });
    }
    return this.#exhausted(goal, attempts);
  }

  #exhausted(goal: Goal, attempts: Attempt[]): Conflict {
    const causes = new Set(goal.owner ? [goal.owner] : []);
    for (const { option, conflict } of attempts) {
      this.#spend(conflict.causes.size);
      for (const cause of conflict.causes) if (cause !== option) causes.add(cause);
    }
    return { causes, goal, attempts };
  }

  *#try(option: Candidate, choice: Choice, position: number): Pausable<Conflict | undefined> {
    const { goals, chosen } = this.answer;
    for (const requirement of option.operator.requirements) {
      this.#spend(isIndexed(requirement) || this.#scanned.has(requirement) ? 1 : SEARCH_LIMITS.scan);
      this.#scanned.add(requirement);
    }
    // Subscriptions choose first. A dependency's own needs come next in line, which keeps related choices together.
    const [needs, place] = [yield* this.#rules.needsOf(option), choice.goal.owner ? position + 1 : goals.length];
    goals.splice(place, 0, ...needs);
    chosen.set(option, choice);
    for (const uniqueKey of option.uniqueKeys)
      if (!this.#holders.get(uniqueKey)?.push(option)) this.#holders.set(uniqueKey, [option]);

    const conflict = this.#unmeetable(needs) ?? (yield* this.meetFrom(position + 1));
    if (!conflict) return undefined;
    goals.splice(place, needs.length);
    chosen.delete(option);
    for (const uniqueKey of option.uniqueKeys) this.#holders.get(uniqueKey)?.pop();
    if (conflict.causes.has(option) && !this.#learnedConflicts.get(option)?.push(conflict)) {
      this.#learnedConflicts.set(option, [conflict]);
    }
    return conflict;
  }

  /** Forward checking: finds a requirement with no option left, before more choices are made on top of it. */
  #unmeetable(needs: readonly Goal[]): Conflict | undefined {
    for (const need of needs.filter((goal) => !this.#isMet(goal))) {
      const attempts: Attempt[] = [];
      for (const option of need.options) {
        this.#spend(1);
        const conflict = this.#ruledOut(option);
        if (!conflict) break;
        attempts.push({ option, conflict });
      }
      if (attempts.length === need.options.length) return this.#exhausted(need, attempts);
    }
    return undefined;
  }

  #isMet({ options }: Goal): boolean {
    const found = options.findIndex((option) => this.answer.chosen.has(option));
    this.#spend(1 + ((found < 0 ? options.length : found) >> 3));
    return found >= 0;
  }

  #ruledOut(option: Candidate): Conflict | undefined {
    if (option.obstacle) return { causes: new Set([option]), obstacle: option.obstacle };
    for (const uniqueKey of option.uniqueKeys) {
      // Two installed operators may clash already. That must not fail every Subscription of the namespace.
      const competitor = this.#holders.get(uniqueKey)?.find((holder) => holder.available ?? option.available);
      if (competitor) return { causes: new Set([option, competitor]), competitor, uniqueKey };
    }
    const obstacle = this.#rules.obstacleTo(option);
    if (obstacle) return { causes: new Set([option]), obstacle };
    return this.#learnedConflicts.get(option)?.find(({ causes }) => {
      this.#spend(1);
      for (const cause of causes) if (cause !== option && !this.answer.chosen.has(cause)) return false;
      return true;
    });
  }

  #spend(steps: number): void {
    if ((this.#steps += steps) > SEARCH_LIMITS.steps) throw new SearchLimitError();
  }
}
