// The built operator, with simulated pods and a fake that answers for them.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { saveKubeconfig } from '@ballast/cluster';
import { run, useControlPlane } from '@ballast/testkit';
import { beforeAll, onTestFinished } from 'vitest';
import { installOperator, OPERATOR, PROGRAM } from './install.ts';
import { siteOf } from './site.fixture.ts';
import { declareAt, FakeOpenSearch } from './fake-opensearch.ts';

export function useFakeCluster() {
  const cluster = useControlPlane();
  let operator;
  beforeAll(async () => {
    operator = await cluster.spawn(OPERATOR, await installOperator(cluster.started));
  });

  /** A Ready cluster in a new namespace. `route` answers what the fake does not. */
  return async function open({ replicas = 3, route, ...fields } = {}) {
    const site = siteOf(cluster.client, await cluster.namespace());
    const fake = new FakeOpenSearch(
      Array.from({ length: replicas }, (_, ordinal) => `search-nodes-${ordinal}`),
      route,
    );
    onTestFinished(async () => {
      await cluster.client.delete(site.kind, site.ref);
      fake.close();
    });
    await declareAt(cluster.client, site.ref, await fake.listen(), { replicas, ...fields });
    await site.operations.ready();
    let wakeUps = 0;
    const annotate = (annotations) => cluster.client.patch(site.kind, site.ref, { metadata: { annotations } });
    return {
      ...site,
      fake,
      annotate,
      kubeconfig: cluster.started.kubeconfig,
      /** Runs `work` while the operator stands still. */
      async withoutOperator(work) {
        operator.signal('SIGSTOP');
        await work().finally(() => operator.signal('SIGCONT'));
      },
      /** Changes what OpenSearch says, and spares the test the wait for the next poll. */
      becomes(state) {
        Object.assign(fake, state);
        return annotate({ wakeUp: String(wakeUps++) });
      },
      /** What `plan` prints for the spec as `change` leaves it. */
      async plan(change) {
        const { apiVersion, kind, spec } = await site.operations.get();
        change(spec);
        const file = join(cluster.started.folder, `${site.namespace}.json`);
        await writeFile(file, JSON.stringify({ apiVersion, kind, metadata: site.ref, spec }));
        const kubeconfig = await saveKubeconfig(cluster.started.folder, cluster.client.connection.context);
        return run([
          process.execPath,
          PROGRAM,
          'plan',
          'search',
          '-n',
          site.namespace,
          '-f',
          file,
          `--kubeconfig=${kubeconfig}`,
        ]);
      },
    };
  };
}
