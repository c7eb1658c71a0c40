import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { defineKind, formatJson } from '@ballast/framework';
import { formatDocuments } from '@ballast/framework/yaml';
import { onTestFinished } from 'vitest';
import { CatalogBuilder } from '../catalog/content/builder.ts';

export const RULE = { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] };
const CLUSTER_RULE = { apiGroups: [''], resources: ['nodes'], verbs: ['list'] };

/** The CSV `<name>.v<version>`, with one Deployment and rights of both scopes. */
export function csvOf(name, version, spec = {}) {
  const labels = { app: name };
  const pod = { serviceAccountName: name, containers: [{ name: 'manager', image: `localhost/${name}:${version}` }] };
  const modes = ['OwnNamespace', 'SingleNamespace', 'AllNamespaces'];
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: `${name}.v${version}` },
    spec: {
      displayName: name,
      version,
      installModes: modes.map((type) => ({ type, supported: true })),
      install: {
        strategy: 'deployment',
        spec: {
          deployments: [
            { name, spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } } },
          ],
          permissions: [{ serviceAccountName: name, rules: [RULE] }],
          clusterPermissions: [{ serviceAccountName: name, rules: [CLUSTER_RULE] }],
        },
      },
      ...spec,
    },
  };
}

/** The `install` of that CSV, after `edit` has changed its Deployment's spec. */
export function installOf(name, version, edit) {
  const { install } = JSON.parse(JSON.stringify(csvOf(name, version).spec));
  edit?.(install.spec.deployments[0].spec);
  return install;
}

export const owning = (kind, group = 'example.com', version = 'v1') => ({
  customresourcedefinitions: { owned: [{ name: `${kind.toLowerCase()}s.${group}`, version, kind }] },
});

export const webhookOf = (deploymentName, more) => ({
  type: 'ValidatingAdmissionWebhook',
  generateName: `${deploymentName}.example.com`,
  deploymentName,
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  rules: [{ apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['watched'] }],
  ...more,
});

/** A package whose one channel, `stable`, is a chain of these versions. `extra` gives more of each bundle. */
export function packageOf(name, versions, extra = () => ({})) {
  const names = versions.map((version) => `${name}.v${version}`);
  const entries = names.map((entry, index) => ({ name: entry, replaces: names[index - 1] }));
  return [
    { schema: 'olm.package', name, defaultChannel: 'stable' },
    { schema: 'olm.channel', package: name, name: 'stable', entries },
    ...versions.map((version, index) => {
      const { image = `localhost/${name}:${version}`, properties = [] } = extra(version);
      const identity = { type: 'olm.package', value: { packageName: name, version } };
      return { schema: 'olm.bundle', package: name, name: names[index], image, properties: [identity, ...properties] };
    }),
  ];
}

export async function catalogOf(documents) {
  const catalog = await CatalogBuilder.build((builder) => documents.forEach((one) => builder.add(one, 'index.yaml')));
  onTestFinished(() => catalog[Symbol.dispose]());
  return catalog;
}

const api = (kind) => ({ group: 'example.com', version: 'v1', kind });
export const provides = (kind) => ({ type: 'olm.gvk', value: api(kind) });
export const requires = (kind) => ({ type: 'olm.gvk.required', value: api(kind) });
export const needs = (packageName, versionRange) => ({
  type: 'olm.package.required',
  value: { packageName, versionRange },
});
export const inline = (object) => ({
  type: 'olm.bundle.object',
  value: { data: Buffer.from(formatJson(object)).toString('base64') },
});

export const crdOf = (kind, group = 'example.com') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

/** A CRD whose objects have these fields in their spec, and no others. */
export function crdWith(kind, group, properties) {
  const crd = crdOf(kind, group);
  crd.spec.versions[0].schema.openAPIV3Schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties } },
  };
  return crd;
}

export const kindOf = (kind, group = 'example.com', version = 'v1') =>
  defineKind({ group, version, kind, plural: `${kind.toLowerCase()}s` });

/** A folder that lasts for one test. A file's content is text, bytes, or a list of YAML documents. */
export function folderOf(files) {
  const root = mkdtempSync(join(tmpdir(), 'olm-test-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), Array.isArray(content) ? formatDocuments(content) : content);
  }
  return root;
}
