/**
 * A signal that aborts on SIGINT, SIGTERM or SIGHUP, or when the launcher that holds our IPC channel dies. Repeats
 * are ignored: one Ctrl-C arrives from the terminal, and again from each parent that passes it on.
 */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController();
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) {
    process.on(event, () => controller.abort(new Error('Stopped')));
  }
  return controller.signal;
}
