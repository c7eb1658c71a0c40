// Flags that several commands have.
import { type Command, InvalidArgumentError } from 'commander';
import { parseDuration } from '../core/values/time.ts';

/** Adds `--kubeconfig` and `--context`, as `createClient` takes them, to a command that acts as the user. */
export function addKubeconfigFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'default: KUBECONFIG, or ~/.kube/config')
    .option('--context <name>', 'default: the current one');
}

/** Parses a flag's Go duration, such as `30s`, into milliseconds. Anything else is a usage error. */
export function parseTimeout(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('Write a duration such as 30s or 5m.');
  return ms;
}

/** Parses a flag's port, from 0 to 65535. Anything else is a usage error. */
export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Write a port from 0 to 65535.');
  return Number(text);
}
