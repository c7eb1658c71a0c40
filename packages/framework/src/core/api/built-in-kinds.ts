// Written by scripts/generate-kinds.js from an API server's discovery. Do not edit.
import type * as models from '@kubernetes/client-node/dist/gen/models/all.js';
import { clusterScoped, namespaced } from './built-in.ts';
import type { ObjectOf } from './kind.ts';

/** Hands a group and version of the API to another server. In `apiregistration.k8s.io/v1`, cluster-scoped. */
export const APIService = /* @__PURE__ */ clusterScoped<models.V1APIService>(
  'apiregistration.k8s.io',
  'v1',
  'APIService',
  'apiservices',
);
export type APIService = ObjectOf<typeof APIService>;

/** Puts a pod on a node, as a scheduler does. It is only created. In `v1`. */
export const Binding = /* @__PURE__ */ namespaced<models.V1Binding>('', 'v1', 'Binding', 'bindings');
export type Binding = ObjectOf<typeof Binding>;

/** Says what a storage driver needs from Kubernetes. In `storage.k8s.io/v1`, cluster-scoped. */
export const CSIDriver = /* @__PURE__ */ clusterScoped<models.V1CSIDriver>(
  'storage.k8s.io',
  'v1',
  'CSIDriver',
  'csidrivers',
);
export type CSIDriver = ObjectOf<typeof CSIDriver>;

/** The storage drivers that one node has. In `storage.k8s.io/v1`, cluster-scoped. */
export const CSINode = /* @__PURE__ */ clusterScoped<models.V1CSINode>('storage.k8s.io', 'v1', 'CSINode', 'csinodes');
export type CSINode = ObjectOf<typeof CSINode>;

/** How much room a storage class has in one part of the cluster. In `storage.k8s.io/v1`. */
export const CSIStorageCapacity = /* @__PURE__ */ namespaced<models.V1CSIStorageCapacity>(
  'storage.k8s.io',
  'v1',
  'CSIStorageCapacity',
  'csistoragecapacities',
);
export type CSIStorageCapacity = ObjectOf<typeof CSIStorageCapacity>;

/** Asks a signer for a certificate. In `certificates.k8s.io/v1`, cluster-scoped. */
export const CertificateSigningRequest = /* @__PURE__ */ clusterScoped<models.V1CertificateSigningRequest>(
  'certificates.k8s.io',
  'v1',
  'CertificateSigningRequest',
  'certificatesigningrequests',
);
export type CertificateSigningRequest = ObjectOf<typeof CertificateSigningRequest>;

/**
 * Rights that can be granted in any namespace, or across the cluster.
 * In `rbac.authorization.k8s.io/v1`, cluster-scoped.
 */
export const ClusterRole = /* @__PURE__ */ clusterScoped<models.V1ClusterRole>(
  'rbac.authorization.k8s.io',
  'v1',
  'ClusterRole',
  'clusterroles',
);
export type ClusterRole = ObjectOf<typeof ClusterRole>;

/**
 * Grants a ClusterRole across the cluster. Its `roleRef` cannot change.
 * In `rbac.authorization.k8s.io/v1`, cluster-scoped.
 */
export const ClusterRoleBinding = /* @__PURE__ */ clusterScoped<models.V1ClusterRoleBinding>(
  'rbac.authorization.k8s.io',
  'v1',
  'ClusterRoleBinding',
  'clusterrolebindings',
);
export type ClusterRoleBinding = ObjectOf<typeof ClusterRoleBinding>;

/**
 * The health of a part of the control plane. Kubernetes has deprecated it, and it cannot be watched.
 * In `v1`, cluster-scoped.
 */
export const ComponentStatus = /* @__PURE__ */ clusterScoped<models.V1ComponentStatus>(
  '',
  'v1',
  'ComponentStatus',
  'componentstatuses',
);
export type ComponentStatus = ObjectOf<typeof ComponentStatus>;

/** Settings that are not secret, up to 1 MiB in all. In `v1`. */
export const ConfigMap = /* @__PURE__ */ namespaced<models.V1ConfigMap>('', 'v1', 'ConfigMap', 'configmaps');
export type ConfigMap = ObjectOf<typeof ConfigMap>;

