import semver from 'semver';

/** False if either is not a semantic version. */
export function isNewer(version: string, other: string): boolean {
  return semver.valid(version) !== null && semver.valid(other) !== null && semver.compareBuild(version, other) > 0;
}
