// Which of a catalog's bundles meet a requirement. Answers are kept for as long as the catalog is.
import { messageOf } from '@ballast/framework';
import type { Capabilities } from '../model/capabilities.ts';
import type { Catalog, AvailableBundle } from '../catalog/content/model.ts';
import { type Requirement, testFor } from '../model/requirement.ts';
import type { Work } from './request.ts';

/** For testing one requirement against every bundle of one catalog. */
const MAX_SCAN_STEPS = 2_000_000;
const STEPS_PER_TURN = 2000;

/** A requirement that cannot be tested within the limits. */
export class CostlyRequirement extends Error {}

const answers = new WeakMap<Catalog, WeakMap<Requirement, readonly AvailableBundle[] | CostlyRequirement>>();

/** Whether finding a requirement's providers needs no look at every bundle. */
export function isIndexed({ type }: Requirement): boolean {
  return type === 'api' || type === 'package';
}

/** In the catalog's order of preference. */
export function* providersIn(catalog: Catalog, requirement: Requirement): Work<readonly AvailableBundle[]> {
  const { all, byApi, byPackage } = catalog.offers;
  if (requirement.type === 'api') return byApi.get(requirement.api) ?? [];
  const known = answers.get(catalog) ?? new WeakMap<Requirement, readonly AvailableBundle[] | CostlyRequirement>();
  answers.set(catalog, known);
  let answer = known.get(requirement);
  try {
    const pool = requirement.type === 'package' ? (byPackage.get(requirement.packageName) ?? []) : all;
    answer ??= yield* matching(requirement, pool, ({ bundle }) => bundle);
  } catch (error) {
    if (!(error instanceof CostlyRequirement)) throw error;
    answer = error;
  }
  known.set(requirement, answer);
  if (answer instanceof CostlyRequirement) throw answer;
  return answer;
}

/** The items whose operators meet a requirement. */
export function* matching<Item>(
  requirement: Requirement,
  items: readonly Item[],
  operatorOf: (item: Item) => Capabilities,
): Work<Item[]> {
  const found: Item[] = [];
  let [steps, turnEnds] = [0, STEPS_PER_TURN];
  try {
    const meets = testFor(requirement, (spent) => (steps += spent));
    for (const item of items) {
      if (meets(operatorOf(item))) found.push(item);
      if (++steps > MAX_SCAN_STEPS) throw new Error(`testing it takes more than ${MAX_SCAN_STEPS} steps`);
      if (steps < turnEnds) continue;
      turnEnds = steps + STEPS_PER_TURN;
      yield;
    }
  } catch (cause) {
    throw new CostlyRequirement(messageOf(cause), { cause });
  }
  return found;
}
