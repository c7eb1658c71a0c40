const partsOf = (version: string): number[] => /\d+(\.\d+){0,2}/.exec(version)?.[0].split('.').map(Number) ?? [];

/** The last minor version of each major one, which alone can share a cluster with the next major. */
const LAST_MINORS = new Map([
  [1, '1.3.0'],
  [2, '2.19.0'],
]);

export const majorOf = (version: string): number => partsOf(version)[0] ?? 0;

/** Whether it is a tag such as `3`, which stands for whichever 3.x a machine has pulled. */
export const isFloating = (version: string): boolean => partsOf(version).length < 3;

/** By the numbers that both have, so `3` equals any 3.x. Images' tags add suffixes that the nodes do not report. */
export function compareVersions(a: string, b: string): number {
  const other = partsOf(b);
  const differences = partsOf(a).map((part, index) => part - (other[index] ?? part));
  return differences.find(Boolean) ?? 0;
}

export const isAtLeast = (version: string, least: string): boolean => compareVersions(version, least) >= 0;

export function newestOf(versions: readonly (string | undefined)[]): string | undefined {
  const known = versions.flatMap((version) => version || []);
  // A floating tag says less than a version that it stands for.
  const isCovered = (tag: string): boolean =>
    isFloating(tag) && known.some((other) => !isFloating(other) && compareVersions(tag, other) === 0);
  return known
    .filter((version) => !isCovered(version))
    .sort(compareVersions)
    .at(-1);
}

interface VersionFacts {
  /** What the pod templates are made for. */
  templates: string[];
  /** What nodes run or have run. */
  seen: string[];
  initialized: boolean;
}

/** Why the nodes cannot be moved to `target`, if they cannot. */
export function upgradeRefusal(target: string, { templates, seen, initialized }: VersionFacts): string | undefined {
  const sorted = seen.toSorted(compareVersions);
  const [oldest, newest] = [sorted[0], sorted.at(-1)];
  // A mistyped version that never ran can always be corrected.
  if (!oldest || !newest || (templates.length > 0 && templates.every((one) => compareVersions(one, target) === 0)))
    return undefined;
  if (!isAtLeast(target, newest))
    return `a node has run ${newest}, and its data cannot go back to ${target}; set it to ${newest} or later`;
  if (compareVersions(target, oldest) === 0) return undefined;
  if (!initialized) return `the cluster is not initialized yet; set it back to ${oldest} until it is`;
  const [stop, next] = [LAST_MINORS.get(majorOf(oldest)), majorOf(oldest) + 1];
  if (majorOf(target) > next)
    return `${target} is more than one major version above ${oldest}; upgrade to ${next}.x first`;
  if (majorOf(target) === next && stop && !isAtLeast(oldest, stop))
    return `${oldest} cannot share a cluster with ${target}; upgrade to ${stop.slice(0, -2)} first`;
  return undefined;
}
