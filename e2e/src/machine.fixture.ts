import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';

export const ROOT = join(import.meta.dirname, '..', '..');
export const VERSION = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version;
export const BALLAST = [process.execPath, join(ROOT, 'dist', 'ballast.js')];

const read = (path) => {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
};

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'e2e-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** What a cluster could change on this machine. */
export function machineState() {
  const settings = [
    'vm/max_map_count',
    'vm/overcommit_memory',
    'kernel/panic',
    'kernel/hostname',
    'net/ipv4/ip_forward',
  ];
  return {
    mounts: read('/proc/self/mounts'),
    routes: read('/proc/net/route'),
    interfaces: existsSync('/sys/class/net') ? readdirSync('/sys/class/net') : [],
    settings: settings.map((setting) => read(`/proc/sys/${setting}`)),
    controllers: read('/sys/fs/cgroup/cgroup.subtree_control'),
    paths: globSync([
      '/sys/fs/cgroup/{,*/}k8s.io',
      // The parent may be there already, and would then hide a container's cgroup that was left in it.
      '/sys/fs/cgroup/{,*/}k8s.io/*/cgroup.procs',
      '/sys/fs/cgroup/ballast-*',
      '/var/lib/{cni,kubelet}',
      '/var/log/pods',
      '/run/containerd',
      '/opt/containerd',
    ]).sort(),
  };
}

/** The processes that name `folder`, and all their descendants. */
export function processesOf(folder) {
  const pids = existsSync('/proc') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  const parentOf = (pid) => read(`/proc/${pid}/stat`).split(') ').at(-1).split(' ')[1];
  const found = new Set(pids.filter((pid) => read(`/proc/${pid}/cmdline`).includes(folder)));
  for (const parent of found) for (const pid of pids) if (parentOf(pid) === parent) found.add(pid);
  return [...found];
}

/** Those of `pids` that still run. One that has died and only waits to be reaped has no command line. */
export const stillRunning = (pids) => pids.map((pid) => read(`/proc/${pid}/cmdline`)).filter(Boolean);

/** Starts a command in a process group of its own, as a shell does. */
export function startCommand([program, ...args], { env, ...options } = {}) {
  const child = spawn(program, args, {
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, ...env },
    ...options,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const exit = once(child, 'close').then(([code, signal]) => code ?? signal);
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  onTestFinished(async () => {
    if (isRunning()) process.kill(-child.pid, 'SIGTERM');
    await exit;
  });
  return {
    pid: child.pid,
    output: () => output,
    exit,
    async prints(text) {
      await expect.poll(() => output.includes(text) || !isRunning(), { timeout: 600_000 }).toBe(true);
      expect(output).toContain(text);
    },
    async succeeds() {
      expect(await exit, output).toBe(0);
      return output;
    },
  };
}
