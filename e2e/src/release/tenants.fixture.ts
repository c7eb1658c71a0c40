// The operators that a user has installed with OLM. Their pods only sleep, and each has a namespace of its own name.
import { Deployment } from '@ballast/framework/kinds';
import { createLayer, pushImage } from '@ballast/oci';
import { CatalogSource, ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { expect } from 'vitest';
import { packageOf } from '../console/packages.fixture.ts';
import { PATIENCE } from '../opensearch/site.fixture.ts';

const near = {
  preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: { topologyKey: 'zone' } }],
};
const OWN = { affinity: { podAntiAffinity: near }, tolerations: [{ key: 'own', operator: 'Exists' }] };

/** The misspelt fields below that today's CRD prunes. */
export const PRUNED = ['limts', 'vaule', 'efect', 'configmap', 'preferredDuringScheduling'];

/** Each Subscription's spec. Only the release's CRD takes most of these. */
const SPECS = {
  manual: { name: 'stepping', installPlanApproval: 'Manual' },
  hooked: { name: 'hooked' },
  configured: { config: { env: [{ name: 'A', value: 'b' }], annotations: { a: 'b' }, nodeSelector: {} } },
  'empty-affinity': { config: { affinity: {} } },
  'empty-part': { config: { affinity: { podAntiAffinity: {} } } },
  'null-part': {},
  'null-field': { config: { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: null } } } },
  'misspelt-part': { config: { affinity: { nodeAfinity: {} } } },
  'misspelt-in-part': { config: { affinity: { podAntiAffinity: { preferredDuringScheduling: [] } } } },
  misspelt: {
    config: {
      resources: { limts: { memory: '1Gi' }, requests: { cpu: 0.01, memory: null } },
      env: [{ name: 'A', vaule: 'b' }],
      volumes: [{ name: 'extra', configmap: { name: 'extra' } }],
      tolerations: [{ key: 'own', operator: 'Exists', efect: 'NoSchedule' }],
    },
  },
};
export const TENANTS = Object.keys(SPECS);

function bundleOf(version, more = {}) {
  const labels = { app: 'sleeper' };
  const container = { name: 'manager', image: 'busybox', command: ['sleep', '86400'] };
  const initContainers = [{ ...container, name: 'init', command: ['true'] }];
  const pod = { serviceAccountName: 'sleeper', terminationGracePeriodSeconds: 0, initContainers, ...OWN };
  const template = { metadata: { labels }, spec: { ...pod, containers: [container] } };
  const deployments = [{ name: 'sleeper', spec: { selector: { matchLabels: labels }, template } }];
  const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }];
  const permissions = [{ serviceAccountName: 'sleeper', rules }];
  return {
    version,
    spec: { install: { strategy: 'deployment', spec: { deployments, permissions } }, ...more },
    others: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { level: 'info' } }],
  };
}

const WEBHOOK = {
  type: 'ValidatingAdmissionWebhook',
  generateName: 'hooked.example.com',
  deploymentName: 'sleeper',
  containerPort: 443,
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  rules: [{ apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['hooks'] }],
};

export function tenantsOf(cluster) {
  const get = (kind, namespace, name) => cluster.client.get(kind, { namespace, name });
  const subscription = (namespace) => get(Subscription, namespace, 'operator');
  const phaseOf = async (namespace, csv) => (await get(ClusterServiceVersion, namespace, csv))?.status?.phase;
  const succeeded = (namespace, csv) => expect.poll(() => phaseOf(namespace, csv), PATIENCE).toBe('Succeeded');

  async function offer() {
    const { client, started } = cluster;
    const objects = [
      ...packageOf('plain', [bundleOf('1.0.0')]),
      ...packageOf('stepping', [bundleOf('1.0.0'), bundleOf('1.1.0')]),
      ...packageOf('hooked', [bundleOf('1.0.0', { webhookdefinitions: [WEBHOOK] })]),
    ];
    const content = objects.map((one) => JSON.stringify(one)).join('\n');
    await pushImage(`${started.registry.pushAddress}/theirs:1`, {
      layers: [await createLayer([{ path: 'configs/catalog.json', content }])],
      config: { Labels: { 'operators.operatorframework.io.index.configs.v1': '/configs' } },
    });
    const spec = { sourceType: 'grpc', image: `${started.registry.pullAddress}/theirs:1` };
    await client.create(CatalogSource, { metadata: { namespace: 'olm', name: 'theirs' }, spec });
  }

  return {
    subscription,
    succeeded,
    /** Installs version 1.0.0 of each. `approve` gets the Manual one its first version. */
    async install(approve) {
      const { client } = cluster;
      await offer();
      for (const [namespace, { name = 'plain', ...more }] of Object.entries(SPECS)) {
        await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
        const metadata = { namespace, name: 'operator' };
        await client.create(OperatorGroup, { metadata, spec: { targetNamespaces: [namespace] } });
        const spec = { name, source: 'theirs', sourceNamespace: 'olm', startingCSV: `${name}.v1.0.0`, ...more };
        expect((await client.create(Subscription, { metadata, spec })).spec).toEqual(spec);
      }
      await expect.poll(async () => (await subscription('manual')).status?.installPlanRef, PATIENCE).toBeDefined();
      await approve();
      for (const [namespace, { name = 'plain' }] of Object.entries(SPECS)) await succeeded(namespace, `${name}.v1.0.0`);

      // The release cannot install with a null part, so one can only have been added later. A merge patch would drop it.
      const nulled = [{ op: 'add', path: '/spec/config', value: { affinity: { podAntiAffinity: null } } }];
      const ref = { namespace: 'null-part', name: 'operator' };
      expect((await client.patch(Subscription, ref, nulled)).spec.config).toEqual(nulled[0].value);
    },
    /** Waits until OLM has applied each Deployment again, which it shows by undoing an edit that restarts nothing. */
    async reconciled() {
      for (const namespace of TENANTS)
        await cluster.client.patch(Deployment, { namespace, name: 'sleeper' }, { spec: { revisionHistoryLimit: 5 } });
      for (const namespace of TENANTS) {
        const limit = async () => (await get(Deployment, namespace, 'sleeper')).spec.revisionHistoryLimit;
        await expect.poll(limit, { ...PATIENCE, message: namespace }).toBe(1);
      }
    },
  };
}
