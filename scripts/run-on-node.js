// Runs a program on Node 24, with this process's arguments. The devkit's tarball carries this file and those that it imports.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { pathToFileURL } from 'node:url';
import { useNode24 } from './node.js';

/** Our parent's id and its parent's. Debian's shell stays between npm and us, and outlives npm. */
function ancestry() {
  try {
    return `${process.ppid} ${readFileSync(`/proc/${process.ppid}/stat`, 'utf8').split(') ').at(-1).split(' ')[1]}`;
  } catch {
    return String(process.ppid);
  }
}

/** `prepare` is called first, with Node 24 already on PATH. */
export async function runOnNode24(file, prepare = () => {}) {
  const ancestors = ancestry();
  const node = useNode24();
  prepare();
  // If npm is killed outright, nothing else would tell what it started to stop.
  if (process.env.npm_lifecycle_event) {
    setInterval(() => ancestry() !== ancestors && process.kill(process.pid, 'SIGTERM'), 250).unref();
  }
  if (node === process.execPath) {
    await import(pathToFileURL(file).href);
    return;
  }

  // The IPC channel carries no messages: it closes when this process dies, and the child then stops too.
  const child = spawn(node, [file, ...process.argv.slice(2)], { stdio: ['inherit', 'inherit', 'inherit', 'ipc'] });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  const [code, signal] = await once(child, 'exit');
  process.exit(code ?? 128 + constants.signals[signal]);
}
