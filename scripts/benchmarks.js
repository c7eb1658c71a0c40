// The benchmarks that `npm run bench` runs.
import { fail } from './machine.js';

const REPLICAS = ['apps/olm/src/bench-main.ts', 'dist/bench/olm.js'];

/** Each one's program, and the source and output of a bundle that it needs. */
const BENCHMARKS = {
  widgets: { file: 'e2e/src/bench/main.ts' },
  dev: { file: 'e2e/src/bench/dev.ts' },
  olm: { file: 'e2e/src/bench/olm.ts' },
  tenants: { file: 'e2e/src/bench/olm-tenants.ts' },
  neighbours: { file: 'e2e/src/bench/neighbours.ts', bundle: REPLICAS },
  failover: { file: 'e2e/src/bench/failover.ts', bundle: REPLICAS },
  'cli-manager': { file: 'e2e/src/bench/cli-manager.ts' },
  mirror: { file: 'e2e/src/bench/mirror.ts' },
  opensearch: { file: 'e2e/src/bench/opensearch.ts' },
  catalog: {
    file: 'apps/olm/src/bench/main.ts',
    bundle: ['apps/olm/src/bench/measure.ts', 'dist/bench/olm-catalog.js'],
  },
};

/**
 * Runs the named benchmark, or all, and returns the names of those that failed. A missed target stops no other.
 * `node` runs a script with its arguments, and says whether it succeeded.
 */
export function runBenchmarks([chosen, ...flags], node) {
  const names = Object.keys(BENCHMARKS);
  if (chosen !== undefined && !names.includes(chosen))
    fail(`"${chosen}" is not a benchmark. Name one of these first, or none to run all: ${names.join(', ')}`);
  return (chosen ? [chosen] : names).filter((name) => {
    const { file, bundle } = BENCHMARKS[name];
    console.log(`\n## ${name}`);
    const isBuilt = !bundle || node(['scripts/bundle.js', ...bundle]);
    return !(isBuilt && node([file, ...flags]));
  });
}
