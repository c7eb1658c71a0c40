// What the npm scripts do, on Node 24 and with the packages installed.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { runBenchmarks } from './benchmarks.js';
import { requireKubernetes } from './conda.js';
import { fail } from './machine.js';
import { useNode24 } from './node.js';
import { setVersion } from './version.js';
import { build, install, markInstalled, root, run, statusOf } from './workspace.js';

const [name, ...args] = process.argv.slice(2);
const hasPath = args.length > 0 && !args[0].startsWith('-');
const ballast = (...words) => run('node', ['dist/ballast.js', ...words]);
function generate(...flags) {
  ballast('manifests', '--output', 'deploy', ...flags);
  ballast('reference', '--output', 'docs/reference', ...flags);
}
const apiReport = (...flags) => run('node', ['scripts/api-report.js', ...flags]);

const tasks = {
  build: () => build({ tarballs: true }),
  prepare: () => build({ tarballs: true, quiet: true }),
  new: () => run('nx', ['generate', '@ballast/devkit:operator', '--no-interactive', ...args]),
  check() {
    run('prettier', ['--check', '--log-level=warn', '.']);
    run('tsc', []);
    run('tsc', ['--project', 'apps/olm/page']);
    // Building also gives the boundary rule the project graph, without which it checks nothing.
    build({ quiet: true });
    run('eslint', ['--max-warnings=0', '.']);
    run('knip', ['--no-progress', '--treat-config-hints-as-errors']);
    generate('--check');
    apiReport('--check');
  },
  format: () => run('prettier', ['--write', '--log-level=warn', '.']),
  generate() {
    build({ quiet: true });
    generate();
    apiReport();
  },
  release() {
    const [version, ...flags] = args;
    if (!flags.some((flag) => /^--registry(=|$)/.test(flag)))
      fail('Write: npm run release -- VERSION --registry PREFIX');
    setVersion(version);
    build({ tarballs: true, quiet: true });
    generate();
    const output = join('release', version);
    ballast('release', ...flags, '--output', output);
    cpSync(join(root, 'dist', 'packages'), join(root, output), { recursive: true });
    run('npm', ['pack', '--ignore-scripts', '--pack-destination', output], { quiet: true });
    console.log(`The tarballs, charts and manifests are in ${output}. Commit the new version, and tag it.`);
  },
  test() {
    // Only the tests in e2e/ run the built programs.
    if (hasPath && args.some((arg) => arg.includes('e2e'))) build({ tarballs: true, quiet: true });
    if (args.length === 0) run('node', ['e2e/src/prefetch.ts']);
    if (hasPath) run('vitest', ['run', '--project', 'tests', ...args]);
    else run('nx', ['run-many', '--target=test', '--parallel=1', '--output-style=stream', ...args]);
  },
  bench() {
    build({ quiet: true });
    const failed = runBenchmarks(args, (words) => statusOf('node', words) === 0);
    if (failed.length > 0) fail(`these benchmarks missed a target or did not finish: ${failed.join(', ')}`);
  },
  e2e: () => run('nx', ['run', 'e2e:e2e', '--output-style=stream', ...args]),
};

if (name === 'e2e' || (name === 'test' && !hasPath)) requireKubernetes();
useNode24();
// npm has then just installed the packages itself. It also runs `prepare` for npx, when it has not.
if (name === 'prepare' && ['install', 'ci', 'update'].includes(process.env.npm_command)) markInstalled();
else install();
tasks[name]();