/** A past template of a StatefulSet or a DaemonSet. In `apps/v1`. */
export const ControllerRevision = /* @__PURE__ */ namespaced<models.V1ControllerRevision>(
  'apps',
  'v1',
  'ControllerRevision',
  'controllerrevisions',
);
export type ControllerRevision = ObjectOf<typeof ControllerRevision>;

/** Makes Jobs on a schedule. Its name has at most 52 characters. In `batch/v1`. */
export const CronJob = /* @__PURE__ */ namespaced<models.V1CronJob>('batch', 'v1', 'CronJob', 'cronjobs');
export type CronJob = ObjectOf<typeof CronJob>;

/**
 * Adds a kind to the API. Deleting one deletes every object of that kind.
 * In `apiextensions.k8s.io/v1`, cluster-scoped.
 */
export const CustomResourceDefinition = /* @__PURE__ */ clusterScoped<models.V1CustomResourceDefinition>(
  'apiextensions.k8s.io',
  'v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
);
export type CustomResourceDefinition = ObjectOf<typeof CustomResourceDefinition>;

/** Runs a pod on each node that matches. Its selector cannot change. In `apps/v1`. */
export const DaemonSet = /* @__PURE__ */ namespaced<models.V1DaemonSet>('apps', 'v1', 'DaemonSet', 'daemonsets');
export type DaemonSet = ObjectOf<typeof DaemonSet>;

/** Runs interchangeable pods, and rolls them when the template changes. Its selector cannot change. In `apps/v1`. */
export const Deployment = /* @__PURE__ */ namespaced<models.V1Deployment>('apps', 'v1', 'Deployment', 'deployments');
export type Deployment = ObjectOf<typeof Deployment>;

/**
 * A sort of device that pods can claim.
 * In `resource.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.34 it is not served: see `optional`.
 */
export const DeviceClass = /* @__PURE__ */ clusterScoped<models.V1DeviceClass>(
  'resource.k8s.io',
  'v1',
  'DeviceClass',
  'deviceclasses',
);
export type DeviceClass = ObjectOf<typeof DeviceClass>;

/** Some of the addresses behind a Service. In `discovery.k8s.io/v1`. */
export const EndpointSlice = /* @__PURE__ */ namespaced<models.V1EndpointSlice>(
  'discovery.k8s.io',
  'v1',
  'EndpointSlice',
  'endpointslices',
);
export type EndpointSlice = ObjectOf<typeof EndpointSlice>;

/** The addresses behind a Service. Kubernetes has deprecated it for EndpointSlice. In `v1`. */
export const Endpoints = /* @__PURE__ */ namespaced<models.V1Endpoints>('', 'v1', 'Endpoints', 'endpoints');
export type Endpoints = ObjectOf<typeof Endpoints>;

/** A short-lived note about an object, in the core group. A reconciler records one with `event`. In `v1`. */
export const Event = /* @__PURE__ */ namespaced<models.CoreV1Event>('', 'v1', 'Event', 'events');
export type Event = ObjectOf<typeof Event>;

/** The same objects as `Event`, with other field names. In `events.k8s.io/v1`. */
export const EventsV1Event = /* @__PURE__ */ namespaced<models.EventsV1Event>('events.k8s.io', 'v1', 'Event', 'events');
export type EventsV1Event = ObjectOf<typeof EventsV1Event>;

/** Sorts requests to the API server into priority levels. In `flowcontrol.apiserver.k8s.io/v1`, cluster-scoped. */
export const FlowSchema = /* @__PURE__ */ clusterScoped<models.V1FlowSchema>(
  'flowcontrol.apiserver.k8s.io',
  'v1',
  'FlowSchema',
  'flowschemas',
);
export type FlowSchema = ObjectOf<typeof FlowSchema>;

/**
 * Sets a workload's replicas from metrics. Apply that workload with `handOver: ['spec.replicas']`.
 * In `autoscaling/v2`.
 */
export const HorizontalPodAutoscaler = /* @__PURE__ */ namespaced<models.V2HorizontalPodAutoscaler>(
  'autoscaling',
  'v2',
  'HorizontalPodAutoscaler',
  'horizontalpodautoscalers',
);
export type HorizontalPodAutoscaler = ObjectOf<typeof HorizontalPodAutoscaler>;

