// A channel's upgrade graph as data, for `olm catalog graph` and the console.
import semver from 'semver';
import { type Edge, edgeFrom, headsOf, predecessorsOf, skippedIn, successorsIn } from './channel.ts';
import type { Channel, Package } from './model.ts';

interface GraphNode {
  name: string;
  /** A version that edges name, and that is not in the channel, has none. */
  version?: string;
  head: boolean;
  skipped: boolean;
  deprecated: boolean;
  skipRange?: string;
  /** Where an installation of it goes next. */
  successor?: string;
}

export interface Graph {
  package: string;
  channel: string;
  default: boolean;
  fault?: string;
  /** Newest first. */
  nodes: GraphNode[];
  edges: { from: string; to: string; type: Edge }[];
}

export function graphOf({ name: packageName, bundles, defaultChannel }: Package, channel: Channel): Graph {
  const { entries, installable, fault } = channel;
  const versionOf = (name: string): string | undefined => bundles.get(name)?.version;
  const [heads, skipped] = [headsOf(entries), skippedIn(entries)];
  const newestFirst = entries.toSorted((a, b) =>
    semver.compareBuild(versionOf(b.name) ?? '0.0.0', versionOf(a.name) ?? '0.0.0'),
  );
  const members = new Map(newestFirst.map((entry) => [entry.name, entry]));
  const named = entries.flatMap(predecessorsOf).filter(Boolean);
  const nodes = [...new Set([...heads.map(({ name }) => name), ...members.keys(), ...named])].map(
    (name): GraphNode => ({
      name,
      version: members.has(name) ? versionOf(name) : undefined,
      head: heads.some((head) => head.name === name),
      skipped: skipped.has(name),
      deprecated: bundles.get(name)?.deprecation !== undefined,
      skipRange: members.get(name)?.skipRange || undefined,
      successor: successorsIn(installable, { name, version: versionOf(name) ?? '' }, versionOf)[0]?.name,
    }),
  );
  // A range holds many versions, so it is drawn only where it decides the successor.
  const edges = nodes.flatMap(({ name: from, successor }) =>
    newestFirst.flatMap((entry) => {
      const type = edgeFrom(
        { name: from, version: versionOf(from) ?? '' },
        entry.name === successor ? entry : { ...entry, skipRange: undefined },
      );
      return type ? [{ from, to: entry.name, type }] : [];
    }),
  );
  return { package: packageName, channel: channel.name, default: channel.name === defaultChannel, fault, nodes, edges };
}
