// The original's example manifests, unchanged but for their namespace.
import { globSync, readFileSync } from 'node:fs';
import { Discovery, findCondition } from '@ballast/framework';
import { Deployment, Secret, StatefulSet } from '@ballast/framework/kinds';
import { createAuthority, dataOf, issueCertificate } from '@ballast/framework/pki';
import { parseDocuments } from '@ballast/framework/yaml';
import { corpusPath, describeUnless, useControlPlane, whyNoCorpus } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { createOpenSearchOperator } from '../operator.ts';

describeUnless(whyNoCorpus(), "the original's examples", () => {
  const cluster = useControlPlane();
  const read = (file) => parseDocuments(readFileSync(corpusPath('opensearch', file)), file);
  const files = whyNoCorpus() ? [] : globSync('*/*.yaml', { cwd: corpusPath('opensearch') });

  it('are all here', () => expect(files).toHaveLength(12));

  it.each(files)('accepts and acts on %s', async (file) => {
    const { client } = cluster;
    const namespace = await cluster.namespace();
    const operator = await cluster.run(createOpenSearchOperator(), { namespaces: [namespace] });
    const authority = await createAuthority({ commonName: 'issuer' });
    const leaf = await issueCertificate(authority, { commonName: 'opensearch.example.com' });
    await client.create(Secret, {
      metadata: { namespace, name: 'opensearch-tls' },
      data: { ...dataOf(leaf), 'ca.crt': btoa(authority.cert) },
    });
    const [config] = read('securityconfig-secret.yaml');
    await client.create(Secret, { ...config, metadata: { ...config.metadata, namespace } });

    const [given] = read(file).filter(({ apiVersion }) => apiVersion.startsWith('opensearch.'));
    const kind = await new Discovery(client).find(given);
    const manifest = { ...given, metadata: { ...given.metadata, namespace } };
    // No traffic may go to an example's host.
    if (manifest.spec.general?.operatorClusterURL) manifest.spec.general.operatorClusterURL = 'localhost';
    const { spec } = await client.create(kind, manifest);
    expect(spec).toMatchObject(JSON.parse(JSON.stringify(manifest.spec, (_, value) => value ?? undefined)));
    const get = () => client.get(kind, manifest.metadata);
    await expect
      .poll(async () => findCondition(await get(), 'Ready')?.reason)
      .toBe(spec.nodePools ? 'Bootstrapping' : 'Pending');
    await expect.poll(() => client.list(StatefulSet, { namespace })).toHaveLength(spec.nodePools?.length ?? 0);
    await expect.poll(() => client.list(Deployment, { namespace })).toHaveLength(spec.dashboards?.enable ? 1 : 0);
    expect(findCondition(await get(), 'Degraded')?.status).not.toBe('True');
    await operator.stop();
  });
});
