// Decides a namespace's next hop. A Subscription that cannot be met is set aside, and the others go on without it.
import { setImmediate } from 'node:timers/promises';
import type { Candidate, Goal } from './candidate.ts';
import { uncertaintyAbout, uncertaintyIn } from './uncertainty.ts';
import { explain } from './explain.ts';
import { groupsOf } from './groups.ts';
import { pruned } from './prune.ts';
import type { Outcome, Request, Resolution, Work } from './request.ts';
import { type Answer, type Refutation, search, SEARCH_LIMITS } from './search.ts';
import { type Root, Universe } from './universe.ts';

/** One thing that a Subscription wants. With none granted, everything stays as it is, which is always possible. */
interface Demand {
  root: Root;
  /** To `repair` is to install what an installed operator requires and lacks. */
  type: 'upgrade' | 'repair' | 'install';
}

const TURN_MS = 10;
const TOO_HARD =
  `Its dependencies allow too many combinations: the search ended at its limit of ${SEARCH_LIMITS.steps} steps or ` +
  `${SEARCH_LIMITS.choices} operators. Narrow it with spec.channel or spec.versionRange, or subscribe to the ` +
  'dependencies first.';

/** The same request always gets the same answer. */
export function resolve(request: Request): Resolution {
  const work = resolving(request);
  for (let turn = work.next(); ; turn = work.next()) if (turn.done) return turn.value;
}

/** {@link resolve}, in short turns between which the process does its other work. */
export async function resolveAsync(request: Request, signal?: AbortSignal): Promise<Resolution> {
  const work = resolving(request);
  for (let began = performance.now(), turn = work.next(); ; turn = work.next()) {
    if (turn.done) return turn.value;
    if (performance.now() - began < TURN_MS) continue;
    await setImmediate(undefined, { signal });
    began = performance.now();
  }
}

function* resolving(request: Request): Work<Resolution> {
  const universe = new Universe(request);
  const { roots, present } = universe;
  const metNeeds = new Map<Candidate, Goal[]>();
  for (const operator of present) {
    const needs = yield* universe.needsOf(operator);
    metNeeds.set(
      operator,
      needs.filter(({ options }) => options.some(({ offer }) => !offer)),
    );
  }
  const lacks = ({ installed }: Root): boolean =>
    installed !== undefined && metNeeds.get(installed)?.length !== installed.operator.requirements.length;
  const demands = [
    ...roots.filter(({ installed }) => installed).map((root): Demand => ({ root, type: 'upgrade' })),
    ...roots.filter(lacks).map((root): Demand => ({ root, type: 'repair' })),
    ...roots.filter(({ installed }) => !installed).map((root): Demand => ({ root, type: 'install' })),
  ];

  const outcomes = new Map<string, Outcome>(request.subscriptions.map(({ name }) => [name, {}]));
  for (const [{ name }, outcome] of universe.refused) outcomes.set(name, outcome);
  const granted: Demand[] = [];
  let answer: Answer = { chosen: new Map(), goals: [] };

  /** Grants each demand that fits with those before it. Most often all do, so all are tried at once first. */
  function* grant(batch: readonly Demand[]): Work<void> {
    const [first] = batch;
    if (!first) return;
    const result = yield* attempt(universe, metNeeds, [...granted, ...batch]);
    if (typeof result === 'object' && 'chosen' in result) {
      granted.push(...batch);
      answer = result;
    } else if (batch.length > 1) {
      yield* grant(batch.slice(0, batch.length >> 1));
      yield* grant(batch.slice(batch.length >> 1));
    } else {
      // With its own goal first, the proof starts from what this Subscription wants.
      const proof =
        result === 'over budget' ? result : yield* attempt(universe, metNeeds, [...granted, first], first.root);
      const uncertainty = typeof proof === 'object' && 'culprits' in proof ? uncertaintyIn([proof]) : undefined;
      outcomes.set(
        first.root.subscription.name,
        uncertainty ? { failure: uncertainty, isUnknown: true } : { failure: failureOf(first, proof) },
      );
    }
  }
  yield* grant(demands);

  answer = pruned(answer);
  for (const { goal, attempts } of answer.chosen.values()) {
    const outcome = goal.subscription && outcomes.get(goal.subscription.name);
    if (outcome && attempts.length > 0 && !outcome.failure) outcome.heldBack = explain(attempts.slice(0, 1));
  }
  const groups = groupsOf(answer, roots, present, [...metNeeds.values()].flat());
  const { dependsOnKubeVersion } = universe;
  return holdUncertainGroups({ outcomes, groups, dependsOnKubeVersion }, answer, roots);
}

/** Holds each group that a catalog which cannot be read might have changed. The others go on. */
function holdUncertainGroups(resolution: Resolution, { chosen }: Answer, roots: readonly Root[]): Resolution {
  const { outcomes, groups: all } = resolution;
  const groups = new Set(all);
  for (const [candidate, choice] of chosen) {
    const uncertainty = uncertaintyAbout(candidate, choice);
    if (!uncertainty) continue;
    const group = all.find(({ steps }) => steps.some(({ bundle }) => bundle === candidate.offer?.bundle));
    if (group) groups.delete(group);
    for (const { subscription, installed } of roots) {
      if (subscription !== choice.goal.subscription && !group?.subscriptions.includes(subscription.name)) continue;
      outcomes.set(subscription.name, { [installed ? 'heldBack' : 'failure']: uncertainty, isUnknown: true });
    }
  }
  return { ...resolution, groups: [...groups] };
}

/** Searches with just these demands. A requirement that is met today must stay met; one that is not waits for `repair`. */
function attempt(
  universe: Universe,
  metNeeds: ReadonlyMap<Candidate, Goal[]>,
  demands: readonly Demand[],
  leader?: Root,
): Work<Answer | Refutation | 'over budget'> {
  const active = new Set(demands.map(({ root }) => root));
  const moving = new Set(demands.map(({ root }) => root.installed));
  const repaired = new Set(demands.filter(({ type }) => type === 'repair').map(({ root }) => root.installed));
  const goals = [
    ...(leader ? [leader.goal] : []),
    ...universe.present.filter((operator) => !moving.has(operator)).map((operator) => ({ options: [operator] })),
    ...universe.roots.filter((root) => active.has(root) && root !== leader).map(({ goal }) => goal),
  ];
  return search(goals, {
    obstacleTo: (candidate) => universe.obstacleTo(candidate),
    *needsOf(candidate) {
      return (repaired.has(candidate) ? undefined : metNeeds.get(candidate)) ?? (yield* universe.needsOf(candidate));
    },
  });
}

function failureOf({ root, type }: Demand, proof: Answer | Refutation | 'over budget'): string {
  const installed = root.installed?.operator.name ?? '';
  const heading = {
    install: `Package ${root.subscription.packageName} cannot be installed.`,
    upgrade: `${installed} cannot be upgraded.`,
    repair: `${installed} lacks a dependency that cannot be installed.`,
  }[type];
  if (typeof proof === 'string' || !('attempts' in proof)) return `${heading} ${TOO_HARD}`;
  return `${heading} ${explain(type === 'repair' ? proof.attempts.slice(-1) : proof.attempts)}`;
}
