// Decides which operators an uninstall removes, in which order, and which stay. It is asked again before each step.
import type { Subscription } from '@ballast/olm-api';
import { asksForUninstall, isUninstalling, recordedDependenciesOf } from '../model/deletion-policy.ts';
import { formerPackagesOf } from '../model/former-packages.ts';
import { isPaused } from '../model/pause.ts';
import { GENERATED_BY, targetsOf } from '../model/plan-target.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { dependencyPlansOf, hasResolved } from '../model/uninstall-claim.ts';
import type { UninstallFacts } from './uninstall-facts.ts';
import {
  isLeaving,
  isOnlyProvider,
  isStaying,
  type Operator,
  operatorsIn,
  usedBy,
  uses,
} from './uninstall-operators.ts';

/** An operator that stays. `by` has those that it stays for. */
export interface Kept {
  operator: Operator;
  cause: 'followed' | 'unresolved' | 'unproven' | 'adopted' | 'unsubscribed' | 'needed' | 'maybeNeeded' | 'noPolicy';
  by?: Operator[];
}

export interface UninstallPlan {
  subscription: Subscription | undefined;
  /** The operator itself first. Empty if another Subscription has taken it over, or this one never had it. */
  goes: Operator[];
  /** Those of `goes` that may be deleted now, since their dependants have gone. */
  next: Operator[];
  kept: Kept[];
  /** The operators that stay, and require the one that is to go. */
  dependants: Operator[];
  /** The packages that came as its dependencies, and go unless they are needed. */
  dependencies: string[];
}

/** `given` is a Subscription, or else the name of a package or CSV that has none. */
export function planUninstall(given: Subscription | string, facts: UninstallFacts): UninstallPlan {
  const [subscription, name] = typeof given === 'string' ? [undefined, given] : [given, given.spec.name];
  const former = subscription ? formerPackagesOf(subscription, facts) : [];
  const local = operatorsIn(facts, facts.bundlesOf, new Map([name, ...former].map((alias) => [alias, name])));
  const root = local.find((one) => one.name === name);
  const nothing = { subscription, goes: [], next: [], kept: [], dependants: [], dependencies: [] };
  if (!root) return nothing;
  if (root.subscriptions.some((one) => isStaying(one) && one.metadata.uid !== subscription?.metadata.uid))
    return { ...nothing, kept: [{ operator: root, cause: 'followed' }] };
  if (subscription && asksForUninstall(subscription) && !isInCharge(subscription, root, former, facts))
    return { ...nothing, kept: [{ operator: root, cause: 'unresolved' }] };

  const { removable, kept } = dependenciesOf(root, subscription, local, facts);
  const all = [...local, ...(facts.served ? operatorsIn(facts.served, facts.bundlesOf) : [])];
  const going = new Set([root, ...removable]);
  kept.push(...keepNeeded(removable, going, all));
  if (!subscription || !asksForUninstall(subscription)) {
    for (const operator of removable) if (going.delete(operator)) kept.push({ operator, cause: 'noPolicy' });
  }
  const goes = [...going];
  kept.push(...leftovers([...goes, ...kept.map(({ operator }) => operator)], local, all, facts));
  return {
    subscription,
    goes,
    next: goes.filter((operator) => isNext(operator, goes, all)),
    kept,
    dependants: dependantsOf(root, going, all, ({ versions }) => versions),
    dependencies: removable.map((one) => one.name),
  };
}

/**
 * The dependencies that stay only for what is yet to be installed. Whoever cannot read the catalogs must not promise
 * that they stay: OLM can, and removes those that nothing will need.
 */
export function undecidedIn({ subscription, kept }: UninstallPlan): Kept[] {
  if (!subscription || !asksForUninstall(subscription)) return [];
  const found = kept.filter(({ cause }) => cause === 'maybeNeeded');
  const isFound = (operator: Operator): boolean => found.some((one) => one.operator === operator);
  // Each comes after those that it stays for.
  for (const one of kept) if (one.cause === 'needed' && one.by?.every(isFound)) found.push(one);
  return found;
}

/** A Subscription that never resolved, as with a typo in its source, must not remove what another has installed. */
function isInCharge(subscription: Subscription, root: Operator, former: string[], facts: UninstallFacts): boolean {
  if (root.csvs.length === 0 || recordedDependenciesOf(subscription)) return true;
  const isInstalled = root.csvs.some((csv) => capabilitiesOf(csv).packageName === root.name);
  return [root.name, ...(isInstalled ? [] : former)].some((name) => hasResolved(subscription, name, facts));
}

/** The other dependencies that nothing needs. They may have come for this operator, so the user hears of them. */
function leftovers(
  decided: readonly Operator[],
  local: readonly Operator[],
  all: readonly Operator[],
  { generated, subscriptions }: UninstallFacts,
): Kept[] {
  const claimed = subscriptions.flatMap((one) => recordedDependenciesOf(one) ?? []);
  const isGenerated = (one: Operator): boolean =>
    one.subscriptions.length > 0 && one.subscriptions.every(({ metadata }) => generated.includes(metadata.name));
  const candidates = local.filter((one) => isGenerated(one) && !decided.includes(one) && !claimed.includes(one.name));
  const needed = usedBy(
    all.filter((one) => !candidates.includes(one)),
    candidates,
  );
  return candidates.filter((one) => !needed.has(one)).map((operator) => ({ operator, cause: 'unproven' }));
}

