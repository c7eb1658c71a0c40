// Pods are simulated here, so no call is made. e2e/src/olm-serving.scenario.ts makes them.
import { X509Certificate } from 'node:crypto';
import {
  ClusterRoleBinding,
  CustomResourceDefinition,
  Deployment,
  Namespace,
  RoleBinding,
  Secret,
  Service,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { READY_ANNOTATION, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { issueServingCert, servingCertData } from '../../certificates/serving-cert.ts';
import { APIService, WEBHOOK_KINDS } from '../../model/kinds.ts';
import { createOlm } from '../../operator.ts';
import { applyByHand } from '../../testing/by-hand.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, crdWith, installOf, owning, webhookOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const Validating = WEBHOOK_KINDS.ValidatingAdmissionWebhook;
let olm;

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  const unready = (spec) => (spec.template.metadata.annotations = { [READY_ANNOTATION]: 'false' });
  const mountsCertificate = ({ template }) =>
    (template.spec.containers[0].volumeMounts = [{ name: 'apiservice-cert', mountPath: '/certs' }]);
  const converted = crdOf('Shape');
  converted.spec.versions.push({ ...crdWith('Shape', undefined, {}).spec.versions[0], name: 'v2', storage: false });
  converted.spec.conversion = {
    strategy: 'Webhook',
    webhook: {
      conversionReviewVersions: ['v1'],
      clientConfig: { caBundle: btoa('\n'), service: { namespace: 'system', name: 'placeholder' } },
    },
  };
  const owned = [
    {
      name: 'things',
      group: 'api.example.com',
      version: 'v1',
      kind: 'Thing',
      deploymentName: 'server',
      containerPort: 8443,
    },
  ];
  await offer(
    publish('hooked', ['1.0.0', '2.0.0', '3.0.0'], {
      spec: (version) => ({
        webhookdefinitions: [webhookOf('hooked', { webhookPath: `/v${parseInt(version)}`, targetPort: 9443 })],
        install: installOf('hooked', version, version === '2.0.0' ? unready : undefined),
      }),
    }),
    publish('converter', ['1.0.0', '2.0.0'], {
      others: () => [converted],
      spec: () => ({
        ...owning('Shape'),
        installModes: [{ type: 'AllNamespaces', supported: true }],
        webhookdefinitions: [
          webhookOf('converter', {
            type: 'ConversionWebhook',
            rules: undefined,
            conversionCRDs: ['shapes.example.com'],
          }),
        ],
      }),
    }),
    publish('server', ['1.0.0'], {
      spec: (version) => ({
        apiservicedefinitions: { owned },
        install: installOf('server', version, mountsCertificate),
      }),
    }),
  );
});

const trusts = (bundle, secret) =>
  atob(bundle)
    .split(/(?=-----BEGIN)/)
    .some((pem) => new X509Certificate(atob(secret.data['tls.crt'])).verify(new X509Certificate(pem).publicKey));
const hookOf = async (team) => {
  const all = await cluster.client.list(Validating, {
    selector: { matchLabels: { 'olm.owner.namespace': team.namespace } },
  });
  expect(all).toHaveLength(1);
  return all[0].webhooks[0];
};

test('a webhook gets a Service, a certificate and its namespaces, once for each installation', async () => {
  const teams = [await tenant(), await tenant()];
  for (const team of teams) {
    await team.subscribe('hooked', { versionRange: '1.x' });
    const { status } = await team.succeeded('hooked.v1.0.0');
    const [hook, secret] = [await hookOf(team), await team.get(Secret, 'hooked-service-cert')];
    expect([
      secret.type,
      trusts(hook.clientConfig.caBundle, secret),
      Date.parse(status.certsRotateAt) > Date.now(),
    ]).toEqual(['kubernetes.io/tls', true, true]);
    expect(hook.namespaceSelector).toEqual({
      matchLabels: { [`olm.operatorgroup.uid/${(await team.get(OperatorGroup, 'group')).metadata.uid}`]: '' },
    });
    expect((await team.get(Service, 'hooked-service')).spec.ports).toMatchObject([
      { name: '443', port: 443, targetPort: 9443 },
    ]);
    expect((await team.owned(ClusterRoleBinding)).map(({ roleRef }) => roleRef.name)).toContain(
      'system:auth-delegator',
    );
  }
  await teams[0].uninstall('hooked');
  expect((await teams[1].owned(RoleBinding)).map(({ metadata }) => metadata.namespace)).toContain('kube-system');
  await olm.expectIdle();
});

