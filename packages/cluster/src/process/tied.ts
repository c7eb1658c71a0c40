import { type ChildProcess, type IOType, spawn } from 'node:child_process';

/** How a tied process starts. */
interface TiedOptions {
  stdio: [stdin: IOType, stdout: IOType | number, stderr: IOType | number];
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Opens Node's IPC channel to it. */
  ipc?: boolean;
}

// A watcher in the program's own process group waits for our end of descriptor 3 to close, and then kills the group.
const TIE = '(read _ <&3; kill -9 0) </dev/null >/dev/null 2>&1 4<&- & exec "$@" 3<&-';

/** Starts a program that cannot outlive this process, even after `kill -9`. Nor can its own children outlive it. */
export function spawnTied(argv: readonly string[], { stdio, env, cwd, ipc }: TiedOptions): ChildProcess {
  const channels = [...stdio, 'pipe' as const, ...(ipc ? ['ipc' as const] : [])];
  const child = spawn('/bin/sh', ['-c', TIE, 'sh', ...argv], { detached: true, stdio: channels, env, cwd });
  child.once('exit', () => killTied(child));
  return child;
}

/** Kills a tied program and everything in its process group. */
export function killTied(child: ChildProcess): void {
  child.stdio[3]?.destroy();
}

/** Resolves when a process has exited, at once if it already has. */
export function exitOf(child: ChildProcess): Promise<void> {
  return new Promise((resolve) => {
    if (child.exitCode !== null || child.signalCode !== null) resolve();
    else child.once('exit', () => resolve()).once('error', () => resolve());
  });
}
