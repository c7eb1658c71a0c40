import { intOrString, stringMap, withRules, z } from '@ballast/framework';
import type * as core from '@ballast/framework/kinds';
import * as k8s from '@ballast/framework/schemas';
import { reference, strings } from './groups.ts';
import { zoneAwareness } from './zones.ts';
import { claimRetentionPolicy } from './recovery.ts';
import { updateStrategy } from './rollout.ts';
import { restoreSource } from './snapshots.ts';

type AllOptional<Shape extends z.ZodRawShape> = z.ZodObject<{ -readonly [K in keyof Shape]: z.ZodOptional<Shape[K]> }>;
const some = <Shape extends z.ZodRawShape>(shape: Shape): AllOptional<Shape> => z.object(shape).partial();

const MAX_POOLS = 100;
/** Stored objects may hold any value here. Pruning `fsGroup: null`, which switches a default off, would restart pods. */
const AS_STORED = { wasOpaque: true };
const image = {
  image: z.string().describe('A whole reference, in place of the default image.'),
  imagePullPolicy: z.string(),
  imagePullSecrets: z.array(reference),
};
const placement = {
  resources: k8s.resourceRequirements(AS_STORED),
  labels: stringMap(),
  affinity: k8s.affinity(AS_STORED),
  nodeSelector: stringMap(),
  tolerations: z.array(k8s.toleration(AS_STORED)),
  priorityClassName: z.string(),
};
const workload = { ...placement, env: z.array(k8s.envVar(AS_STORED)), annotations: stringMap() };
const identity = {
  podSecurityContext: k8s.podSecurityContext(AS_STORED),
  securityContext: k8s.securityContext(AS_STORED).describe('Laid over a hardened default, field by field.'),
  hostAliases: z.array(k8s.hostAlias(AS_STORED)),
};
/** The original's CRD gives these no type. `invalidFields` checks them, so that a bad one does not stop status updates. */
const containers = z.custom<core.Container[]>().meta({ 'x-kubernetes-preserve-unknown-fields': true });
const node = {
  ...workload,
  jvm: z.string().describe('JVM options. Default heap: half the memory request or limit, or 512 MiB.'),
  initContainers: containers.describe('Further ones, as in a pod.'),
  diskSize: intOrString().describe(
    'Of each claim. It can grow, and never shrink. Zero is unset. A pool has 30Gi by default.',
  ),
};
const topologySpreadConstraints = z.array(k8s.topologySpreadConstraint(AS_STORED));

const emptyDir = some({ medium: z.string(), sizeLimit: intOrString() });
const hostPath = z.object({ path: z.string(), type: z.string().optional() });
const keys = {
  defaultMode: z.int(),
  optional: z.boolean(),
  items: z.array(z.object({ key: z.string(), path: z.string(), mode: z.int().optional() })),
};
const volume = some({
  subPath: z.string(),
  restartPods: z.boolean().describe('Restarts the pods when its ConfigMap or Secret changes.'),
  configMap: some({ ...keys, name: z.string() }),
  secret: some({ ...keys, secretName: z.string() }),
  emptyDir,
  hostPath,
  persistentVolumeClaim: z.object({ claimName: z.string(), readOnly: z.boolean().optional() }),
  csi: k8s.csiVolumeSource(AS_STORED),
  nfs: k8s.nfsVolumeSource(AS_STORED),
  projected: k8s.projectedVolumeSource(AS_STORED),
}).extend({ name: z.string(), path: z.string().describe('Where it is mounted.') });

const keystore = z.array(
  some({
    secret: reference,
    keyMappings: stringMap().describe("From the Secret's keys to settings. Default: every key, under its own name."),
  }),
);