test('an upgrade gets a new CA, trusts both, and keeps the old path until the old pods have gone', async () => {
  const team = await tenant();
  await team.subscribe('hooked', { versionRange: '1.x' });
  await team.succeeded('hooked.v1.0.0');
  const old = await team.get(Secret, 'hooked-service-cert');
  await team.patch(Subscription, 'hooked', { versionRange: '<3.0.0' });
  await team.until(ClusterServiceVersion, 'hooked.v2.0.0', ({ status }) => status?.phase === 'Installing');
  const [{ clientConfig }, fresh] = [await hookOf(team), await team.get(Secret, 'hooked-service-cert')];
  expect([
    fresh.data.olmCAKey === old.data.olmCAKey,
    trusts(clientConfig.caBundle, old),
    trusts(clientConfig.caBundle, fresh),
    clientConfig.service.path,
  ]).toEqual([false, true, true, '/v1']);

  await team.patch(Subscription, 'hooked', { versionRange: null });
  const deployments = (await team.get(ClusterServiceVersion, 'hooked.v2.0.0')).spec.install.spec.deployments;
  delete deployments[0].spec.template.metadata.annotations;
  await team.patch(ClusterServiceVersion, 'hooked.v2.0.0', { install: { spec: { deployments } } });
  await team.succeeded('hooked.v3.0.0');
  await expect.poll(() => team.names(ClusterServiceVersion)).toEqual(['hooked.v3.0.0']);
  expect((await hookOf(team)).clientConfig.service.path).toBe('/v3');
});

test.each([
  [
    'near its end',
    async (team, secret) => {
      const keys = await issueServingCert({ namespace: team.namespace, name: 'hooked-service' }, '', 1000);
      return cluster.client.patch(Secret, secret.metadata, { data: servingCertData(keys) });
    },
  ],
  ['deleted', (team, secret) => team.remove(Secret, secret.metadata.name).then(() => secret)],
])('a certificate that is %s is renewed, whatever status says, and the pods roll', async (_, spoil) => {
  const team = await tenant();
  await team.subscribe('hooked', { versionRange: '1.x' });
  await team.succeeded('hooked.v1.0.0');
  const old = await spoil(team, await team.get(Secret, 'hooked-service-cert'));
  const rotated = ({ status }) =>
    status.phase === 'Succeeded' && status.conditions.some(({ reason }) => reason === 'NeedsCertRotation');
  await team.until(ClusterServiceVersion, 'hooked.v1.0.0', rotated);
  const [{ clientConfig }, fresh] = [await hookOf(team), await team.get(Secret, 'hooked-service-cert')];
  expect([
    fresh.data.olmCAKey === old.data.olmCAKey,
    trusts(clientConfig.caBundle, old),
    trusts(clientConfig.caBundle, fresh),
  ]).toEqual([false, true, true]);
  expect((await team.get(Deployment, 'hooked')).spec.template.metadata.annotations.olmcahash).toBe(
    fresh.metadata.annotations.olmcahash,
  );
});

