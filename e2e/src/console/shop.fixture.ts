// Made-up packages with several versions, dependencies that move together, a webhook, lists, and a broken channel.
import { describeField as field } from '@ballast/framework';
import { packageOf } from './packages.fixture.ts';

const GROUP = 'shop.example.com';
const RBAC = 'rbac.authorization.k8s.io';
export const Store = {
  apiVersion: `${GROUP}/v1`,
  group: GROUP,
  version: 'v1',
  kind: 'Store',
  plural: 'stores',
  namespaced: true,
};

const may = (resource, ...verbs) => ({ apiGroups: [''], resources: [resource], verbs });
const requires = (packageName, versionRange) => ({
  type: 'olm.package.required',
  value: { packageName, versionRange },
});
const installModes = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
  type,
  supported: true,
}));
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export function crdOf(kind, group, spec = anything) {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: 'object', properties: { spec, status: anything } };
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema }, subresources: { status: {} } },
  ];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

const stores = {
  name: `stores.${GROUP}`,
  version: 'v1',
  kind: 'Store',
  displayName: 'Stores',
  resources: ['StatefulSet', 'Pod'].map((kind) => ({ kind, version: 'v1' })),
  specDescriptors: [field('pools[0].name', 'Pool'), field('pools[0].size', 'Nodes', ['podCount'])],
  statusDescriptors: [field('phase', 'Phase', ['io.kubernetes.phase'])],
  actionDescriptors: [{ path: 'restock', displayName: 'Restock' }],
};

/** It gets rights in each way that there is: from its CSV, from its own bindings, and for its webhook. */
const guard = {
  version: '1.0.0',
  rules: [may('configmaps', 'get', 'list')],
  spec: {
    installModes,
    webhookdefinitions: [
      {
        type: 'ValidatingAdmissionWebhook',
        generateName: 'guard.example.com',
        deploymentName: 'guard',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        rules: [{ apiGroups: ['unused.example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['*'] }],
      },
    ],
  },
  others: [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'guard-settings' } },
    { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata: { name: 'guard-events' }, rules: [may('events', 'create')] },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata: { name: 'guard-events' },
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'guard-events' },
      subjects: [{ kind: 'ServiceAccount', name: 'guard' }],
    },
  ],
  properties: [requires('lamp', '>=1.0.0')],
};

export const PARTS = ['bolt', 'nut', 'washer'];
const upTo = (newest, versions) => versions.slice(0, versions.indexOf(newest) + 1);

/** From 2.0.0, `frame` needs new versions of all its parts. `clockRule` is the right that the newest clock gets. */
export const shop = ({ frame = '1.0.0', clockRule = may('secrets', 'get') } = {}) => [
  ...packageOf('stores', [
    {
      version: '1.0.0',
      spec: {
        description: '# Stores\n\nSee [the manual](https://example.com).',
        customresourcedefinitions: { owned: [stores] },
      },
      others: [crdOf('Store', GROUP)],
    },
  ]),
  ...packageOf('guard', [guard]),
  ...packageOf('lamp', [{ version: '1.0.0', rules: [may('services', 'watch')], spec: { installModes } }]),
  ...packageOf('clock', [
    { version: '1.0.0', rules: [may('pods', 'get')] },
    { version: '1.1.0', rules: [may('pods', 'get')] },
    { version: '1.2.0', rules: [may('pods', 'get'), clockRule] },
  ]),
  ...packageOf(
    'frame',
    upTo(frame, ['1.0.0', '2.0.0']).map((version) => ({
      version,
      properties: PARTS.map((part) => requires(part, version)),
    })),
  ),
  ...PARTS.flatMap((part) =>
    packageOf(
      part,
      upTo(frame, ['1.0.0', '2.0.0']).map((version) => ({
        version,
        rules: [may(version === '1.0.0' ? 'pods' : 'secrets', 'get')],
      })),
    ),
  ),
  ...packageOf(
    'forked',
    ['1.0.0', '1.1.0'].map((version) => ({
      version,
      spec: { displayName: 'Forked Operator', description: 'Has a good channel.' },
    })),
  ).map((one) => (one.schema === 'olm.package' ? { ...one, defaultChannel: 'twin' } : one)),
  {
    schema: 'olm.channel',
    package: 'forked',
    name: 'twin',
    entries: [{ name: 'forked.v1.0.0' }, { name: 'forked.v1.1.0' }],
  },
];