const relabelings = z.array(
  some({
    action: z.string(),
    modulus: z.int(),
    regex: z.string(),
    replacement: z.string(),
    separator: z.string(),
    sourceLabels: strings,
    targetLabel: z.string(),
  }),
);
const monitoring = some({
  enable: z.boolean().describe('Installs the exporter plugin, and makes a ServiceMonitor.'),
  labels: stringMap(),
  relabelings,
  metricRelabelings: relabelings,
  monitoringUserSecret: z.string().describe('A Secret with the username and password that Prometheus uses.'),
  pluginUrl: z.string().describe("Default: the exporter's release for this version."),
  scrapeInterval: z.string(),
  tlsConfig: some({ insecureSkipVerify: z.boolean(), serverName: z.string() }),
});

const grpc = some({
  enable: z.boolean(),
  port: z.string(),
  host: strings,
  bindHost: strings,
  publishHost: strings,
  publishPort: z.int(),
  nettyWorkerCount: z.int(),
  nettyExecutorCount: z.int(),
  keepaliveTimeout: z.string(),
  maxConcurrentConnectionCalls: z.int(),
  maxConnectionAge: z.string(),
  maxConnectionIdle: z.string(),
  maxMsgSize: z.string(),
});

const version = withRules(z.string().max(64), {
  rule: "self == '' || self.matches('^([1-9]|v?[0-9]+[.][0-9]+[.][0-9]+([-+].+)?)$')",
  message: 'write three numbers, such as 2.19.1, or a major version alone',
});

const general = some({
  ...image,
  ...identity,
  version: version.describe(
    'Raise it to upgrade. There is no way back. The tag of image is checked in the same way, if the nodes report the present one.',
  ),
  vendor: z.enum(['Opensearch', 'Op', 'OP', 'os', 'opensearch']),
  defaultRepo: z.string().describe('The registry and path of the default images.'),
  additionalConfig: stringMap().describe(
    'Settings for opensearch.yml. A change restarts the nodes. A key in capitals, such as TZ, becomes an environment variable.',
  ),
  annotations: stringMap(),
  serviceAccount: z.string().describe("The pods'."),
  drainDataNodes: z.boolean().describe("Moves a node's shards off before it restarts."),
  hostNetwork: z.boolean(),
  // A default in the CRD would hide that the original's 2.x line stores no `false`.
  setVMMaxMapCount: z
    .boolean()
    .describe(
      'Raises vm.max_map_count to 262144, with a privileged init container. With false and no hostPath, pods meet the restricted Pod Security level. Default: as the pods have it, and true for a new cluster.',
    ),
  command: z.string().describe("A shell command, in place of the image's entry point."),
  opensearchHome: z.string().describe('Default: /usr/share/opensearch.'),
  operatorClusterURL: z.string(),
  pluginsList: strings.describe(
    'Names, Maven coordinates or URLs. Each node downloads them once for each list, version and image, and keeps them in ballast-plugins on its data volume. So give a changed zip a new URL, unless that is a file: URL. A new node needs the server, as does each new pod on an emptyDir.',
  ),
  keystore: keystore.describe("Secrets whose values go into OpenSearch's keystore."),
  additionalVolumes: z.array(volume).describe('Mounted in every node.'),
  snapshotRepositories: z
    .array(z.object({ name: z.string(), type: z.string(), settings: stringMap().optional() }))
    .describe('Registered once all nodes are up to date. Removing one deletes nothing.'),
  persistentVolumeClaimRetentionPolicy: claimRetentionPolicy,
  monitoring,
  grpc,
}).extend({
  serviceName: z.string().describe('The name by which clients reach it. It cannot be changed.'),
  httpPort: z.int().default(9200).describe('It cannot be changed.'),
});

const bootstrap = some({
  ...node,
  storageClass: z.string(),
  hostAliases: identity.hostAliases,
  pluginsList: strings,
  keystore,
  additionalConfig: stringMap(),
});

const timing = {
  initialDelaySeconds: z.int(),
  periodSeconds: z.int(),
  timeoutSeconds: z.int(),
  successThreshold: z.int(),
  failureThreshold: z.int(),
};
const probe = some({ ...timing, command: strings });

