// Events from outside Kubernetes: a git host calls back after a push, and wakes the Checkouts of that repository.
import { createServer } from 'node:http';
import {
  defineController,
  defineOperator,
  defineResource,
  defineSettings,
  listen,
  type Operator,
  type Source,
  z,
} from '@ballast/framework';

const Settings = defineSettings({
  callbackHost: z.string().optional().describe('The interface for callbacks; by default all'),
  callbackPort: z.int().min(1).max(65_535).default(8090).describe('Takes POST /REPOSITORY'),
});

/** Follows a repository. */
export const Checkout = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Checkout',
  spec: z.object({ repository: z.string() }),
  status: z.object({ commit: z.string().optional() }),
});

// A call says only where to look, and `reconcile` asks the host. So a forged or repeated call changes nothing.
const pushes: Source = async (wake, cache, { settings, fail }) => {
  const server = createServer(({ url }, response) => {
    for (const { metadata, spec } of cache.list(Checkout)) if (url === `/${spec.repository}`) wake(metadata);
    response.writeHead(202).end();
  });
  const { callbackHost: host, callbackPort: port } = settings(Settings);
  await listen(server, { host, port });
  server.on('error', fail);
  return () => server.close().closeAllConnections();
};

/** Keeps each Checkout at the commit that `headOf` gives. */
export function checkoutOperator(headOf: (repository: string, signal: AbortSignal) => Promise<string>): Operator {
  const checkouts = defineController({
    for: Checkout,
    sources: [pushes],
    debounceMs: 100,
    // For a call that never arrived.
    resyncMs: 10 * 60_000,
    async reconcile({ spec }, { status, signal }) {
      status.set({ commit: await headOf(spec.repository, signal) });
    },
  });
  return defineOperator({ name: 'checkout-operator', settings: Settings, controllers: [checkouts] });
}
