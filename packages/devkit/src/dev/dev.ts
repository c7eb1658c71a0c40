import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { exitOf, killTied, spawnTied } from '@ballast/cluster';
import { Command, messageOf, pause, shutdownSignal, untilAborted } from '@ballast/framework';
import { readProgram } from '../packaging/program.ts';
import { nextSave } from './file-watch.ts';
import { existingDevCluster, localDevCluster, type DevCluster } from './dev-cluster.ts';

/** Lets an editor finish saving, and a formatter finish after it. */
const SETTLE_MS = 100;
const GRACE_MS = 5000;
const ENTRY = 'src/main.ts';

interface DevOptions {
  kubeconfig?: string;
  context?: string;
  logLevel: string;
}

/** `ballast dev`. */
export function devCommand(): Command {
  return new Command('dev')
    .description('run an operator from its source on a local control plane, and restart it on each save')
    .argument('[entry]', `the file that calls runOperator; its folder is watched. Default: ${ENTRY}`)
    .argument('[flags...]', "the operator's own, such as its settings")
    .option('--kubeconfig <file>', 'use this cluster instead; KUBECONFIG and ~/.kube/config are never read')
    .option('--context <name>', 'in that file; default: the current one')
    .option('--log-level <level>', "the operator's log level", 'info')
    .allowUnknownOption()
    .action(
      async (_entry: unknown, _flags: unknown, { kubeconfig, context, logLevel }: DevOptions, { args }: Command) => {
        const [path = ENTRY, ...own] = args[0]?.startsWith('-') ? [ENTRY, ...args] : args;
        const entry = resolve(path);
        if (!existsSync(entry)) throw new Error(`${entry} does not exist. Name the file that calls runOperator.`);
        if (context !== undefined && !kubeconfig)
          throw new Error('--context needs --kubeconfig, to say which file has it.');
        const interrupted = shutdownSignal();
        try {
          const cluster = kubeconfig
            ? existingDevCluster(resolve(kubeconfig), context, interrupted)
            : await localDevCluster(interrupted);
          const flags = ['--log-level', logLevel, ...own];
          await rerunOnSave({ entry, cluster, flags }, interrupted).finally(() => cluster.stop());
        } catch (error) {
          if (!interrupted.aborted) throw error;
        }
      },
    );
}

interface RunOptions {
  entry: string;
  cluster: DevCluster;
  flags: string[];
}

async function rerunOnSave(run: RunOptions, interrupted: AbortSignal): Promise<void> {
  const { failure } = run.cluster;
  const stop = AbortSignal.any([interrupted, ...(failure ? [failure] : [])]);
  while (!stop.aborted) {
    const outdated = nextSave(dirname(run.entry), stop);
    await runUntil(outdated, run).catch((error: unknown) => {
      if (!outdated.aborted) console.error(`${messageOf(error)}\nWaiting for the next save`);
    });
    await untilAborted(outdated);
    await pause(SETTLE_MS, stop);
  }
  failure?.throwIfAborted();
}

async function runUntil(outdated: AbortSignal, { entry, cluster, flags }: RunOptions): Promise<void> {
  const { definition } = await readProgram(entry);
  outdated.throwIfAborted();
  const launch = await cluster.prepare(definition);
  outdated.throwIfAborted();
  const { name, args, env, watches, namespace } = definition;
  const { kubeconfig } = launch;
  const child = spawnTied([process.execPath, entry, ...args, ...flags, '--kubeconfig', kubeconfig, ...launch.flags], {
    stdio: ['ignore', 'inherit', 'inherit'],
    // KUBECONFIG too, so that no kubectl or client that the operator starts reaches the user's current context.
    env: { ...env, ...(watches === 'own' && { WATCH_NAMESPACE: namespace }), ...process.env, KUBECONFIG: kubeconfig },
  });
  const exited = new AbortController();
  const exit = exitOf(child).then(() => exited.abort());
  const running = AbortSignal.any([outdated, exited.signal]);
  try {
    await launch.afterStart?.(running);
    console.error(`Running ${name}`);
    await untilAborted(running);
  } catch (error) {
    if (!running.aborted) throw error;
  } finally {
    child.kill();
    const timer = setTimeout(() => killTied(child), GRACE_MS);
    await exit;
    clearTimeout(timer);
  }
  if (!outdated.aborted) throw new Error(`${name} has exited (${child.exitCode ?? child.signalCode})`);
}
