import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { extname } from 'node:path';
import { createInterface } from 'node:readline';
import { exitOf, killTied, spawnTied } from '@ballast/cluster';
import { z } from '@ballast/framework';

const MEMORY_PROBE = new URL(`memory-probe${extname(import.meta.filename)}`, import.meta.url);

const memorySchema = z.object({ heapUsed: z.number(), external: z.number(), rss: z.number() });

/** An operator in a Node process of its own, which a test can kill, freeze and measure. */
export class OperatorProcess {
  /** The lines of its standard output and error. */
  readonly logs: string[] = [];
  /** Resolves with its exit code, or with the signal that ended it. */
  readonly exited: Promise<number | NodeJS.Signals | null>;
  readonly #child: ChildProcess;

  /** `args` are Node's: a script, and then that script's own. */
  constructor(args: readonly string[], kubeconfig: string) {
    const child = spawnTied([process.execPath, '--expose-gc', `--import=${MEMORY_PROBE.href}`, ...args], {
      stdio: ['ignore', 'pipe', 'pipe'],
      env: { PATH: process.env.PATH, KUBECONFIG: kubeconfig },
      ipc: true,
    });
    for (const input of [child.stdout, child.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.logs.push(`${line}\n`));
    }
    this.#child = child;
    this.exited = exitOf(child).then(() => child.exitCode ?? child.signalCode);
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** Sends a signal, such as `SIGKILL`, or `SIGSTOP` and later `SIGCONT`. */
  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  /** Forces a garbage collection, and returns the bytes that are then in use. */
  async memory(): Promise<{ heapUsed: number; external: number; rss: number }> {
    this.#child.send('measure');
    const replies: unknown[] = await Promise.race([once(this.#child, 'message'), this.exited.then(() => [])]);
    if (replies.length === 0)
      throw new Error(`The operator has exited. Its log ends:\n${this.logs.slice(-10).join('')}`);
    return memorySchema.parse(replies[0]);
  }

  /** Kills it, even if it is frozen. For a graceful stop, send `SIGTERM` and await `exited`. */
  async stop(): Promise<void> {
    killTied(this.#child);
    await this.exited;
  }
}
