// The channels of an `olm.semver` template. They must be those that opm makes, since clusters already follow them.
import type { ChannelEntry } from '@ballast/olm-api';
import semver from 'semver';
import type { Release } from '../../content/channel.ts';

/** Whether a channel is for one major version, as `stable-v1`, or for one minor, as `stable-v1.2`. */
export type Span = 'major' | 'minor';

interface SpanChannel {
  name: string;
  /** Lowest version first. */
  entries: ChannelEntry[];
  /** The version of the first. */
  lowest: string;
}

const prefixOf = ({ version }: Release, span: Span): string => version.split('.', span === 'major' ? 1 : 2).join('.');

function groupsOf<Member extends Release>(releases: readonly Member[], span: Span): Member[][] {
  return [...Map.groupBy(releases, (release) => prefixOf(release, span)).values()];
}

/**
 * The channels of one level, such as `stable`. The last of them is the default: the one that starts at the highest
 * version, and of two that do, the one whose span is first in `spans`.
 */
export function channelsOf(level: string, releases: readonly Release[], spans: readonly Span[]): SpanChannel[] {
  const sorted = releases.toSorted((a, b) => semver.compare(a.version, b.version));
  const linked = groupsOf(sorted, 'major').flatMap(withEdges);
  const channels = spans.toReversed().flatMap((span) =>
    [...Map.groupBy(linked, (release) => prefixOf(release, span))].map(([prefix, members]) => ({
      name: `${level}-v${prefix}`,
      entries: members.map(({ entry }) => entry),
      lowest: members[0]?.version ?? '',
    })),
  );
  return channels.sort((a, b) => semver.compare(a.lowest, b.lowest));
}

/** Within a major version, the last of each minor replaces the last of the minor before, and skips all else below it. */
function withEdges(major: readonly Release[]): (Release & { entry: ChannelEntry })[] {
  const lasts = groupsOf(major, 'minor').map((minor) => minor.at(-1));
  return major.map((release, index) => {
    const [{ name, version }, place] = [release, lasts.indexOf(release)];
    if (place < 0) return { name, version, entry: { name } };
    const replaced = lasts[place - 1];
    const skipped = major.slice(0, index).filter((lower) => lower !== replaced);
    const skips = skipped.length > 0 ? skipped.map((lower) => lower.name).sort() : undefined;
    return { name, version, entry: { name, replaces: replaced?.name, skips } };
  });
}
