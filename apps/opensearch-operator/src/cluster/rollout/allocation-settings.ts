// The two allocation settings that the operator borrows. It writes them as transient, and leaves users' values as they were.
import type { Ledger } from '../../api/cluster.ts';
import type { Settings } from '../../client/observe.ts';

export const ENABLE = 'cluster.routing.allocation.enable';
export const EXCLUDE = 'cluster.routing.allocation.exclude._name';

const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : Array.isArray(value) ? value.join() : undefined;
const namesIn = (value: unknown): string[] =>
  (textOf(value) ?? '')
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);

export function allocationMode({ transient, persistent }: Settings): string {
  return textOf(transient[ENABLE] ?? persistent[ENABLE])?.toLowerCase() ?? 'all';
}

export function excludedNames({ transient, persistent }: Settings): string[] {
  return namesIn(transient[EXCLUDE] ?? persistent[EXCLUDE]);
}

export function allocationLimit(node: string, uid: string, since: number, { transient }: Settings): Ledger['limit'] {
  return { node, uid, since, previous: textOf(transient[ENABLE]) };
}

/** Everything that either ledger claims. It is stored before a change, so that no crash can leave a setting unclaimed. */
export function mergeLedgers(old: Ledger, next: Ledger): Ledger {
  const excluded = [...new Set([...(old.excluded ?? []), ...(next.excluded ?? [])])].sort();
  return {
    ...next,
    limit: next.limit ?? old.limit,
    excluded: excluded.length > 0 ? excluded : undefined,
    voting: next.voting ?? old.voting,
  };
}

/** The transient settings that turn what `old` had in force into what `next` wants. `null` removes one. */
export function settingsChange(settings: Settings, old: Ledger, next: Ledger): Record<string, string | null> {
  const change: Record<string, string | null> = {};
  if (next.limit && allocationMode(settings) === 'all') change[ENABLE] = 'primaries';
  if (!next.limit && old.limit && settings.transient[ENABLE] === 'primaries')
    change[ENABLE] = old.limit.previous ?? null;

  const [current, ours] = [excludedNames(settings), mergeLedgers(old, next).excluded ?? []];
  const wanted = [...current.filter((name) => !ours.includes(name)), ...(next.excluded ?? [])];
  const isSame = (a: string[], b: string[]): boolean => a.toSorted().join() === b.toSorted().join();
  if (!isSame(current, wanted))
    change[EXCLUDE] = isSame(wanted, namesIn(settings.persistent[EXCLUDE])) ? null : wanted.join();
  return change;
}
