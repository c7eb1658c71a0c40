import type { CacheReader } from '@ballast/framework';
import { recordOf, restoreTimeLeftMs } from '../../model/installed-record.ts';
import { installedCsvOf } from '../../model/installed.ts';
import { subscriptionsNamed } from '../../model/plan-target.ts';
import { listOf } from '../../model/text.ts';
import type { Resolution } from '../../resolver/request.ts';

/**
 * Holds the plans of newly restored Subscriptions while a dependency or dependant is missing. It is likely still on its
 * way: going on could install the dependency at another version, or upgrade past what the dependant allows.
 */
export function holdingForRestore(
  { outcomes: resolved, groups: all, ...rest }: Resolution,
  namespace: string,
  cache: CacheReader,
): Resolution {
  const outcomes = new Map(resolved);
  const groups = all.filter(({ steps, subscriptions }) => {
    const restored = subscriptionsNamed(subscriptions, namespace, cache).filter(
      (owner) => restoreTimeLeftMs(owner) > 0,
    );
    const dependants = steps.some(({ replaces }) => replaces)
      ? restored.flatMap((owner) => recordOf(owner)?.dependants ?? [])
      : [];
    const missing = [
      ...steps
        .filter(({ subscription }) => !subscription && restored.length > 0)
        .map(({ bundle }) => bundle.packageName),
      ...dependants.filter((packageName) => !installedCsvOf(packageName, namespace, cache)),
    ];
    const failure = `It was restored without ${listOf(missing)}. Restore or subscribe to that, or OLM goes on after five minutes.`;
    for (const name of missing.length > 0 ? subscriptions : []) outcomes.set(name, { failure, isUnknown: true });
    return missing.length === 0;
  });
  return { ...rest, outcomes, groups };
}
