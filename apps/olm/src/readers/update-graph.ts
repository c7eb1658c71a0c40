// How the bundles of a channel are joined, by the `updateGraph` of a package's ci.yaml.
import { formatJson, isRecord } from '@ballast/framework';
import type { ChannelEntry } from '@ballast/olm-api';
import { listOf } from '../words.ts';
import { readWhole } from './documents.ts';
import type { SourceFile } from './folder.ts';
import { byVersion, entryOf, type Member } from './manifest-package.ts';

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

export async function readUpdateGraph(file: SourceFile): Promise<UpdateGraph> {
  const written = (await readWhole(file)).find(isRecord)?.updateGraph ?? DEFAULT_UPDATE_GRAPH;
  const mode = MODES.get(written);
  if (mode) return mode;
  throw new Error(`${file.path}: updateGraph is ${formatJson(written)}. Write ${listOf(MODES.values(), 'or')}`);
}

/** The entries of a channel that `members` name. `all` are the package's bundles. */
export function entriesOf(members: readonly Member[], all: readonly Member[], mode: UpdateGraph): ChannelEntry[] {
  if (mode === 'replaces-mode') return withBridges(members, all).sort(byVersion).map(entryOf);
  const sorted = members.toSorted(byVersion);
  const minorOf = ({ version }: Member): string => version.split('.', 2).join('.');
  const skipping = sorted.map((member, index) => {
    const lower = mode === 'semver-skippatch' ? sorted.slice(0, index) : [];
    const patches = lower.filter((other) => minorOf(other) === minorOf(member)).map(({ name }) => name);
    return { ...member, skips: [...new Set([...member.skips, ...patches])] };
  });
  // Replacing a skipped version would cut off everything below it.
  const skipped = new Set(skipping.flatMap(({ skips }) => skips));
  const names = new Set(sorted.map(({ name }) => name));
  let previous: string | undefined;
  return skipping.map((member) => {
    const outsider = member.replaces && !names.has(member.replaces) ? member.replaces : undefined;
    const entry = entryOf({ ...member, replaces: previous ?? outsider });
    if (!skipped.has(member.name)) previous = member.name;
    return entry;
  });
}

/** A `replaces` chain between two members belongs to the channel, even where it passes through other channels. */
function withBridges(members: readonly Member[], all: readonly Member[]): Member[] {
  const byName = new Map(all.map((member) => [member.name, member]));
  const found = new Set(members);
  for (const member of members) {
    const bridge = new Set<Member>();
    let next = byName.get(member.replaces ?? '');
    for (; next && !found.has(next) && !bridge.has(next); next = byName.get(next.replaces ?? '')) bridge.add(next);
    if (next && found.has(next)) for (const step of bridge) found.add(step);
  }
  return [...found];
}
