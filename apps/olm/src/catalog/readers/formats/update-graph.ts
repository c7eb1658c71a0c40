// How the bundles of a channel are joined, by the `updateGraph` of a package's ci.yaml.
import { formatJson, isRecord } from '@ballast/framework';
import { ReadBudget } from '@ballast/framework/yaml';
import type { ChannelEntry } from '@ballast/olm-api';
import { listOf } from '../../../model/text.ts';
import { headsOf } from '../../content/channel.ts';
import { CatalogLimitError } from '../../content/limit-error.ts';
import { DOCUMENT_LIMITS, type Usage } from '../../content/limits.ts';
import { readWhole } from '../files/documents.ts';
import type { SourceFile } from '../files/folder.ts';
import { FileError } from '../files/try-read.ts';
import { type BundleSummary, byVersion, entryOf } from './convert.ts';

export type UpdateGraph = 'replaces-mode' | 'semver-mode' | 'semver-skippatch';

export const DEFAULT_UPDATE_GRAPH: UpdateGraph = 'semver-mode';

const MODES = new Map<unknown, UpdateGraph>([
  ['replaces-mode', 'replaces-mode'],
  ['replaces', 'replaces-mode'],
  ['semver-mode', 'semver-mode'],
  ['semver', 'semver-mode'],
  ['semver-skippatch', 'semver-skippatch'],
  ['semver-skippatch-mode', 'semver-skippatch'],
]);

export function isCiFile(name: string): boolean {
  return /^ci\.ya?ml$/.test(name);
}

export async function readUpdateGraph(file: SourceFile, usage: Usage): Promise<UpdateGraph> {
  using memory = usage.memory.child();
  const documents = await readWhole(file, { usage, memory }, new ReadBudget(DOCUMENT_LIMITS));
  const written = documents.find(isRecord)?.updateGraph ?? DEFAULT_UPDATE_GRAPH;
  const mode = MODES.get(written);
  if (mode) return mode;
  throw new FileError(`${file.path}: updateGraph is ${formatJson(written)}. Write ${listOf(MODES.values(), 'or')}`);
}

/** The entries of a channel that `members` name. `all` are the package's bundles. */
export function entriesOf(
  members: readonly BundleSummary[],
  all: ReadonlyMap<string, BundleSummary>,
  mode: UpdateGraph,
): ChannelEntry[] {
  if (mode === 'replaces-mode') return statedEntriesOf(members, all);
  const sorted = members.toSorted(byVersion);
  const skipping = mode === 'semver-skippatch' ? skippingPatches(sorted) : sorted;
  // Replacing a skipped version would cut off everything below it.
  const skipped = new Set(skipping.flatMap(({ skips }) => skips));
  const names = new Set(sorted.map(({ name }) => name));
  let previous: string | undefined;
  return skipping.map((member) => {
    const external = member.replaces && !names.has(member.replaces) ? member.replaces : undefined;
    const entry = entryOf({ ...member, replaces: previous ?? external });
    if (!skipped.has(member.name)) previous = member.name;
    return entry;
  });
}

/** Each also skips the lower patches of its minor version, so the skips grow with the square of their number. */
function skippingPatches(sorted: readonly BundleSummary[]): BundleSummary[] {
  const minors = Map.groupBy(sorted, ({ version }) => version.split('.', 2).join('.'));
  const skips = [...minors.values()].reduce((sum, { length }) => sum + (length * (length - 1)) / 2, 0);
  if (skips > DOCUMENT_LIMITS.values)
    throw new CatalogLimitError(
      `A channel has more than the limit of ${DOCUMENT_LIMITS.values} skips. Use semver-mode.`,
    );
  return [...minors.values()].flatMap((patches) =>
    patches.map((member, index) => {
      const lower = patches.slice(0, index).map(({ name }) => name);
      return { ...member, skips: [...new Set([...member.skips, ...lower])] };
    }),
  );
}

/**
 * A channel by the edges that CSVs state. It has its heads' `replaces` chains, even where those pass through other
 * channels, and what they skip. A version that is only skipped has been withdrawn, so no edge leads to it.
 */
export function statedEntriesOf(
  members: readonly BundleSummary[],
  all: ReadonlyMap<string, BundleSummary>,
): ChannelEntry[] {
  const named = (names: readonly (string | undefined)[]): BundleSummary[] =>
    names.flatMap((name) => all.get(name ?? '') ?? []);
  const chainsFrom = (starts: readonly BundleSummary[]): Set<BundleSummary> => {
    const found = new Set(starts);
    for (const { replaces } of found) for (const older of named([replaces])) found.add(older);
    return found;
  };
  const reach = [...chainsFrom(members)];
  const chains = chainsFrom(named(headsOf(reach).map(({ name }) => name)));
  const entries = new Set([...chains, ...named([...chains].flatMap(({ skips }) => skips))]);
  // A member is stranded or in a cycle. Every edge stays, so that validation can say which.
  if (members.some((member) => !entries.has(member))) return reach.sort(byVersion).map(entryOf);
  return [...entries]
    .sort(byVersion)
    .map((one) => entryOf(chains.has(one) ? one : { ...one, replaces: undefined, skips: [] }));
}
