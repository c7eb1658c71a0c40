import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { exitOf, spawnTied } from './tied.ts';

/** Options of {@link run}. */
interface RunOptions {
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
}

/** Runs a program to its end and returns its output. If it fails, the error holds the end of what it printed. */
export async function run(argv: readonly string[], { env, cwd, input }: RunOptions = {}): Promise<string> {
  const child = spawnTied(argv, { stdio: ['pipe', 'pipe', 'pipe'], env: { ...process.env, ...env }, cwd });
  child.stdin?.on('error', () => {}).end(input);
  const [stdout = '', stderr = ''] = await Promise.all(
    [child.stdout, child.stderr].map(async (stream) => (stream ? text(stream) : '')),
  );
  await exitOf(child);
  if (child.exitCode === 0) return stdout;
  const command = [basename(argv[0] ?? ''), ...argv.slice(1, 4)].join(' ');
  throw new Error(`${command} failed (${child.exitCode ?? child.signalCode}):\n${lastLines(stdout + stderr)}`);
}

export function lastLines(output: string, count = 15): string {
  return output.trimEnd().split('\n').slice(-count).join('\n');
}