const autoscaling = z.object({
  maxDiskSize: intOrString().optional().describe('Default: volumes do not grow.'),
  maxReplicas: z.int().min(1).optional().describe('Default: no node is added.'),
  thresholdPercent: z
    .int()
    .min(1)
    .max(99)
    .default(75)
    .describe('Volumes grow when one disk is this full, and a node is added when the average is.'),
  growthPercent: z.int().min(1).default(50).describe('How much volumes grow, rounded up to a GiB.'),
  cooldown: z.string().default('10m').describe('The least time between two steps.'),
});

export const nodePool = some({
  ...node,
  affinity: placement.affinity.describe(
    'A preference for hosts without another node of the cluster is added, unless this has podAntiAffinity: {} or a podAffinity to a host.',
  ),
  topologySpreadConstraints: topologySpreadConstraints.describe(
    "One on the zones' label replaces the preference of zoneAwareness, and can be a hard rule.",
  ),
  zoneAwareness,
  additionalConfig: stringMap().describe("Settings for this pool's opensearch.yml, over the general ones."),
  sidecarContainers: containers.describe('Further ones, as in a pod.'),
  persistence: some({
    emptyDir,
    hostPath,
    pvc: some({
      storageClass: z
        .string()
        .describe(
          'Empty means no class. Default: the default class. A pool keeps the one of those two that it was made with.',
        ),
      accessModes: strings,
      labels: stringMap(),
      annotations: stringMap(),
    }),
  }).describe('One of the three. Default: a claim of the default class. To change it, replace the pool.'),
  probes: some({ startup: probe, readiness: probe, liveness: some(timing) }).describe(
    'By default a pod is ready once its node has joined, and stays so through an election. With plugins.security.ssl.http.clientauth_mode: REQUIRE, an open port is enough.',
  ),
  pdb: withRules(some({ enable: z.boolean(), minAvailable: intOrString(), maxUnavailable: intOrString() }), {
    rule: '!has(self.enable) || !self.enable || has(self.minAvailable) != has(self.maxUnavailable)',
    message: 'set exactly one of minAvailable and maxUnavailable',
  }).describe("The pool's own disruption budget, in place of the cluster's. With enable: false, it has none."),
  autoscaling: autoscaling.describe('The bounds within which confMgmt.autoScaler grows this pool.'),
}).extend({
  component: z.string().max(63).describe("The pool's name. A new one replaces the pool, and moves its data."),
  replicas: z.int().min(0).describe('A node is drained before it is removed.'),
  roles: z
    .array(z.string().max(63))
    .max(32)
    .describe(
      'Such as cluster_manager, data and ingest. With none, the nodes only coordinate. Only data, search and warm hold shards: data_hot and the like do not, so name a tier with a setting such as node.attr.temp.',
    ),
});

const nodePools = withRules(
  z.array(nodePool).max(MAX_POOLS),
  {
    rule: 'self.all(a, self.exists_one(b, a.component == b.component))',
    message: 'two pools share a component; rename one',
  },
  {
    rule: "self.exists(pool, pool.replicas > 0 && ('cluster_manager' in pool.roles || 'master' in pool.roles))",
    message: 'give at least one node the role cluster_manager',
  },
);

const certificate = {
  generate: z.boolean().describe('Has the operator issue it, and renew it after two thirds of its life.'),
  secret: reference.describe(
    'Your own, with tls.crt and tls.key, or for nodes POD.crt and POD.key. It needs ca.crt, unless caSecret or a public authority gives that. The key may be PKCS#1 or PKCS#8.',
  ),
  caSecret: reference.describe(
    "The CA that issued yours, or an RSA one that signs a generated one, with ca.crt and ca.key or tls.crt and tls.key. Default: the cluster's own, which lasts ten years.",
  ),
  duration: z.string().describe('How long a generated one lasts. Default: 8760h.'),
  enableHotReload: z
    .boolean()
    .describe(
      'False makes nodes restart for a new one, even where they could reload it. Otherwise a node restarts only if it still serves the old one after five minutes.',
    ),
};
const tlsInterface = {
  ...certificate,
  enabled: z.boolean(),
  rotateDaysBeforeExpiry: z.int().describe('Renews it this early, if that is before two thirds of its life.'),
  adminDn: strings.describe('The subjects of your own admin certificates.'),
};
const HAS_SOURCE = {
  rule: "!has(self.enabled) || !self.enabled || (has(self.generate) && self.generate) || (has(self.secret) && self.secret.name != '')",
  message: 'set generate: true, or name a secret',
};
const transport = withRules(
  some({
    ...tlsInterface,
    perNode: z.boolean().describe('One certificate for each node. It cannot be changed.'),
    nodesDn: strings.describe("The subjects of your own nodes' certificates."),
  }),
  HAS_SOURCE,
);
const http = withRules(
  some({ ...tlsInterface, customFQDN: z.string().describe('One more name for the generated certificate.') }),
  HAS_SOURCE,
);

