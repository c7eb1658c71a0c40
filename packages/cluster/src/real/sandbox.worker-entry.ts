// The relay runs inside the sandbox, and is handed sockets that were accepted outside. A socket stays in the network
// that it was made in.
import { connect, Socket } from 'node:net';

process.on('message', (target: { host: string; port: number }, outer: unknown) => {
  if (!(outer instanceof Socket)) return;
  const inner = connect({ ...target, allowHalfOpen: true, noDelay: true });
  outer.allowHalfOpen = true;
  outer.setNoDelay(true);
  outer.on('error', () => inner.destroy()).pipe(inner);
  inner.on('error', () => outer.destroy()).pipe(outer);
});
