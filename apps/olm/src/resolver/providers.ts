// Finds the bundles of a catalog that meet a requirement. Results are cached for the life of the catalog.
import { messageOf } from '@ballast/framework';
import type { AvailableBundle, Catalog } from '../catalog/content/model.ts';
import type { Capabilities } from '../model/capabilities.ts';
import { type Requirement, testFor } from '../model/requirement.ts';
import type { Pausable } from './request.ts';

/** Limits the test of one requirement against a whole catalog, so that no constraint can stall the resolver. */
const MAX_SCAN_STEPS = 2_000_000;
const STEPS_PER_YIELD = 2000;

/** A requirement that cannot be tested within the limits. */
export class RequirementLimitError extends Error {}

const answers = new WeakMap<Catalog, WeakMap<Requirement, readonly AvailableBundle[] | RequirementLimitError>>();

/** Whether finding a requirement's providers needs no look at every bundle. */
export function isIndexed({ type }: Requirement): boolean {
  return type === 'api' || type === 'package';
}

/** In the catalog's order of preference. */
export function* providersIn(catalog: Catalog, requirement: Requirement): Pausable<readonly AvailableBundle[]> {
  const { all, byApi, byPackage } = catalog.available;
  if (requirement.type === 'api') return byApi.get(requirement.api) ?? [];
  const known = answers.get(catalog) ?? new WeakMap<Requirement, readonly AvailableBundle[] | RequirementLimitError>();
  answers.set(catalog, known);
  let answer = known.get(requirement);
  try {
    const pool = requirement.type === 'package' ? (byPackage.get(requirement.packageName) ?? []) : all;
    answer ??= yield* matching(requirement, pool, ({ bundle }) => bundle);
  } catch (error) {
    if (!(error instanceof RequirementLimitError)) throw error;
    answer = error;
  }
  known.set(requirement, answer);
  if (answer instanceof RequirementLimitError) throw answer;
  return answer;
}

/** The items whose operators meet a requirement. */
export function* matching<Item>(
  requirement: Requirement,
  items: readonly Item[],
  operatorOf: (item: Item) => Capabilities,
): Pausable<Item[]> {
  const found: Item[] = [];
  let [steps, nextYield] = [0, STEPS_PER_YIELD];
  try {
    const meets = testFor(requirement, (spent) => (steps += spent));
    for (const item of items) {
      if (meets(operatorOf(item))) found.push(item);
      if (++steps > MAX_SCAN_STEPS) throw new Error(`testing it takes more than ${MAX_SCAN_STEPS} steps`);
      if (steps < nextYield) continue;
      nextYield = steps + STEPS_PER_YIELD;
      yield;
    }
  } catch (cause) {
    throw new RequirementLimitError(messageOf(cause), { cause });
  }
  return found;
}
