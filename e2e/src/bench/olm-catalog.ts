// The operators that the OLM benchmark installs: one alone, one with ten upgrades, and a fleet of ten.
import type { DeploymentSpec } from '@ballast/framework/kinds';

export const FLEET = Array.from({ length: 10 }, (_, index) => `fleet${index}`);
export const HOPS = 10;

export function deploymentSpec(
  name: string,
  image: string,
  version: string,
  serviceAccountName?: string,
): DeploymentSpec {
  const containers = [{ name: 'operator', image, env: [{ name: 'VERSION', value: version }] }];
  const template = {
    metadata: { labels: { app: name } },
    spec: { serviceAccountName, terminationGracePeriodSeconds: 0, containers },
  };
  return { replicas: 1, selector: { matchLabels: { app: name } }, template };
}

export function catalogObjects(image: string): object[] {
  const lengths = [['single', 1] as const, ['chain', HOPS + 1] as const, ...FLEET.map((name) => [name, 1] as const)];
  return lengths.flatMap(([name, length]) => packageObjects(name, length, image));
}

/** A package whose versions, from 1.0.0, each replace the one before. */
export function packageObjects(name: string, length: number, image: string): object[] {
  const versions = Array.from({ length }, (_, patch) => `1.0.${patch}`);
  const entries = versions.map((version, patch) => ({
    name: `${name}.v${version}`,
    replaces: patch > 0 ? `${name}.v1.0.${patch - 1}` : undefined,
  }));
  return [
    { schema: 'olm.package', name, defaultChannel: 'stable' },
    { schema: 'olm.channel', package: name, name: 'stable', entries },
    ...versions.map((version) => bundle(name, version, image)),
  ];
}

function bundle(name: string, version: string, image: string): object {
  const group = `${name}.bench.example.com`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `things.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Thing', plural: 'things' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
  const csv = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: `${name}.v${version}` },
    spec: {
      displayName: name,
      version,
      description: 'Real CSVs carry about thirty kilobytes of prose and icon. '.repeat(520),
      installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
        type,
        supported: true,
      })),
      customresourcedefinitions: { owned: [{ name: crd.metadata.name, version: 'v1', kind: 'Thing' }] },
      install: {
        strategy: 'deployment',
        spec: {
          permissions: [
            { serviceAccountName: name, rules: [{ apiGroups: [group], resources: ['things'], verbs: ['*'] }] },
          ],
          deployments: [{ name, spec: deploymentSpec(name, image, version, name) }],
        },
      },
    },
  };
  const inline = [csv, crd].map((object) => ({
    type: 'olm.bundle.object',
    value: { data: Buffer.from(JSON.stringify(object)).toString('base64') },
  }));
  const properties = [
    { type: 'olm.package', value: { packageName: name, version } },
    { type: 'olm.gvk', value: { group, version: 'v1', kind: 'Thing' } },
    ...inline,
  ];
  return { schema: 'olm.bundle', package: name, name: csv.metadata.name, properties };
}
