// Node ends the process for a rejection that nothing handles. One from an author's handler should affect only its call.
import { AsyncLocalStorage } from 'node:async_hooks';

const handlers = new AsyncLocalStorage<(error: unknown) => void>();
let catchers = 0;

/** Calls `work`, and gives `onUnhandled` each unhandled rejection of what it begins, while {@link routeUnhandledRejections} is in force. */
export function withRejectionHandler<T>(onUnhandled: (error: unknown) => void, work: () => T): T {
  return handlers.run(onUnhandled, work);
}

/** Listens for unhandled rejections, until the result is called. */
export function routeUnhandledRejections(): () => void {
  if (catchers++ === 0) process.on('unhandledRejection', route);
  return () => {
    if (--catchers === 0) process.off('unhandledRejection', route);
  };
}

function route(error: unknown): void {
  const handler = handlers.getStore();
  if (handler) handler(error);
  // Having a listener turns off Node's own exit, which must stay for any other rejection.
  else if (process.listenerCount('unhandledRejection') === 1) throw error;
}