/** Sorts what the operator uses or has brought, at any depth, into what came as a dependency and what is someone's own. */
function dependenciesOf(
  root: Operator,
  subscription: Subscription | undefined,
  local: readonly Operator[],
  { generated, plans }: UninstallFacts,
): { removable: Operator[]; kept: Kept[] } {
  const recorded = subscription && recordedDependenciesOf(subscription);
  const makers = subscription ? makersFor(subscription, root, plans) : [];
  const brought = local.filter(
    (one) => one !== root && (recorded?.includes(one.name) ?? isBroughtFor(one, root, makers)),
  );
  const isRemovable = (operator: Operator): boolean => {
    const { subscriptions } = operator;
    // Either its plan has yet to make the Subscription, or this uninstall has deleted that.
    if (subscriptions.length === 0) return brought.includes(operator);
    if (subscriptions.every(({ metadata }) => generated.includes(metadata.name))) return true;
    // Two that require each other, and are both deleted, would otherwise wait for each other for ever.
    const isDue = (one: Subscription): boolean => isUninstalling(one) && asksForUninstall(one) && !isPaused(one);
    return subscriptions.every(isDue) && usedBy([operator], local).has(root);
  };
  const reached = new Set([...brought, ...usedBy([root, ...brought.filter(isRemovable)], local, isRemovable)]);
  reached.delete(root);
  const removable = [...reached].filter(isRemovable);
  const kept = [...reached.difference(new Set(removable))].map((operator): Kept => {
    return { operator, cause: operator.subscriptions.length > 0 ? 'adopted' : 'unsubscribed' };
  });
  return { removable, kept };
}

/** The names of the plans whose new dependencies came for this operator, whatever its CSV requires now. */
function makersFor(subscription: Subscription, root: Operator, plans: UninstallFacts['plans']): string[] {
  // A deletion in the foreground takes an unfinished plan away at once, and leaves only its name.
  const { currentCSV, installPlanRef } = subscription.status ?? {};
  const unfinished = root.csvs.some(({ metadata }) => metadata.name === currentCSV) ? undefined : installPlanRef?.name;
  return [...dependencyPlansOf(subscription, plans), ...(unfinished ? [unfinished] : [])];
}

/** Whether one of the dependant's plans has installed this operator, or is about to. */
function isBroughtFor(operator: Operator, root: Operator, makers: readonly string[]): boolean {
  const isNew = root.plans.some(
    (plan) =>
      plan.spec.approved && targetsOf(plan).some((one) => one.packageName === operator.name && !one.subscription),
  );
  return (
    isNew || operator.subscriptions.some(({ metadata }) => makers.includes(metadata.annotations?.[GENERATED_BY] ?? ''))
  );
}

/** Takes out of `going` each dependency that something which stays needs, and then what those need in turn. */
function keepNeeded(dependencies: readonly Operator[], going: Set<Operator>, all: readonly Operator[]): Kept[] {
  for (const operator of dependencies.filter((one) => going.has(one))) {
    const certain = dependantsOf(operator, going, all, ({ versions }) => versions);
    const possible = [
      ...dependantsOf(operator, going, all, ({ choices }) => choices),
      ...all.filter((one) => one.isUnknown && !going.has(one) && operator.csvs.some(isStaying)),
    ];
    if (certain.length + possible.length === 0) continue;
    going.delete(operator);
    const kept: Kept =
      certain.length > 0
        ? { operator, cause: 'needed', by: certain }
        : { operator, cause: 'maybeNeeded', by: possible };
    return [kept, ...keepNeeded(dependencies, going, all)];
  }
  return [];
}

/** The operators that stay and would lack something without this one. None, once it has been deleted. */
function dependantsOf(
  provider: Operator,
  going: ReadonlySet<Operator>,
  all: readonly Operator[],
  versionsOf: (operator: Operator) => Operator['versions'],
): Operator[] {
  if (isLeaving(provider)) return [];
  const staying = all.filter((one) => !going.has(one) && !isLeaving(one));
  return staying.filter((dependant) =>
    isOnlyProvider(provider, versionsOf(dependant), () =>
      staying.filter(({ namespace }) => namespace === provider.namespace || namespace === dependant.namespace),
    ),
  );
}

/**
 * A dependant may need its dependencies to shut down, and OLM would install a missing one again. Operators that need
 * each other go together.
 */
function isNext(operator: Operator, goes: readonly Operator[], all: readonly Operator[]): boolean {
  const own = usedBy([operator], goes);
  const isBefore = (other: Operator): boolean =>
    goes.includes(other)
      ? other !== operator && !own.has(other) && usedBy([other], goes).has(operator)
      : isLeaving(other) && uses(other, operator);
  return !all.some(isBefore);
}
