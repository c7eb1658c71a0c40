// Prints upgrade graphs as text or as a Mermaid flowchart.
import type { Graph } from '../catalog/content/graph.ts';
import { plain } from './output.ts';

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
