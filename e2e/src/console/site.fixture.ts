import { join } from 'node:path';
import { contextOf } from '@ballast/cluster';
import { catalogImage, manifestsOf, readProgram } from '@ballast/devkit';
import { waitFor } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import { pushImage } from '@ballast/oci';
import { CatalogSource } from '@ballast/olm-api';
import { corpusPath, run, useControlPlane } from '@ballast/testkit';
import { beforeAll } from 'vitest';
import { ROOT } from '../machine.fixture.ts';

export const OLM = join(ROOT, 'dist/olm.js');

/** The objects of one of the corpus's catalogs. */
export const renderCorpus = async (root) =>
  (await run([process.execPath, OLM, 'catalog', 'render', corpusPath('olm', root)])).trim().split('\n').map(JSON.parse);

/** A real API server with OLM running. Its pods are simulated, so the console reads the catalogs itself. */
export function useOlm() {
  const cluster = useControlPlane();
  let published = 0;
  beforeAll(async () => {
    const { definition } = await readProgram(OLM);
    const manifests = manifestsOf(definition, 'unused').filter(({ kind }) => kind !== Deployment.kind);
    await cluster.apply(...definition.crds, ...manifests);
    await cluster.spawn([OLM, 'manager'], await contextOf(cluster.client, definition));
  });
  return {
    cluster,
    async offer(name, objects, namespace = 'olm') {
      const image = `${(await cluster.started.registry()).pushAddress}/${name}:${++published}`;
      await pushImage(image, await catalogImage(objects));
      const { apiVersion, kind } = CatalogSource;
      await cluster.apply({ apiVersion, kind, metadata: { namespace, name }, spec: { sourceType: 'grpc', image } });
    },
    /** Returns the address that the console prints. */
    async startConsole(context = cluster.client.connection.context) {
      const { logs } = await cluster.spawn([OLM, 'console'], context);
      return waitFor("the console's address", () => /http:\S+/.exec(logs.join(''))?.[0]);
    },
  };
}
