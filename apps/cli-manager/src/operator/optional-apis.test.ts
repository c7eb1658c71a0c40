import { readFileSync } from 'node:fs';
import { reviewAccess, reviewToken, secretText, waitFor } from '@ballast/framework';
import { ClusterProxy, Deployment, Secret, Service, ServiceMonitor } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import { corpusPath, describeUnless, useControlPlane, whyNoCorpus } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { CliManager } from '../api/cli-manager.ts';
import { APIServerConfig, HTTPRoute, Route } from '../api/foreign-kinds.ts';
import { OPERAND } from '../api/names.ts';
import { Plugin } from '../api/plugin.ts';
import { validatePlugin } from '../decisions/plugin/validate.ts';
import { looseCrdOf, operatorFixture } from './operator.fixture.ts';

const read = (path) => parseDocuments(readFileSync(corpusPath('cli-manager', path)), path)[0];
const crdOf = ({ plural, group }) => read(`crds/${plural}.${group}.yaml`);
/** A kind that is not served is looked for at an interval. */
const LATE = { timeout: 45_000 };

describeUnless(whyNoCorpus(), 'APIs that only some clusters have', () => {
  const cluster = useControlPlane();
  const { namespace, manager, operand, operator, get, container, settings, edit, condition, rolledOut, start } =
    operatorFixture(cluster);
  const metricsHost = `${OPERAND}-metrics.${namespace}.svc`;
  const certificate = { namespace, name: `${OPERAND}-serving-cert` };

  test("the original's samples are accepted", async () => {
    await cluster.run(operator());
    await cluster.apply(
      ...['climanager-cluster', 'plugin-bash', 'plugin-oc'].map((name) => read(`samples/${name}.yaml`)),
    );
    await rolledOut();
    const plugins = await cluster.client.list(Plugin);
    expect(plugins.map(({ metadata, spec }) => validatePlugin(metadata.name, spec))).toEqual([undefined, undefined]);
  });

  test('a ServiceMonitor and an HTTPRoute appear when their CRDs do', async () => {
    const running = await start({ gateway: { name: 'public', namespace: 'edge', host: 'plugins.example.com' } });
    await condition(CliManager, manager, 'Degraded').toMatchObject({ reason: 'NoGatewayAPI' });
    await cluster.apply(crdOf(ServiceMonitor), looseCrdOf(HTTPRoute));
    const tlsConfig = { serverName: metricsHost, ca: { secret: { name: certificate.name, key: 'ca.crt' } } };
    await expect
      .poll(() => get(ServiceMonitor), LATE)
      .toMatchObject({ spec: { endpoints: [{ scheme: 'https', tlsConfig }] } });
    const { name, key } = (await get(ServiceMonitor)).spec.endpoints[0].authorization.credentials;
    const token = await waitFor('a token', async () =>
      secretText(await cluster.client.get(Secret, { namespace, name }), key),
    );
    const resourceAttributes = {
      verb: 'get',
      resource: 'services',
      subresource: 'metrics',
      namespace,
      name: `${OPERAND}-metrics`,
    };
    expect(await reviewAccess(cluster.client, await reviewToken(cluster.client, token), { resourceAttributes })).toBe(
      true,
    );
    expect((await get(HTTPRoute)).spec).toMatchObject({
      hostnames: ['plugins.example.com'],
      parentRefs: [{ name: 'public', namespace: 'edge' }],
    });
    expect(await settings()).toEqual({ externalURL: 'https://plugins.example.com' });
    await running.expectIdle();
  });

  test('with Routes, one Service asks the service CA, and the URL follows a host that is never overwritten', async () => {
    await cluster.apply(crdOf(Route));
    const running = await start();
    await expect
      .poll(() => get(Route))
      .toMatchObject({
        spec: { path: '/cli-manager', tls: { termination: 'edge', insecureEdgeTerminationPolicy: 'Redirect' } },
      });
    await expect.poll(() => cluster.client.get(Secret, certificate)).toBeUndefined();
    const asking = (await cluster.client.list(Service, { namespace })).filter(
      ({ metadata }) => metadata.annotations['service.beta.openshift.io/serving-cert-secret-name'],
    );
    expect(asking.map(({ metadata }) => `${metadata.name}.${namespace}.svc`)).toEqual([metricsHost]);
    expect((await get(ServiceMonitor)).spec.endpoints[0].tlsConfig).toEqual({
      serverName: metricsHost,
      caFile: expect.stringContaining('service-ca.crt'),
    });

    const annotations = { 'service.beta.openshift.io/originating-service-name': OPERAND };
    await cluster.client.create(Secret, { metadata: { ...certificate, annotations } });
    await edit(Route, operand, { host: 'apps.example.com', tls: { certificate: 'mine' } });
    await expect
      .poll(async () => (await cluster.client.get(CliManager, manager)).status.indexURL)
      .toBe('https://apps.example.com/cli-manager');
    expect(await cluster.client.get(Secret, certificate)).toBeUndefined();
    await edit(Route, operand, { path: '/elsewhere' });
    await expect
      .poll(async () => (await get(Route)).spec)
      .toMatchObject({ path: '/cli-manager', host: 'apps.example.com', tls: { certificate: 'mine' } });
    await running.expectIdle();
  });

  test('the testing build allows plain HTTP', async () => {
    await start({}, { plainHttp: true });
    await expect.poll(async () => (await container()).args).toContain('--serve-artifacts-in-http');
    expect((await get(Route)).spec.tls.insecureEdgeTerminationPolicy).toBe('Allow');
    expect(await settings()).toEqual({ externalURL: 'http://apps.example.com' });
  });

  test("the cluster's proxy and TLS profile are observed, and reach the pods", async () => {
    await cluster.apply(crdOf(ClusterProxy), looseCrdOf(APIServerConfig));
    const [metadata, proxy] = [{ name: 'cluster' }, { httpsProxy: 'http://proxy.localhost', noProxy: '.svc' }];
    const running = await start();
    await cluster.client.create(APIServerConfig, { metadata, spec: { tlsSecurityProfile: { type: 'Modern' } } });
    await cluster.client.create(ClusterProxy, { metadata, spec: {} });
    await cluster.client.patch(ClusterProxy, metadata, { status: proxy }, { subresource: 'status' });
    await expect.poll(container).toMatchObject({
      args: expect.arrayContaining(['--tls-min-version=TLSv1.3']),
      env: [{ name: 'HTTPS_PROXY' }, { name: 'NO_PROXY' }],
    });
    expect((await cluster.client.get(CliManager, manager)).spec.observedConfig).toEqual({
      proxy,
      servingInfo: { minTLSVersion: 'VersionTLS13' },
    });
    await cluster.client.delete(ClusterProxy, metadata);
    await expect.poll(async () => (await container()).env).toBeUndefined();
    await rolledOut();
    await running.expectIdle();
  });

  test('nothing is left when the CliManager goes', async () => {
    await start();
    await cluster.client.delete(CliManager, manager);
    await expect
      .poll(() => Promise.all([Route, ServiceMonitor, Deployment].map(get)))
      .toEqual([undefined, undefined, undefined]);
  });
});