/**
 * An address that a Service has taken.
 * In `networking.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.33 it is not served: see `optional`.
 */
export const IPAddress = /* @__PURE__ */ clusterScoped<models.V1IPAddress>(
  'networking.k8s.io',
  'v1',
  'IPAddress',
  'ipaddresses',
);
export type IPAddress = ObjectOf<typeof IPAddress>;

/** Routes HTTP from outside the cluster to Services. In `networking.k8s.io/v1`. */
export const Ingress = /* @__PURE__ */ namespaced<models.V1Ingress>('networking.k8s.io', 'v1', 'Ingress', 'ingresses');
export type Ingress = ObjectOf<typeof Ingress>;

/** Names the controller that serves some Ingresses. In `networking.k8s.io/v1`, cluster-scoped. */
export const IngressClass = /* @__PURE__ */ clusterScoped<models.V1IngressClass>(
  'networking.k8s.io',
  'v1',
  'IngressClass',
  'ingressclasses',
);
export type IngressClass = ObjectOf<typeof IngressClass>;

/** Runs pods until they succeed. Its pod template cannot change once it has started. In `batch/v1`. */
export const Job = /* @__PURE__ */ namespaced<models.V1Job>('batch', 'v1', 'Job', 'jobs');
export type Job = ObjectOf<typeof Job>;

/** A lock that expires, as leader election uses. In `coordination.k8s.io/v1`. */
export const Lease = /* @__PURE__ */ namespaced<models.V1Lease>('coordination.k8s.io', 'v1', 'Lease', 'leases');
export type Lease = ObjectOf<typeof Lease>;

/** Defaults and bounds for the resources of each pod or claim in a namespace. In `v1`. */
export const LimitRange = /* @__PURE__ */ namespaced<models.V1LimitRange>('', 'v1', 'LimitRange', 'limitranges');
export type LimitRange = ObjectOf<typeof LimitRange>;

/**
 * Asks whether a user may do something in one namespace. It is only created, with an empty name, and the reply has the answer.
 * In `authorization.k8s.io/v1`.
 */
export const LocalSubjectAccessReview = /* @__PURE__ */ namespaced<models.V1LocalSubjectAccessReview>(
  'authorization.k8s.io',
  'v1',
  'LocalSubjectAccessReview',
  'localsubjectaccessreviews',
);
export type LocalSubjectAccessReview = ObjectOf<typeof LocalSubjectAccessReview>;

/** Lists mutating webhooks. In `admissionregistration.k8s.io/v1`, cluster-scoped. */
export const MutatingWebhookConfiguration = /* @__PURE__ */ clusterScoped<models.V1MutatingWebhookConfiguration>(
  'admissionregistration.k8s.io',
  'v1',
  'MutatingWebhookConfiguration',
  'mutatingwebhookconfigurations',
);
export type MutatingWebhookConfiguration = ObjectOf<typeof MutatingWebhookConfiguration>;

/** A scope for names. Deleting one deletes everything in it. In `v1`, cluster-scoped. */
export const Namespace = /* @__PURE__ */ clusterScoped<models.V1Namespace>('', 'v1', 'Namespace', 'namespaces');
export type Namespace = ObjectOf<typeof Namespace>;

/** Limits the traffic to and from the pods that it selects. In `networking.k8s.io/v1`. */
export const NetworkPolicy = /* @__PURE__ */ namespaced<models.V1NetworkPolicy>(
  'networking.k8s.io',
  'v1',
  'NetworkPolicy',
  'networkpolicies',
);
export type NetworkPolicy = ObjectOf<typeof NetworkPolicy>;

/** A machine that runs pods. In `v1`, cluster-scoped. */
export const Node = /* @__PURE__ */ clusterScoped<models.V1Node>('', 'v1', 'Node', 'nodes');
export type Node = ObjectOf<typeof Node>;

