import { expect, test } from 'vitest';
import { cacheOf, csv, restored, subscription } from '../testing/objects.fixture.ts';
import { csvOf } from '../testing/samples.fixture.ts';
import { configFor, withProxy } from './config.ts';
import { deploymentsOf } from './deployments.ts';

function templateWith(config, pod = {}, container = {}, caCerts) {
  const csv = csvOf('a', '1.0.0');
  csv.metadata = { ...csv.metadata, namespace: 'n', annotations: { own: 'csv' } };
  const { spec } = csv.spec.install.spec.deployments[0].spec.template;
  Object.assign(spec, pod).containers = [{ name: 'manager', ...container }];
  return deploymentsOf(csv, config, caCerts)[0].spec.template;
}

const env = (...pairs) => pairs.map((pair) => ({ name: pair[0], value: pair.slice(1) }));

test('named items merge in place, others are appended once, and the rest is replaced', () => {
  const tolerations = [{ key: 'a' }, { key: 'b' }];
  const config = {
    env: env('B2', 'C2'),
    envFrom: [{ secretRef: { name: 's' } }],
    volumes: [{ name: 'v', emptyDir: {} }],
    volumeMounts: [{ name: 'v', mountPath: '/new' }],
    tolerations,
    resources: { limits: { cpu: '1' } },
    nodeSelector: { new: 'x' },
    annotations: { own: 'config', added: 'config' },
  };
  const initContainers = [{ name: 'init' }];
  const pod = {
    initContainers,
    tolerations: [tolerations[1]],
    nodeSelector: { old: 'x' },
    volumes: [{ name: 'v', secret: {} }],
  };
  const container = {
    env: env('B1', 'A1'),
    volumeMounts: [{ name: 'v', mountPath: '/old' }],
    resources: { requests: { cpu: '2' } },
  };
  const { metadata, spec } = templateWith(config, pod, container);
  const { envFrom, volumeMounts, resources, nodeSelector, volumes } = config;
  expect(metadata.annotations).toEqual({ own: 'csv', added: 'config' });
  expect(spec).toEqual({
    serviceAccountName: 'a',
    initContainers,
    nodeSelector,
    volumes,
    tolerations: tolerations.toReversed(),
    containers: [
      {
        name: 'manager',
        envFrom,
        volumeMounts,
        resources,
        env: [...env('B2', 'A1', 'C2'), { name: 'OPERATOR_CONDITION_NAME', value: 'a.v1.0.0' }],
      },
    ],
  });
});

const [old, fresh] = [{ required: 'old' }, { required: 'new' }];

test.each([
  [undefined, { nodeAffinity: old, podAntiAffinity: old }],
  [{ nodeAffinity: fresh }, { nodeAffinity: fresh, podAntiAffinity: old }],
  [{ podAntiAffinity: {} }, { nodeAffinity: old }],
  [{}, undefined],
])('the affinity %j gives %j', (affinity, expected) => {
  expect(templateWith({ affinity }, { affinity: { nodeAffinity: old, podAntiAffinity: old } }).spec.affinity).toEqual(
    expected,
  );
});

test("one variable in the Subscription turns off all three of the cluster's proxy", () => {
  const proxy = { httpProxy: 'a', httpsProxy: '', noProxy: 'c' };
  expect(withProxy({}, proxy).env.map(({ name }) => name)).toEqual(['HTTP_PROXY', 'NO_PROXY']);
  expect(withProxy({ env: [{ name: 'HTTPS_PROXY' }] }, proxy).env).toEqual([{ name: 'HTTPS_PROXY' }]);
});

test('a certificate mount keeps its own path, and another mount on our path gives way', () => {
  const volumeMounts = [
    { name: 'apiservice-cert', mountPath: '/mine' },
    { name: 'cert', mountPath: '/tmp/k8s-webhook-server/serving-certs/' },
  ];
  const { spec } = templateWith({}, {}, { volumeMounts }, new Map([['a', 'pem']]));
  expect(spec.containers[0].volumeMounts).toEqual([
    volumeMounts[0],
    { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' },
  ]);
});

const API_MOUNT = { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates' };
const HOOK_MOUNT = { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' };

test.each([
  [{ name: 'scratch', mountPath: '/tmp' }, [API_MOUNT, HOOK_MOUNT]],
  [{ name: 'webhook-cert', mountPath: '/mine' }, [API_MOUNT]],
  [{ name: 'generated', mountPath: HOOK_MOUNT.mountPath }, [API_MOUNT]],
  [{ name: 'generated', mountPath: '/apiserver.local.config' }, [HOOK_MOUNT]],
])('an init container keeps its mount %j, and gains %j', (own, gained) => {
  const initContainers = [{ name: 'setup', volumeMounts: [own] }];
  const { spec } = templateWith({}, { initContainers }, {}, new Map([['a', 'pem']]));
  expect(spec.initContainers[0].volumeMounts).toEqual([own, ...gained]);
});

const named = (name) => ({ config: { annotations: { from: name } } });
const renamed = restored('app.v1.0.0', { spec: { name: 'next', ...named('renamed') } });
const unrecorded = subscription('next', named('renamed'));

test.each([
  ['one that recorded it', [renamed], 'renamed'],
  ['one whose status alone names it', [{ ...unrecorded, status: { lastInstalledCSV: 'app.v1.0.0' } }], 'renamed'],
  ['one whose CSV is to replace it', [unrecorded, csv('next.v2.0.0', { replaces: 'app.v1.0.0' })], 'renamed'],
  ['one that never had it', [unrecorded], undefined],
  [
    'a younger one to its own package',
    [
      { ...renamed, status: { installedCSV: 'app.v1.0.0' } },
      subscription('app', named('own'), { name: 'z', creationTimestamp: '2999-01-01T00:00:00Z' }),
    ],
    'own',
  ],
])('the config of a CSV, beside Subscriptions to other packages: %s', (_, objects, from) => {
  const running = csv('app.v1.0.0');
  expect(configFor(running, cacheOf(running, ...objects)).annotations?.from).toBe(from);
});