test("a CRD's conversion never goes back to the bundle's placeholder, and ends with the operator", async () => {
  const team = await tenant({ grouped: false });
  await team.group([]);
  await team.subscribe('converter', { versionRange: '1.x' });
  await team.succeeded('converter.v1.0.0');
  const name = 'shapes.example.com';
  const { resourceVersion } = (await cluster.client.get(CustomResourceDefinition, { name })).metadata;
  const [seen, stop] = [new Set(), new AbortController()];
  const note = ({ object }) => seen.add(object.spec?.conversion.webhook?.clientConfig.service.name);
  const watching = cluster.client
    .scoped({ signal: stop.signal })
    .watch(CustomResourceDefinition, { name, resourceVersion }, note);
  await team.patch(Subscription, 'converter', { versionRange: null });
  await team.succeeded('converter.v2.0.0');
  await expect.poll(() => team.names(ClusterServiceVersion)).toEqual(['converter.v2.0.0']);
  stop.abort();
  await watching.catch(() => {});
  expect(seen).toEqual(new Set(['converter-service']));
  await team.uninstall('converter');
  const state = async () => {
    const { conversion, versions } = (await cluster.client.get(CustomResourceDefinition, { name })).spec;
    return [conversion.strategy, ...versions.filter(({ served }) => served).map((version) => version.name)];
  };
  // Written as v2 with nothing to convert it, an object would lose its fields.
  expect(await state()).toEqual(['None', 'v1']);

  await team.subscribe('converter');
  await team.succeeded('converter.v2.0.0');
  expect(await state()).toEqual(['Webhook', 'v1', 'v2']);
  await cluster.client.patch(
    CustomResourceDefinition,
    { name },
    { status: { storedVersions: ['v2', 'v1'] } },
    { subresource: 'status' },
  );
  await team.uninstall('converter');
  expect(await state()).toEqual(['Webhook', 'v1']);
});

test('an APIService is waited for, and one that is dead does not block deleting its namespace', async () => {
  const team = await tenant();
  await team.subscribe('server');
  await team.until(ClusterServiceVersion, 'server.v1.0.0', ({ status }) =>
    status?.message?.startsWith('APIService v1.api.example.com is not available'),
  );
  const [{ spec }] = await team.owned(APIService);
  expect(spec).toMatchObject({ service: { name: 'server-service', port: 8443 }, groupPriorityMinimum: 2000 });
  expect((await team.get(Deployment, 'server')).spec.template.spec.volumes).toMatchObject([
    { name: 'apiservice-cert', secret: { secretName: 'server-service-cert' } },
    { name: 'webhook-cert' },
  ]);
  await cluster.client.delete(Namespace, { name: team.namespace });
  await expect.poll(() => cluster.client.get(Namespace, { name: team.namespace }), { timeout: 55_000 }).toBeUndefined();
  expect([await team.owned(APIService), await team.owned(ClusterRoleBinding)]).toEqual([[], []]);
});

// Last, since the OLM that it starts ends with it.
test('an init container gets the certificate, but a running operator is not restarted for that', async () => {
  const team = await tenant();
  const edit = ({ template }) => (template.spec.initContainers = [{ name: 'setup', image: 'localhost/setup:1' }]);
  await applyByHand(team, 'early', { edit, webhookdefinitions: [webhookOf('early')] });
  await team.succeeded('early.v1.0.0');
  const mountsOf = ({ spec }) => spec.template.spec.initContainers[0].volumeMounts?.map(({ name }) => name);
  const installed = await team.get(Deployment, 'early');
  expect(mountsOf(installed)).toEqual(['apiservice-cert', 'webhook-cert']);

  await olm.stop();
  const initContainers = [{ ...installed.spec.template.spec.initContainers[0], volumeMounts: undefined }];
  const { spec } = await cluster.client.patch(Deployment, installed.metadata, {
    spec: { template: { spec: { initContainers } } },
  });
  olm = await cluster.run(createOlm());
  await olm.expectIdle();
  expect((await team.get(Deployment, 'early')).spec).toEqual(spec);

  await team.remove(Secret, 'early-service-cert');
  await team.until(Deployment, 'early', mountsOf);
  await team.uninstall('early');
});
