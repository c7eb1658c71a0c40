import { defineOperator, defineResource, definitionOf, definitionSchema, z } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import { defineConversion, defineMutator, defineValidator, defineWebhooks } from '@ballast/framework/webhook';
import { parseDocuments } from '@ballast/framework/yaml';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { expect, test } from 'vitest';
import { bundleFilesOf } from './bundle.ts';
import { deployFiles } from './deploy-folder.ts';

const [stored, served] = ['v2', 'v1'].map((version) =>
  defineResource({ group: 'example.com', version, kind: 'Thing', spec: z.object({}) }),
);
const same = (object) => object;
const conversion = defineConversion({ stored, served, toStored: same, fromStored: same });
const validator = defineValidator({ for: stored, validate() {} });
const mutator = defineMutator({ for: Pod, mutate: same, failurePolicy: 'Ignore' });

function generate({ webhooks = [conversion, validator, mutator], certificates, packaging } = {}) {
  const operator = defineOperator({ name: 'things', controllers: [], webhooks: defineWebhooks(webhooks), packaging });
  const definition = definitionSchema.parse(JSON.parse(JSON.stringify(definitionOf(operator))));
  const files = deployFiles([definition], 'registry.test', certificates);
  const read = (path) => parseDocuments(files.get(`things/${path}`), path);
  const objects = [
    ...(files.has('things/crds/things.example.com.yaml') ? read('crds/things.example.com.yaml') : []),
    ...read('operator.yaml'),
  ];
  const csv = ClusterServiceVersion.definition.spec.parse(
    read('bundle/manifests/things.clusterserviceversion.yaml')[0].spec,
  );
  return { csv, all: (kind) => objects.filter((object) => object.kind === kind) };
}

test('by default the operator may keep its own Secret and CA bundles, and no others', () => {
  const { all } = generate();
  const rules = [...all('ClusterRole'), ...all('Role')]
    .filter(({ metadata }) => metadata.name === 'things-webhook')
    .flatMap((role) => role.rules.map((rule) => [rule.resources, rule.resourceNames ?? '*', rule.verbs].join(' ')));
  expect(rules).toEqual([
    'validatingwebhookconfigurations things list,patch,watch',
    'mutatingwebhookconfigurations things list,patch,watch',
    'customresourcedefinitions things.example.com list,patch,watch',
    'secrets * create',
    'secrets things-webhook-cert list,update,watch',
  ]);
  const [{ spec }] = all('CustomResourceDefinition');
  expect(spec.versions.map(({ name, storage }) => `${name} ${storage}`)).toEqual(['v2 true', 'v1 false']);
  expect(spec.conversion.webhook.clientConfig.service).toEqual({
    ...all('Service')[0].metadata,
    path: '/convert-thing',
  });
});

test("with cert-manager, its Secret is mounted and its authority injected, and the operator's rights shrink", () => {
  const { all } = generate({ certificates: 'cert-manager' });
  const { metadata, spec } = all('Certificate').at(-1);
  const pod = all('Deployment')[0].spec.template.spec;
  const { name } = pod.volumes.find(({ secret }) => secret?.secretName === spec.secretName);
  const { args, volumeMounts } = pod.containers[0];
  expect(args).toContain(`--webhook-cert-path=${volumeMounts.find((mount) => mount.name === name).mountPath}`);
  expect(spec.dnsNames).toEqual([`${all('Service')[0].metadata.name}.things.svc`]);
  for (const kind of ['CustomResourceDefinition', 'ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration']) {
    expect(all(kind)[0].metadata.annotations).toEqual({ 'cert-manager.io/inject-ca-from': `things/${metadata.name}` });
  }
  expect(JSON.stringify([all('Role'), all('ClusterRole')])).not.toMatch(/secrets|webhookconfigurations/);
});

test('the bundle defines each webhook, and leaves certificates to OLM', () => {
  const { webhookdefinitions, installModes, install } = generate().csv;
  const place = { deploymentName: 'things', containerPort: 443, targetPort: 9443, admissionReviewVersions: ['v1'] };
  expect(webhookdefinitions).toMatchObject([
    {
      ...place,
      type: 'ValidatingAdmissionWebhook',
      webhookPath: '/validate-thing',
      rules: [{ resources: ['things'] }],
    },
    { ...place, type: 'MutatingAdmissionWebhook', webhookPath: '/mutate-pod', failurePolicy: 'Ignore' },
    { ...place, type: 'ConversionWebhook', webhookPath: '/convert-thing', conversionCRDs: ['things.example.com'] },
  ]);
  expect(installModes.filter(({ supported }) => supported)).toEqual([{ type: 'AllNamespaces', supported: true }]);
  expect(JSON.stringify(install.spec)).toContain('--webhook-cert-path=/tmp/k8s-webhook-server/serving-certs');
  expect(JSON.stringify(install.spec)).not.toMatch(/secrets|webhookconfigurations/);
});

test.each([
  ['all', 'NotIn'],
  ['own', 'In'],
])('a webhook on Pods, in an operator that watches %s namespaces, selects %s its own', (watches, operator) => {
  const [{ webhooks }] = generate({ webhooks: [mutator], packaging: { watches } }).all('MutatingWebhookConfiguration');
  expect(webhooks[0].namespaceSelector.matchExpressions).toMatchObject([{ operator, values: ['things'] }]);
});

test.each([
  [{ packaging: { watches: 'own' } }, 'only for all namespaces'],
  [{ webhooks: [validator, validator] }, 'Give one of them a name'],
  [{ webhooks: [conversion, conversion] }, 'two conversions for one version'],
  [{ webhooks: [defineValidator({ for: Pod, name: 'a'.repeat(50), validate() {} })] }, 'a shorter name'],
])('refuses definition %#', (options, message) => {
  expect(() => generate(options)).toThrow(message);
});

test('matchConditions reach the manifests and the chart, and leave the operator with no bundle', () => {
  const matchConditions = [{ name: 'named', expression: 'object.metadata.name != "a: b"' }];
  const webhooks = defineWebhooks([defineValidator({ for: Pod, matchConditions, validate() {} })]);
  const definition = definitionSchema.parse(
    definitionOf(defineOperator({ name: 'things', controllers: [], webhooks })),
  );
  const files = deployFiles([definition], 'registry.test');
  for (const path of ['things/operator.yaml', 'things/chart/templates/others.yaml']) {
    const objects = parseDocuments(files.get(path), path);
    expect(objects.find((object) => object.webhooks).webhooks).toMatchObject([{ matchConditions }]);
  }
  expect([...files.keys()].filter((path) => /bundle|catalog/.test(path))).toEqual([]);
  expect(() => bundleFilesOf(definition, 'image')).toThrow('validate-pod has matchConditions, which OLM would drop');
});

test.each([
  [[{ name: 'two words', expression: 'true' }], 'matchConditions[0].name must be'],
  [[{ name: 'blank', expression: ' ' }], 'matchConditions[0].expression is empty'],
  [Array(2).fill({ name: 'same', expression: 'true' }), 'has two named same'],
  [Array(65).fill({ name: 'many', expression: 'true' }), 'at most 64'],
])('refuses matchConditions %#', (matchConditions, message) => {
  expect(() => defineValidator({ for: Pod, matchConditions, validate() {} })).toThrow(message);
});
