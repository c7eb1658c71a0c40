// `@ballast/framework/kinds`: Kubernetes' own kinds and types. A kind's name is both the kind and the type of its objects.
import type * as models from '@kubernetes/client-node/dist/gen/models/all.js';
import { defineKind, type Kind, type ObjectOf, optional } from './kind.ts';
import type { Draft, KubeObject, NamespacedObject } from './object.ts';
import type { Wire } from './wire.ts';

type Body<Model> = Omit<Wire<Model>, 'apiVersion' | 'kind' | 'metadata'>;
type BuiltIn<Model, Base extends KubeObject> = Kind<Body<Model> & Base, Omit<Body<Model>, 'status'> & Draft>;

function namespaced<Model>(group: string, kind: string): BuiltIn<Model, NamespacedObject> {
  return defineKind({ group, version: 'v1', kind });
}

function clusterScoped<Model>(group: string, kind: string): BuiltIn<Model, KubeObject> {
  return defineKind({ group, version: 'v1', kind, namespaced: false });
}

const ADMISSION = 'admissionregistration.k8s.io';
const RBAC = 'rbac.authorization.k8s.io';

/** Rights that can be granted in any namespace, or across the cluster. Cluster-scoped. */
export const ClusterRole = clusterScoped<models.V1ClusterRole>(RBAC, 'ClusterRole');
export type ClusterRole = ObjectOf<typeof ClusterRole>;

/** Grants a ClusterRole across the cluster. Cluster-scoped; its `roleRef` cannot change. */
export const ClusterRoleBinding = clusterScoped<models.V1ClusterRoleBinding>(RBAC, 'ClusterRoleBinding');
export type ClusterRoleBinding = ObjectOf<typeof ClusterRoleBinding>;

/** Settings that are not secret, up to 1 MiB in all. */
export const ConfigMap = namespaced<models.V1ConfigMap>('', 'ConfigMap');
export type ConfigMap = ObjectOf<typeof ConfigMap>;

/** Adds a kind to the API. Cluster-scoped; deleting one deletes every object of that kind. */
export const CustomResourceDefinition = clusterScoped<models.V1CustomResourceDefinition>(
  'apiextensions.k8s.io',
  'CustomResourceDefinition',
);
export type CustomResourceDefinition = ObjectOf<typeof CustomResourceDefinition>;

/** Runs a pod on each node that matches. Its selector cannot change. */
export const DaemonSet = namespaced<models.V1DaemonSet>('apps', 'DaemonSet');
export type DaemonSet = ObjectOf<typeof DaemonSet>;

/** Runs interchangeable pods, and rolls them when the template changes. Its selector cannot change. */
export const Deployment = namespaced<models.V1Deployment>('apps', 'Deployment');
export type Deployment = ObjectOf<typeof Deployment>;

/** A short-lived note about an object, in the core group. A reconciler records one with `event`. */
export const Event = namespaced<models.CoreV1Event>('', 'Event');
export type Event = ObjectOf<typeof Event>;

/** Routes HTTP from outside the cluster to Services. */
export const Ingress = namespaced<models.V1Ingress>('networking.k8s.io', 'Ingress');
export type Ingress = ObjectOf<typeof Ingress>;

/** Runs pods until they succeed. Its pod template cannot change once it has started. */
export const Job = namespaced<models.V1Job>('batch', 'Job');
export type Job = ObjectOf<typeof Job>;

/** A lock that expires, as leader election uses. */
export const Lease = namespaced<models.V1Lease>('coordination.k8s.io', 'Lease');
export type Lease = ObjectOf<typeof Lease>;

/** Lists mutating webhooks. Cluster-scoped. */
export const MutatingWebhookConfiguration = clusterScoped<models.V1MutatingWebhookConfiguration>(
  ADMISSION,
  'MutatingWebhookConfiguration',
);

/** Lists validating webhooks. Cluster-scoped. */
export const ValidatingWebhookConfiguration = clusterScoped<models.V1ValidatingWebhookConfiguration>(
  ADMISSION,
  'ValidatingWebhookConfiguration',
);

/** A scope for names. Cluster-scoped; deleting one deletes everything in it. */
export const Namespace = clusterScoped<models.V1Namespace>('', 'Namespace');
export type Namespace = ObjectOf<typeof Namespace>;

/** Limits the traffic to and from the pods that it selects. */
export const NetworkPolicy = namespaced<models.V1NetworkPolicy>('networking.k8s.io', 'NetworkPolicy');
export type NetworkPolicy = ObjectOf<typeof NetworkPolicy>;

/** A machine that runs pods. Cluster-scoped. */
export const Node = clusterScoped<models.V1Node>('', 'Node');
export type Node = ObjectOf<typeof Node>;

/** A piece of storage, which a claim binds. Cluster-scoped. */
export const PersistentVolume = clusterScoped<models.V1PersistentVolume>('', 'PersistentVolume');
export type PersistentVolume = ObjectOf<typeof PersistentVolume>;

