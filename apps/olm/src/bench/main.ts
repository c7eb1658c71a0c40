// npm run bench -- catalog [--runs 5] [--large-runs 1]: loading and resolving a generated catalog. It needs 7 GB of temporary space.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { IMAGE_NODE_FLAGS, z } from '@ballast/framework';
import { generateCatalog, type Shape } from './generate.ts';

type Figures = (name: string) => number;

const { values } = parseArgs({
  options: { runs: { type: 'string', default: '5' }, 'large-runs': { type: 'string', default: '1' } },
});
const MEASURE = join(import.meta.dirname, '../../../../dist/bench/olm-catalog.js');

/** Medians, with parsing and loading taking turns. */
function measure(shape: Shape, count: string): Figures {
  const folder = mkdtempSync(join(tmpdir(), 'catalog-bench-'));
  const once = (task: string): Record<string, number> =>
    z
      .record(z.string(), z.number())
      .parse(
        JSON.parse(execFileSync(process.execPath, [...IMAGE_NODE_FLAGS, MEASURE, task, folder], { encoding: 'utf8' })),
      );
  try {
    const megabytes = generateCatalog(folder, shape) / 1e6;
    const runs = Array.from({ length: Number(count) }, (): Record<string, number> => ({
      megabytes,
      ...once('parse'),
      ...once('load'),
    }));
    return (name) => runs.map((run) => run[name] ?? Number.NaN).sort((a, b) => a - b)[runs.length >> 1] ?? Number.NaN;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function row(label: string, value: number, limit?: number): void {
  const met = limit === undefined || value <= limit;
  if (!met) process.exitCode = 1;
  console.log(
    `| ${label} | ${Number(value.toFixed(value < 20 ? 2 : 0))} | ${limit === undefined ? ' | ' : `${limit} | ${met ? 'yes' : 'NO'}`} |`,
  );
}

console.log(
  `${cpus().length} cores (${cpus()[0]?.model ?? ''}), Node ${process.version} with the images' flags: ${IMAGE_NODE_FLAGS.join(' ')}`,
);
for (const style of ['metadata', 'inline'] as const) {
  const figure = measure({ style, packages: 500, versions: 20 }, values.runs);
  console.log(
    `\n| 10,000 bundles, ${style}, ${figure('megabytes').toFixed(0)} MB | Figure | At most | Met |\n${'| --- '.repeat(4)}|`,
  );
  row('Parsing its JSON (ms)', figure('parseMs'));
  row('Loading (ms)', figure('loadMs'));
  row('Loading, against parsing', figure('loadMs') / figure('parseMs'), 2);
  row('Peak memory (MiB)', figure('peakMiB'), 200);
  row(`Resolving 50 Subscriptions to ${figure('installs')} bundles (ms)`, figure('resolveMs'), 50);
  row('The same, the first time in a process (ms)', figure('firstResolveMs'));
  if (values['large-runs'] === '0') continue;
  const large = measure({ style, packages: 500, versions: 200 }, values['large-runs']);
  // Linear, with a fifth to spare for noise.
  row('Ten times the bundles: loading', large('loadMs') / figure('loadMs'), 12);
  row('Ten times the bundles: peak memory', large('peakMiB') / figure('peakMiB'), 12);
  row('Ten times the bundles: resolving', large('resolveMs') / figure('resolveMs'), 12);
}
