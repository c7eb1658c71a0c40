import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import { Box } from '@mantine/core';
import { type KeyboardEvent, type ReactNode, useCallback, useMemo, useState } from 'react';
import type { ChannelDetails } from '../../src/packages/contract.ts';
import { Hint } from '../components/layout.tsx';

/** The layout's cost grows fast with long edges. */
const [MAX_NODES, MAX_EDGES] = [120, 300];
const [HEIGHT, CHARACTER_WIDTH] = [30, 7.5];

type Drawn = ChannelDetails['graph'];
const labelOf = ({ name, version }: Drawn['nodes'][number]): string => (version ?? name).slice(0, 60);

function laidOut({ nodes, edges }: Drawn): Drawn & { graph: Graph<GraphLabel, NodeLabel, EdgeLabel>; isCut: boolean } {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph({
    rankdir: 'RL',
    ranksep: 36,
    nodesep: 14,
    edgesep: 6,
    marginx: 4,
    marginy: 8,
  });
  // A catalog's names are not used as keys, since the library keeps those in plain objects.
  const kept = nodes.slice(0, MAX_NODES);
  const ids = new Map(kept.map(({ name }, index) => [name, String(index)]));
  kept.forEach((node, index) =>
    graph.setNode(String(index), { width: 24 + CHARACTER_WIDTH * labelOf(node).length, height: HEIGHT }),
  );
  // A skipRange gives an arrow from nearly every version, so it is drawn only for a version with no other upgrade.
  const linked = new Set(edges.filter(({ type }) => type !== 'skipRange').map(({ from }) => from));
  const relevant = edges.filter(({ from, type }) => type !== 'skipRange' || !linked.has(from));
  const drawn = relevant
    .filter(({ from, to }) => ids.has(from) && ids.has(to))
    .sort((a, b) => Number(a.type === 'skips') - Number(b.type === 'skips'))
    .slice(0, MAX_EDGES)
    .map(({ from, to, type }) => ({ from: ids.get(from) ?? '', to: ids.get(to) ?? '', type }));
  for (const { from, to, type } of drawn) graph.setEdge(from, to, { weight: type === 'replaces' ? 10 : 1 });
  layout(graph);
  return { graph, nodes: kept, edges: drawn, isCut: kept.length < nodes.length || drawn.length < relevant.length };
}

const STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowUp: -1,
  ArrowRight: 1,
  ArrowDown: 1,
  Home: -MAX_NODES,
  End: MAX_NODES,
};

/** What the drawing says of a version, in words. */
function describe(node: Drawn['nodes'][number], { nodes }: Drawn): string {
  const next = nodes.find(({ name }) => name === node.successor);
  const facts = [
    node.head && 'the head',
    node.deprecated && 'deprecated',
    node.skipped && 'skipped',
    !node.version && 'not in this channel',
    next && `upgrades to ${labelOf(next)}`,
  ];
  return [labelOf(node), ...facts].filter(Boolean).join(', ');
}

interface GraphProps {
  channel: ChannelDetails;
  install: (csv: string) => void;
}

/** The head is at the left, where a long channel shows it without scrolling. */
export function UpgradeGraph({ channel, install }: GraphProps): ReactNode {
  // The graph is one stop for Tab, and the arrow keys move within it.
  const [current, setCurrent] = useState(0);
  const { graph, nodes, edges, isCut } = useMemo(() => laidOut(channel.graph), [channel]);
  const { width = 0, height = 0 } = graph.graph();
  const shortcut = nodes.find(({ skipRange }) => skipRange);
  const showHead = useCallback(
    (box: HTMLDivElement | null) => box?.scrollTo({ top: (graph.node('0').y ?? 0) - box.clientHeight / 2 }),
    [graph],
  );
  const move = (event: KeyboardEvent<SVGSVGElement>): void => {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(nodes.length - 1, current + step));
    event.currentTarget.querySelectorAll('g')[index]?.focus();
  };
  if (nodes.length === 0) return null;
  return (
    <>
      <Box ref={showHead} mah={420} style={{ overflow: 'auto' }}>
        <svg
          className="graph"
          role="group"
          aria-label={`Upgrade graph of channel ${channel.name}`}
          onKeyDown={move}
          width={width}
          height={height}
        >
          <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {edges.map(({ from, to, type }) => (
            <polyline
              key={`${from} ${to}`}
              className={type === 'replaces' ? undefined : 'dashed'}
              aria-hidden
              markerEnd="url(#arrow)"
              points={graph
                .edge(from, to)
                .points?.map(({ x, y }) => `${x},${y}`)
                .join(' ')}
            >
              <title>{type}</title>
            </polyline>
          ))}
          {nodes.map((node, index) => {
            const { x = 0, y = 0, width: across } = graph.node(String(index));
            const isInstallable = node.version !== undefined && !channel.fault;
            const choose = (): unknown => isInstallable && install(node.name);
            return (
              <g
                key={node.name}
                role="button"
                aria-label={describe(node, channel.graph)}
                aria-disabled={!isInstallable}
                tabIndex={index === Math.min(current, nodes.length - 1) ? 0 : -1}
                onFocus={() => setCurrent(index)}
                onClick={choose}
                onKeyDown={(event) => {
                  if (event.key !== 'Enter' && event.key !== ' ') return;
                  event.preventDefault();
                  choose();
                }}
                className={[node.head && 'head', node.deprecated && 'deprecated'].filter(Boolean).join(' ')}
              >
                <title>{node.name}</title>
                <rect
                  className={node.skipped || !node.version ? 'dashed' : undefined}
                  x={x - across / 2}
                  y={y - HEIGHT / 2}
                  width={across}
                  height={HEIGHT}
                  rx={8}
                />
                <text x={x} y={y}>
                  {labelOf(node)}
                </text>
              </g>
            );
          })}
        </svg>
      </Box>
      <Hint size="xs">
        Arrows lead to the newest version, at the left. A dashed arrow is a skip, and no upgrade leads to a dashed
        version. Choose a version to install it.
        {shortcut && ` Versions ${shortcut.skipRange} go straight to ${labelOf(shortcut)}.`}
        {isCut && ' Only the newest part is drawn; `olm catalog graph` shows all.'}
      </Hint>
    </>
  );
}