/** A request for storage. Deleting one may delete its data. */
export const PersistentVolumeClaim = namespaced<models.V1PersistentVolumeClaim>('', 'PersistentVolumeClaim');
export type PersistentVolumeClaim = ObjectOf<typeof PersistentVolumeClaim>;

/** Containers that run together on one node. */
export const Pod = namespaced<models.V1Pod>('', 'Pod');
export type Pod = ObjectOf<typeof Pod>;

/** Limits how many of some pods may be evicted at once. It does not hold back a plain delete. */
export const PodDisruptionBudget = namespaced<models.V1PodDisruptionBudget>('policy', 'PodDisruptionBudget');
export type PodDisruptionBudget = ObjectOf<typeof PodDisruptionBudget>;

/** Rights within one namespace. */
export const Role = namespaced<models.V1Role>(RBAC, 'Role');
export type Role = ObjectOf<typeof Role>;

/** Grants a Role or a ClusterRole within one namespace. Its `roleRef` cannot change. */
export const RoleBinding = namespaced<models.V1RoleBinding>(RBAC, 'RoleBinding');
export type RoleBinding = ObjectOf<typeof RoleBinding>;

/** Confidential values. Those in `data` are base64; `stringData` takes plain text, and is never read back. */
export const Secret = namespaced<models.V1Secret>('', 'Secret');
export type Secret = ObjectOf<typeof Secret>;

/** A stable name and address for the pods that it selects. */
export const Service = namespaced<models.V1Service>('', 'Service');
export type Service = ObjectOf<typeof Service>;

/** The identity that a pod has at the API server. */
export const ServiceAccount = namespaced<models.V1ServiceAccount>('', 'ServiceAccount');
export type ServiceAccount = ObjectOf<typeof ServiceAccount>;

/** Runs pods that keep their names and their claims. */
export const StatefulSet = namespaced<models.V1StatefulSet>('apps', 'StatefulSet');
export type StatefulSet = ObjectOf<typeof StatefulSet>;

/** Says how volumes are provisioned, and whether they can grow. Cluster-scoped. */
export const StorageClass = clusterScoped<models.V1StorageClass>('storage.k8s.io', 'StorageClass');
export type StorageClass = ObjectOf<typeof StorageClass>;

// Kinds that only some clusters have. Each is `optional`, so its cache is empty where it is not served.

/** OpenShift's proxy settings for the whole cluster. Its one object is named `cluster`. */
export const ClusterProxy = optional(
  defineKind<KubeObject & { status?: { httpProxy?: string; httpsProxy?: string; noProxy?: string } }>({
    group: 'config.openshift.io',
    version: 'v1',
    kind: 'Proxy',
    namespaced: false,
  }),
);

/** Tells the Prometheus operator to scrape a Service. */
export const ServiceMonitor = optional(
  defineKind<NamespacedObject & { spec: Record<string, unknown> }, Draft & { spec: Record<string, unknown> }>({
    group: 'monitoring.coreos.com',
    version: 'v1',
    kind: 'ServiceMonitor',
  }),
);

// Parts of objects.

/** Which nodes a pod should run on, and beside or away from which pods. */
export type Affinity = Wire<models.V1Affinity>;
/** One container of a pod. */
export type Container = Wire<models.V1Container>;
/** The `spec` of a Deployment. */
export type DeploymentSpec = Wire<models.V1DeploymentSpec>;
/** A ConfigMap or Secret whose keys all become environment variables. */
export type EnvFromSource = Wire<models.V1EnvFromSource>;
/** An environment variable, with its value or where to get it. */
export type EnvVar = Wire<models.V1EnvVar>;
/** A line of a pod's `/etc/hosts`. */
export type HostAlias = Wire<models.V1HostAlias>;
/** Chooses objects by their labels. All of its terms must hold. */
export type LabelSelector = Wire<models.V1LabelSelector>;
/** Security settings for all the containers of a pod. */
export type PodSecurityContext = Wire<models.V1PodSecurityContext>;
/** The `spec` of a Pod. */
export type PodSpec = Wire<models.V1PodSpec>;
/** The metadata and spec from which a workload makes its pods. */
export type PodTemplateSpec = Wire<models.V1PodTemplateSpec>;
/** One rule of a Role or a ClusterRole. */
export type PolicyRule = Wire<models.V1PolicyRule>;
/** A container's requests and limits. */
export type ResourceRequirements = Wire<models.V1ResourceRequirements>;
/** Security settings for one container, which override its pod's. */
export type SecurityContext = Wire<models.V1SecurityContext>;
/** The user, group or service account to which a binding grants a role. */
export type Subject = Wire<models.RbacV1Subject>;
/** Lets a pod run on nodes that have a matching taint. */
export type Toleration = Wire<models.V1Toleration>;
/** How evenly pods must spread over zones, nodes or other domains. */
export type TopologySpreadConstraint = Wire<models.V1TopologySpreadConstraint>;
/** Storage that a pod's containers can mount. */
export type Volume = Wire<models.V1Volume>;
/** Where a volume appears in a container. */
export type VolumeMount = Wire<models.V1VolumeMount>;