/** A piece of storage, which a claim binds. In `v1`, cluster-scoped. */
export const PersistentVolume = /* @__PURE__ */ clusterScoped<models.V1PersistentVolume>(
  '',
  'v1',
  'PersistentVolume',
  'persistentvolumes',
);
export type PersistentVolume = ObjectOf<typeof PersistentVolume>;

/** A request for storage. Deleting one may delete its data. In `v1`. */
export const PersistentVolumeClaim = /* @__PURE__ */ namespaced<models.V1PersistentVolumeClaim>(
  '',
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);
export type PersistentVolumeClaim = ObjectOf<typeof PersistentVolumeClaim>;

/** Containers that run together on one node. In `v1`. */
export const Pod = /* @__PURE__ */ namespaced<models.V1Pod>('', 'v1', 'Pod', 'pods');
export type Pod = ObjectOf<typeof Pod>;

/** Limits how many of some pods may be evicted at once. It does not hold back a plain delete. In `policy/v1`. */
export const PodDisruptionBudget = /* @__PURE__ */ namespaced<models.V1PodDisruptionBudget>(
  'policy',
  'v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
export type PodDisruptionBudget = ObjectOf<typeof PodDisruptionBudget>;

/** A pod's template, stored alone. In `v1`. */
export const PodTemplate = /* @__PURE__ */ namespaced<models.V1PodTemplate>('', 'v1', 'PodTemplate', 'podtemplates');
export type PodTemplate = ObjectOf<typeof PodTemplate>;

/** A priority that pods can name. Its value cannot change. In `scheduling.k8s.io/v1`, cluster-scoped. */
export const PriorityClass = /* @__PURE__ */ clusterScoped<models.V1PriorityClass>(
  'scheduling.k8s.io',
  'v1',
  'PriorityClass',
  'priorityclasses',
);
export type PriorityClass = ObjectOf<typeof PriorityClass>;

/** A share of the API server's capacity. In `flowcontrol.apiserver.k8s.io/v1`, cluster-scoped. */
export const PriorityLevelConfiguration = /* @__PURE__ */ clusterScoped<models.V1PriorityLevelConfiguration>(
  'flowcontrol.apiserver.k8s.io',
  'v1',
  'PriorityLevelConfiguration',
  'prioritylevelconfigurations',
);
export type PriorityLevelConfiguration = ObjectOf<typeof PriorityLevelConfiguration>;

/** Keeps a number of like pods running, usually for a Deployment. In `apps/v1`. */
export const ReplicaSet = /* @__PURE__ */ namespaced<models.V1ReplicaSet>('apps', 'v1', 'ReplicaSet', 'replicasets');
export type ReplicaSet = ObjectOf<typeof ReplicaSet>;

/** The forerunner of ReplicaSet. In `v1`. */
export const ReplicationController = /* @__PURE__ */ namespaced<models.V1ReplicationController>(
  '',
  'v1',
  'ReplicationController',
  'replicationcontrollers',
);
export type ReplicationController = ObjectOf<typeof ReplicationController>;

/** A request for devices. In `resource.k8s.io/v1`. Before Kubernetes 1.34 it is not served: see `optional`. */
export const ResourceClaim = /* @__PURE__ */ namespaced<models.ResourceV1ResourceClaim>(
  'resource.k8s.io',
  'v1',
  'ResourceClaim',
  'resourceclaims',
);
export type ResourceClaim = ObjectOf<typeof ResourceClaim>;

/**
 * Gives each pod a ResourceClaim of its own.
 * In `resource.k8s.io/v1`. Before Kubernetes 1.34 it is not served: see `optional`.
 */
export const ResourceClaimTemplate = /* @__PURE__ */ namespaced<models.V1ResourceClaimTemplate>(
  'resource.k8s.io',
  'v1',
  'ResourceClaimTemplate',
  'resourceclaimtemplates',
);
export type ResourceClaimTemplate = ObjectOf<typeof ResourceClaimTemplate>;

/** Limits what a whole namespace may use. In `v1`. */
export const ResourceQuota = /* @__PURE__ */ namespaced<models.V1ResourceQuota>(
  '',
  'v1',
  'ResourceQuota',
  'resourcequotas',
);
export type ResourceQuota = ObjectOf<typeof ResourceQuota>;

/**
 * Devices that a driver offers.
 * In `resource.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.34 it is not served: see `optional`.
 */
export const ResourceSlice = /* @__PURE__ */ clusterScoped<models.V1ResourceSlice>(
  'resource.k8s.io',
  'v1',
  'ResourceSlice',
  'resourceslices',
);
export type ResourceSlice = ObjectOf<typeof ResourceSlice>;

/** Rights within one namespace. In `rbac.authorization.k8s.io/v1`. */
export const Role = /* @__PURE__ */ namespaced<models.V1Role>('rbac.authorization.k8s.io', 'v1', 'Role', 'roles');
export type Role = ObjectOf<typeof Role>;

/**
 * Grants a Role or a ClusterRole within one namespace. Its `roleRef` cannot change.
 * In `rbac.authorization.k8s.io/v1`.
 */
export const RoleBinding = /* @__PURE__ */ namespaced<models.V1RoleBinding>(
  'rbac.authorization.k8s.io',
  'v1',
  'RoleBinding',
  'rolebindings',
);
export type RoleBinding = ObjectOf<typeof RoleBinding>;

/** A container runtime that pods can name. In `node.k8s.io/v1`, cluster-scoped. */
export const RuntimeClass = /* @__PURE__ */ clusterScoped<models.V1RuntimeClass>(
  'node.k8s.io',
  'v1',
  'RuntimeClass',
  'runtimeclasses',
);
export type RuntimeClass = ObjectOf<typeof RuntimeClass>;

/** Confidential values. Those in `data` are base64; `stringData` takes plain text, and is never read back. In `v1`. */
export const Secret = /* @__PURE__ */ namespaced<models.V1Secret>('', 'v1', 'Secret', 'secrets');
export type Secret = ObjectOf<typeof Secret>;

/**
 * Asks whether the caller may do something. It is only created, with an empty name, and the reply has the answer.
 * In `authorization.k8s.io/v1`, cluster-scoped.
 */
export const SelfSubjectAccessReview = /* @__PURE__ */ clusterScoped<models.V1SelfSubjectAccessReview>(
  'authorization.k8s.io',
  'v1',
  'SelfSubjectAccessReview',
  'selfsubjectaccessreviews',
);
export type SelfSubjectAccessReview = ObjectOf<typeof SelfSubjectAccessReview>;

/**
 * Asks who the caller is. It is only created, with an empty name, and the reply has the answer.
 * In `authentication.k8s.io/v1`, cluster-scoped.
 */
export const SelfSubjectReview = /* @__PURE__ */ clusterScoped<models.V1SelfSubjectReview>(
  'authentication.k8s.io',
  'v1',
  'SelfSubjectReview',
  'selfsubjectreviews',
);
export type SelfSubjectReview = ObjectOf<typeof SelfSubjectReview>;

/**
 * Asks what the caller may do in a namespace. It is only created, with an empty name, and the reply has the answer.
 * In `authorization.k8s.io/v1`, cluster-scoped.
 */
export const SelfSubjectRulesReview = /* @__PURE__ */ clusterScoped<models.V1SelfSubjectRulesReview>(
  'authorization.k8s.io',
  'v1',
  'SelfSubjectRulesReview',
  'selfsubjectrulesreviews',
);
export type SelfSubjectRulesReview = ObjectOf<typeof SelfSubjectRulesReview>;

/** A stable name and address for the pods that it selects. In `v1`. */
export const Service = /* @__PURE__ */ namespaced<models.V1Service>('', 'v1', 'Service', 'services');
export type Service = ObjectOf<typeof Service>;

/** The identity that a pod has at the API server. In `v1`. */
export const ServiceAccount = /* @__PURE__ */ namespaced<models.V1ServiceAccount>(
  '',
  'v1',
  'ServiceAccount',
  'serviceaccounts',
);
export type ServiceAccount = ObjectOf<typeof ServiceAccount>;

/**
 * A range from which Services get their addresses.
 * In `networking.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.33 it is not served: see `optional`.
 */
export const ServiceCIDR = /* @__PURE__ */ clusterScoped<models.V1ServiceCIDR>(
  'networking.k8s.io',
  'v1',
  'ServiceCIDR',
  'servicecidrs',
);
export type ServiceCIDR = ObjectOf<typeof ServiceCIDR>;

/** Runs pods that keep their names and their claims. In `apps/v1`. */
export const StatefulSet = /* @__PURE__ */ namespaced<models.V1StatefulSet>(
  'apps',
  'v1',
  'StatefulSet',
  'statefulsets',
);
export type StatefulSet = ObjectOf<typeof StatefulSet>;

/** Says how volumes are provisioned, and whether they can grow. In `storage.k8s.io/v1`, cluster-scoped. */
export const StorageClass = /* @__PURE__ */ clusterScoped<models.V1StorageClass>(
  'storage.k8s.io',
  'v1',
  'StorageClass',
  'storageclasses',
);
export type StorageClass = ObjectOf<typeof StorageClass>;

/**
 * Asks whether a user may do something. It is only created, with an empty name, and the reply has the answer.
 * In `authorization.k8s.io/v1`, cluster-scoped.
 */
export const SubjectAccessReview = /* @__PURE__ */ clusterScoped<models.V1SubjectAccessReview>(
  'authorization.k8s.io',
  'v1',
  'SubjectAccessReview',
  'subjectaccessreviews',
);
export type SubjectAccessReview = ObjectOf<typeof SubjectAccessReview>;

/**
 * Asks whose a token is. It is only created, with an empty name, and the reply has the answer.
 * In `authentication.k8s.io/v1`, cluster-scoped.
 */
export const TokenReview = /* @__PURE__ */ clusterScoped<models.V1TokenReview>(
  'authentication.k8s.io',
  'v1',
  'TokenReview',
  'tokenreviews',
);
export type TokenReview = ObjectOf<typeof TokenReview>;

/**
 * CEL rules that the API server checks on writes, once a binding names them.
 * In `admissionregistration.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.30 it is not served: see `optional`.
 */
export const ValidatingAdmissionPolicy = /* @__PURE__ */ clusterScoped<models.V1ValidatingAdmissionPolicy>(
  'admissionregistration.k8s.io',
  'v1',
  'ValidatingAdmissionPolicy',
  'validatingadmissionpolicies',
);
export type ValidatingAdmissionPolicy = ObjectOf<typeof ValidatingAdmissionPolicy>;

/**
 * Puts a ValidatingAdmissionPolicy into force.
 * In `admissionregistration.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.30 it is not served: see `optional`.
 */
export const ValidatingAdmissionPolicyBinding =
  /* @__PURE__ */ clusterScoped<models.V1ValidatingAdmissionPolicyBinding>(
    'admissionregistration.k8s.io',
    'v1',
    'ValidatingAdmissionPolicyBinding',
    'validatingadmissionpolicybindings',
  );
export type ValidatingAdmissionPolicyBinding = ObjectOf<typeof ValidatingAdmissionPolicyBinding>;

/** Lists validating webhooks. In `admissionregistration.k8s.io/v1`, cluster-scoped. */
export const ValidatingWebhookConfiguration = /* @__PURE__ */ clusterScoped<models.V1ValidatingWebhookConfiguration>(
  'admissionregistration.k8s.io',
  'v1',
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
);
export type ValidatingWebhookConfiguration = ObjectOf<typeof ValidatingWebhookConfiguration>;

/** Records that a volume is attached to a node. In `storage.k8s.io/v1`, cluster-scoped. */
export const VolumeAttachment = /* @__PURE__ */ clusterScoped<models.V1VolumeAttachment>(
  'storage.k8s.io',
  'v1',
  'VolumeAttachment',
  'volumeattachments',
);
export type VolumeAttachment = ObjectOf<typeof VolumeAttachment>;

/**
 * Settings of a volume that can change while it is in use.
 * In `storage.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.34 it is not served: see `optional`.
 */
export const VolumeAttributesClass = /* @__PURE__ */ clusterScoped<models.V1VolumeAttributesClass>(
  'storage.k8s.io',
  'v1',
  'VolumeAttributesClass',
  'volumeattributesclasses',
);
export type VolumeAttributesClass = ObjectOf<typeof VolumeAttributesClass>;
