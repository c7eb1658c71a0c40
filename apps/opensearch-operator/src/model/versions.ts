const partsOf = (version: string): number[] => (/(\d+)\.(\d+)\.(\d+)/.exec(version) ?? []).slice(1).map(Number);

/** The last minor version of each major one, which alone can share a cluster with the next major. */
const LAST_MINORS = new Map([
  [1, '1.3.0'],
  [2, '2.19.0'],
]);

export const majorOf = (version: string): number => partsOf(version)[0] ?? 0;

/** By the three numbers. Images' tags add suffixes that the nodes do not report. */
export function compareVersions(a: string, b: string): number {
  const other = partsOf(b);
  return (
    partsOf(a)
      .map((part, index) => part - (other[index] ?? 0))
      .find(Boolean) ?? 0
  );
}

export const isAtLeast = (version: string, least: string): boolean => compareVersions(version, least) >= 0;

export function newestOf(versions: readonly (string | undefined)[]): string | undefined {
  return versions
    .flatMap((version) => version || [])
    .sort(compareVersions)
    .at(-1);
}

export interface VersionFacts {
  /** What the pod templates are made for. */
  templates: string[];
  /** What nodes run or have run. */
  seen: string[];
  initialized: boolean;
}

/** Why the nodes cannot be moved to `target`, if they cannot. */
export function upgradeRefusal(
  target: string,
  { templates, seen, initialized }: VersionFacts,
  field = 'spec.general.version',
): string | undefined {
  const sorted = seen.toSorted(compareVersions);
  const [oldest, newest] = [sorted[0], sorted.at(-1)];
  // A mistyped version that never ran can always be corrected.
  if (!oldest || !newest || (templates.length > 0 && templates.every((one) => compareVersions(one, target) === 0)))
    return undefined;
  const refusal = (why: string): string => `${field}: ${why}`;
  if (!isAtLeast(target, newest))
    return refusal(`a node has run ${newest}, and its data cannot go back to ${target}; set it to ${newest} or later`);
  if (compareVersions(target, oldest) === 0) return undefined;
  if (!initialized) return refusal(`the cluster is not initialized yet; set it back to ${oldest} until it is`);
  const stop = LAST_MINORS.get(majorOf(oldest));
  const steps = majorOf(target) - majorOf(oldest);
  if (steps > 1)
    return refusal(
      `${target} is more than one major version above ${oldest}; upgrade to ${majorOf(oldest) + 1}.x first`,
    );
  if (steps === 1 && stop && !isAtLeast(oldest, stop))
    return refusal(`${oldest} cannot share a cluster with ${target}; upgrade to ${stop.slice(0, -2)} first`);
  return undefined;
}
