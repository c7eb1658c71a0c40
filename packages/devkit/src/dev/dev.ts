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

/** `ballast dev`. */
export function devCommand(): Command {
  return new Command('dev')
    .description('run an operator from its source on a local control plane, and restart it on each save')
    .argument('[entry]', 'the file that calls runOperator; its folder is watched', 'src/main.ts')
    .option('--kubeconfig <file>', 'use this cluster instead; KUBECONFIG and ~/.kube/config are never read')
    .option('--log-level <level>', "the operator's log level", 'info')
    .action(async (path: string, { kubeconfig, logLevel }: { kubeconfig?: string; logLevel: string }) => {
      const entry = resolve(path);
      if (!existsSync(entry)) throw new Error(`${entry} does not exist. Name the file that calls runOperator.`);
      const interrupted = shutdownSignal();
      try {
        const cluster = kubeconfig
          ? existingDevCluster(resolve(kubeconfig), interrupted)
          : await localDevCluster(interrupted);
        await rerunOnSave({ entry, cluster, logLevel }, interrupted).finally(() => cluster.stop());
      } catch (error) {
        if (!interrupted.aborted) throw error;
      }
    });
}

interface RunOptions {
  entry: string;
  cluster: DevCluster;
  logLevel: string;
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

async function runUntil(outdated: AbortSignal, { entry, cluster, logLevel }: RunOptions): Promise<void> {
  const { definition } = await readProgram(entry);
  outdated.throwIfAborted();
  const kubeconfig = await cluster.prepare(definition);
  outdated.throwIfAborted();
  const { name, args, env, watches, namespace } = definition;
  console.error(`Running ${name}`);
  const child = spawnTied([process.execPath, entry, ...args, '--kubeconfig', kubeconfig, '--log-level', logLevel], {
    stdio: ['ignore', 'inherit', 'inherit'],
    // KUBECONFIG too, so that no kubectl or client that the operator starts reaches the user's current context.
    env: { ...env, ...(watches === 'own' && { WATCH_NAMESPACE: namespace }), ...process.env, KUBECONFIG: kubeconfig },
  });
  await Promise.race([exitOf(child), untilAborted(outdated)]);
  if (!outdated.aborted) throw new Error(`${name} has exited (${child.exitCode ?? child.signalCode})`);
  child.kill();
  const timer = setTimeout(() => killTied(child), GRACE_MS);
  await exitOf(child);
  clearTimeout(timer);
}
