import { delimiter, dirname, join } from 'node:path';
import { run } from '../process/run.ts';
import { krewProgram, program } from './programs.ts';

/** The real kubectl, krew and git, with a krew root of their own. */
interface KrewClient {
  /** The variables that a shell needs to use it. `PATH` holds only the folders to put in front. */
  env: Record<string, string> & { PATH: string };
  /** Runs kubectl, as in `kubectl('krew', 'update')`, and returns its output. */
  kubectl(...args: string[]): Promise<string>;
}

/** Fetches what is missing. The user's own `~/.krew` is left alone. */
export async function krewClient(root: string): Promise<KrewClient> {
  const [kubectl, ...others] = await Promise.all([program('kubectl'), krewProgram(), program('git')]);
  const folders = new Set([join(root, 'bin'), ...[kubectl, ...others].map((path) => dirname(path))]);
  const onPath = (process.env.PATH ?? '').split(delimiter);
  const PATH = [...folders].filter((folder) => !onPath.includes(folder)).join(delimiter);
  const env = { KREW_ROOT: root, KREW_NO_UPGRADE_CHECK: '1', PATH };
  return {
    env,
    kubectl: (...args) => run([kubectl, ...args], { env: { ...env, PATH: [PATH, ...onPath].join(delimiter) } }),
  };
}
