// A channel's upgrade graph, as data, as text and as a Mermaid flowchart.
import semver from 'semver';
import { type Edge, edgeFrom, headsOf, skippedIn, successorsIn } from '../catalog/content/channel.ts';
import type { Channel, Package } from '../catalog/content/model.ts';
import { plain } from './output.ts';

export interface GraphNode {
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
  const named = entries.flatMap(({ replaces, skips }) => [replaces ?? '', ...(skips ?? [])]).filter(Boolean);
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

export function graphAsText(graph: Graph): string[] {
  const lines = [`${graph.package}, channel ${graph.channel}${graph.default ? ' (default)' : ''}`];
  if (graph.fault) lines.push(`  Broken: ${graph.fault}.`);
  for (const node of graph.nodes) {
    const incoming = graph.edges.filter(({ to, type }) => to === node.name && type !== 'skipRange');
    const notes = [
      node.head && 'head',
      node.skipped && 'skipped',
      node.deprecated && 'deprecated',
      !node.version && 'not in the channel',
    ];
    const marks = notes.filter(Boolean).join(', ');
    lines.push(
      `  ${node.name}${marks && ` (${marks})`}${node.successor ? ` -> ${node.successor}` : ''}`,
      ...incoming.map(({ from, type }) => `      ${type} ${from}`),
      ...(node.skipRange ? [`      skipRange ${node.skipRange}`] : []),
    );
  }
  return lines.map(plain);
}

export function graphsAsMermaid(graphs: readonly Graph[]): string[] {
  const label = (text: string): string =>
    `"${text.replace(/[^\w .,+-]/gu, (character) => `#${character.codePointAt(0) ?? 0};`)}"`;
  const bodies = graphs.flatMap(({ package: packageName, channel, nodes, edges }, number) => {
    const ids = new Map(nodes.map(({ name }, index) => [name, `c${number}n${index}`]));
    const idOf = (name: string): string => ids.get(name) ?? '';
    return [
      `  subgraph c${number}[${label(`${packageName}, channel ${channel}`)}]`,
      ...nodes.map(
        ({ name, head, version }) =>
          `    ${idOf(name)}[${label(name)}]${head ? ':::head' : version ? '' : ':::absent'}`,
      ),
      ...edges.map(
        ({ from, to, type }) => `    ${idOf(from)} ${type === 'replaces' ? '-->' : '-.->'}|${type}| ${idOf(to)}`,
      ),
      '  end',
    ];
  });
  return ['flowchart LR', ...bodies, '  classDef head stroke-width:3px', '  classDef absent stroke-dasharray:4'];
}
