import { Pod } from '../core/api/kinds.ts';
import { keyOf, type ObjectRef } from '../core/api/object.ts';
import { fieldsOf, isList } from '../core/values/json.ts';
import { namingRight } from './api-error.ts';
import type { Client } from './client.ts';
import { type Command, type ExecResult, runCommand } from './exec-session.ts';
import { objectPath } from './paths.ts';

/** Options of {@link execInPod}. */
export interface ExecOptions {
  /** Needed if the pod has several. */
  container?: string;
  /** The command's whole input. Put secrets here: arguments are in the URL, and so in audit logs. Needs Kubernetes 1.30. */
  stdin?: string | Uint8Array;
  /** Default: 60 s. */
  timeoutMs?: number;
  /** For `stdout` and `stderr` together. More is an error. Default: 4 MiB. */
  maxOutputBytes?: number;
  /** Ends the call, as the client's own signal does. */
  signal?: AbortSignal;
}

/**
 * Runs a program in a container, with no shell, and returns how it ended. A failing exit code is not an error. It is
 * never run twice: after a `ConnectionError`, a timeout or an abort, it may have run, and may still be running. In a
 * dry run it is not run, and gives 0 and no output. It needs `allow(Pod, 'exec')`. Kubernetes finds the pod by name
 * alone, so it may be a successor of the one that you read.
 */
export async function execInPod(
  client: Client,
  pod: ObjectRef,
  argv: readonly string[],
  { timeoutMs = 60_000, maxOutputBytes = 4 * 1024 * 1024, ...options }: ExecOptions = {},
): Promise<ExecResult> {
  const path = objectPath(Pod, pod, 'exec');
  checkArguments(pod, argv);
  if (!(timeoutMs > 0 && maxOutputBytes >= 0))
    throw new RangeError(`A command for Pod ${keyOf(pod)} needs a timeoutMs above 0 and a maxOutputBytes from 0`);
  const command: Command = { ...options, pod, argv, timeoutMs, maxOutputBytes };
  // As a POST it is a write, so it needs the lease, is not repeated, and is not performed in a dry run.
  const reply = await client
    .request({
      method: 'POST',
      path,
      perform: (request, credentials) => runCommand(client.connection, credentials, request, command),
    })
    .catch(namingRight("allow(Pod, 'exec')"));
  const { exitCode = 0, stdout = '', stderr = '' } = fieldsOf(reply);
  return { exitCode: Number(exitCode), stdout: String(stdout), stderr: String(stderr) };
}

/** An undefined argument would be sent as an empty one. */
function checkArguments(pod: ObjectRef, argv: unknown): void {
  if (!isList(argv) || !argv[0] || argv.some((word) => typeof word !== 'string' || !word.isWellFormed()))
    throw new TypeError(`A command for Pod ${keyOf(pod)} must be a list of texts: the program, then each argument`);
}
