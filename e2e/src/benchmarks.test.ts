import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ROOT } from './machine.fixture.ts';

/** Runs the list of benchmarks with a stand-in for Node, under which the scripts in `failing` fail. */
function bench(args, failing = []) {
  const script = `
    import { runBenchmarks } from './scripts/benchmarks.js';
    const [args, failing] = JSON.parse(process.argv[1]);
    const ran = [];
    const failed = runBenchmarks(args, (words) => ran.push(words.join(' ')) && !failing.includes(words[0]));
    console.log(JSON.stringify({ ran, failed }));`;
  const argv = ['--input-type=module', '--eval', script, JSON.stringify([args, failing])];
  const { status, stdout, stderr } = spawnSync(process.execPath, argv, { cwd: ROOT, encoding: 'utf8' });
  return status === 0 ? JSON.parse(stdout.trim().split('\n').at(-1)) : { stderr };
}

test('a missed target stops no later benchmark', () => {
  const { ran, failed } = bench([], ['e2e/src/bench/main.ts', 'e2e/src/bench/mirror.ts']);
  expect(failed).toEqual(['widgets', 'mirror']);
  expect(ran.at(-1)).toBe('apps/olm/src/bench/main.ts');
});

test('a benchmark whose bundle fails does not measure an old one', () => {
  expect(bench(['failover'], ['scripts/bundle.js'])).toEqual({
    ran: [expect.stringContaining('scripts/bundle.js')],
    failed: ['failover'],
  });
});

test('a named benchmark runs alone, with its flags', () => {
  expect(bench(['mirror', '--runs', '1'])).toEqual({ ran: ['e2e/src/bench/mirror.ts --runs 1'], failed: [] });
});

test('a misspelt name is refused with the right ones', () => {
  expect(bench(['widget']).stderr).toMatch(/"widget" is not a benchmark.*widgets, dev/);
});
