// npm run bench -- widgets [--runs 3] [--large-runs 1] [--no-node-flags]: the Widget example beside its
// controller-runtime peer. Linux only.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Figures, measure } from './converge.ts';
import { describeNode, NODE } from './node.ts';
import { peerProgram } from './peer.ts';
import { median } from './verdicts.ts';

interface Comparison {
  ours: (figure: keyof Figures) => number;
  peer: (figure: keyof Figures) => number;
}

const [SMALL, LARGE] = [5000, 50_000];
const WIDGET = join(import.meta.dirname, '../../../dist/examples/widget.js');

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '3' },
    'large-runs': { type: 'string', default: '1' },
    'no-node-flags': { type: 'boolean' },
  },
});
const node = values['no-node-flags'] ? [process.execPath] : NODE;
const commands = { peer: [await peerProgram()], ours: [...node, WIDGET] };

/** The two take turns, so that a machine's drift falls on both. */
async function compare(count: number, runs: number): Promise<Comparison> {
  const results: Record<keyof Comparison, Figures[]> = { ours: [], peer: [] };
  for (let run = 0; run < runs; run++) {
    for (const side of ['peer', 'ours'] as const) {
      const figures = await measure(commands[side], count);
      results[side].push(figures);
      console.error(
        side,
        count,
        Object.entries(figures)
          .map(([name, value]) => `${name}=${format(Number(value))}`)
          .join(' '),
      );
    }
  }
  const medianOf = (side: keyof Comparison) => (figure: keyof Figures) =>
    median(results[side].map((one) => one[figure]));
  return { ours: medianOf('ours'), peer: medianOf('peer') };
}

function format(value: number): string {
  return String(Number(value.toFixed(2)));
}

function table(count: number, { ours, peer }: Comparison, limits: Partial<Record<keyof Figures, number>>): void {
  const rows: [keyof Figures, string][] = [
    ['convergeSeconds', 'Time to converge (s)'],
    ['cpuSeconds', 'Operator CPU (s)'],
    ['writesPerWidget', 'Writes per Widget'],
    ['restartWrites', 'Writes after a restart'],
    ['reactionMs', 'Reaction p50 (ms)'],
    ['peakMiB', 'Peak memory (MiB)'],
    ['restartSeconds', 'Restart to repair (s)'],
  ];
  console.log(`\n| ${count} Widgets | Ballast | controller-runtime | Ratio | Target | Met |\n${'| --- '.repeat(6)}|`);
  for (const [figure, label] of rows) {
    const [ratio, limit] = [ours(figure) / peer(figure), limits[figure]];
    const exact = count === SMALL && (figure === 'writesPerWidget' || figure === 'restartWrites');
    const target = exact
      ? verdict('exactly 2', ours(figure) === 2)
      : limit
        ? verdict(`at most ${limit}x`, ratio <= limit)
        : ' | ';
    console.log(`| ${label} | ${format(ours(figure))} | ${format(peer(figure))} | ${format(ratio)} | ${target} |`);
  }
}

function verdict(target: string, met: boolean): string {
  if (!met) process.exitCode = 1;
  return `${target} | ${met ? 'yes' : 'NO'}`;
}

console.log(`${cpus().length} cores (${cpus()[0]?.model ?? ''}), ${describeNode(node)}`);
const small = await compare(SMALL, Number(values.runs));
table(SMALL, small, { convergeSeconds: 1, cpuSeconds: 1, reactionMs: 1.1, peakMiB: 1.8, restartSeconds: 1.2 });
if (Number(values['large-runs']) > 0) {
  const large = await compare(LARGE, Number(values['large-runs']));
  table(LARGE, large, { peakMiB: 1, restartSeconds: 1.2 });
  const growth = large.ours('convergeSeconds') / LARGE / (small.ours('convergeSeconds') / SMALL);
  console.log(
    `| Time per Widget, against ${SMALL} | | | ${format(growth)} | ${verdict('at most 1.3x', growth <= 1.3)} |`,
  );
}
