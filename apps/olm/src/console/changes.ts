// Streams one line to the page whenever something changes. The page then fetches what it shows again.
import type { ServerResponse } from 'node:http';
import { type Client, Discovery, type Kind, metadataOnly, pause } from '@ballast/framework';
import { Namespace } from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';

const [DEBOUNCE_MS, RETRY_MS] = [200, 5000];

/** The query may name a `namespace`, and an `apiVersion` and `kind` to watch beside OLM's own. */
export async function streamChanges(client: Client, query: URLSearchParams, response: ServerResponse): Promise<void> {
  const ending = new AbortController();
  const { signal } = ending;
  response
    .on('close', () => ending.abort())
    .writeHead(200, { 'content-type': 'text/plain' })
    .flushHeaders();
  let timer: NodeJS.Timeout | undefined;
  const changed = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      response.write('changed\n');
    }, DEBOUNCE_MS);
  };
  const follow = async (kind: Kind): Promise<void> => {
    const filter = { namespace: (kind.namespaced && query.get('namespace')) || undefined };
    const [scoped, view] = [client.scoped({ signal }), metadataOnly(kind)];
    const watch = async (): Promise<void> => {
      const { resourceVersion } = await scoped.page(view, filter, { limit: 1 });
      // Something may have changed while nothing watched.
      changed();
      await scoped.watch(view, { ...filter, resourceVersion }, ({ type }) => type !== 'BOOKMARK' && changed());
    };
    // What the user may not watch is still seen by the page's slower polling.
    while (!signal.aborted) await watch().catch(() => pause(RETRY_MS, signal));
  };
  const [apiVersion, kind] = [query.get('apiVersion'), query.get('kind')];
  const operand = apiVersion && kind ? await new Discovery(client).find({ apiVersion, kind }) : undefined;
  const always = [Namespace, Subscription, ClusterServiceVersion, InstallPlan];
  await Promise.all([...always, ...(operand ? [operand] : [])].map(follow));
}