const security = some({
  tls: some({ transport, http }).describe(
    'A new cluster is secured unless http.enabled is false. The setting plugins.security.disabled or the variable DISABLE_SECURITY_PLUGIN in every pool turns security off too. That cannot be changed later.',
  ),
  config: some({
    adminCredentialsSecret: reference.describe(
      'With username and password. Default: a random password, in NAME-admin-password.',
    ),
    adminSecret: reference.describe('Your own admin certificate.'),
    operatorClientCert: reference.describe(
      "A certificate with which the operator logs in, in place of the admin's. It is not used for the security API, or for declared users, roles and policies.",
    ),
    operatorClientServerName: z.string().describe('The name for which the operator verifies the nodes.'),
    securityConfigSecret: reference.describe(
      "Files such as roles.yml. They seed a new cluster, with the image's for the rest and no demo users. Later, only changed entries are sent. Taking a whole file out deletes nothing.",
    ),
    updateJob: some(placement).describe('No effect, since no Job runs.'),
  }),
});

const dashboards = some({
  ...image,
  ...identity,
  ...workload,
  topologySpreadConstraints,
  enable: z
    .boolean()
    .describe(
      "Runs Dashboards. It verifies the nodes' certificates, and restarts when its settings, login or certificate change.",
    ),
  replicas: z.int().min(0),
  version: z.string().describe('It is upgraded after the nodes.'),
  basePath: z.string().describe('The path under which a proxy serves it.'),
  additionalConfig: stringMap().describe('Settings for opensearch_dashboards.yml. Each value is read as YAML.'),
  additionalVolumes: z.array(volume),
  pluginsList: strings,
  opensearchCredentialsSecret: reference.describe(
    'Its login. Default: a random password, in NAME-dashboards-password.',
  ),
  opensearchDashboardsHome: z.string(),
  service: some({
    type: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']),
    labels: stringMap(),
    loadBalancerSourceRanges: strings,
  }),
  tls: some({ ...certificate, enable: z.boolean() }),
});

export const clusterSpec = some({
  general: general.describe('What all pools share.'),
  bootstrap: bootstrap.describe('For the pod that bootstraps the cluster, and is then deleted.'),
  security,
  dashboards,
  updateStrategy,
  restoreFrom: restoreSource.describe(
    'Fills a new cluster from a snapshot. It does nothing to one that has formed, and acts again if every emptyDir is lost. The event Restored names the indices that were skipped.',
  ),
  initHelper: some({ ...image, version: z.string(), resources: placement.resources }).describe(
    "For the init containers that need root. Default: the nodes' image. A version alone names busybox.",
  ),
  confMgmt: z.object({
    smartScaler: z.boolean().default(true).describe('A node is always drained, whatever this says.'),
    autoScaler: z.boolean().optional().describe('Grows the pools that have autoscaling, as their disks fill.'),
    VerUpdate: z.boolean().optional().describe('No effect.'),
  }),
}).extend({ nodePools });

export type ClusterSpec = z.output<typeof clusterSpec>;
export type NodePool = z.output<typeof nodePool>;
export type NodeSettings = z.output<typeof bootstrap>;
export type ExtraVolume = z.output<typeof volume>;
export type ProbeSettings = z.output<typeof probe>;
export type TlsSettings = z.output<typeof transport> & z.output<typeof http>;
export type Dashboards = z.output<typeof dashboards>;
