// Written by scripts/generate-kinds.js from an API server's discovery. Do not edit.
import type * as models from '@kubernetes/client-node/dist/gen/models/all.js';
import { type ClusterScoped, clusterScoped, type Namespaced, namespaced } from './built-in.ts';
import type { ObjectOf } from './kind.ts';

/** Hands a group and version of the API to another server. In `apiregistration.k8s.io/v1`, cluster-scoped. */
export const APIService: ClusterScoped<models.V1APIService> = /* @__PURE__ */ clusterScoped(
  'apiregistration.k8s.io',
  'v1',
  'APIService',
  'apiservices',
);
export type APIService = ObjectOf<typeof APIService>;

/** Puts a pod on a node, as a scheduler does. It is only created. In `v1`. */
export const Binding: Namespaced<models.V1Binding> = /* @__PURE__ */ namespaced('', 'v1', 'Binding', 'bindings');
export type Binding = ObjectOf<typeof Binding>;

/** Says what a storage driver needs from Kubernetes. In `storage.k8s.io/v1`, cluster-scoped. */
export const CSIDriver: ClusterScoped<models.V1CSIDriver> = /* @__PURE__ */ clusterScoped(
  'storage.k8s.io',
  'v1',
  'CSIDriver',
  'csidrivers',
);
export type CSIDriver = ObjectOf<typeof CSIDriver>;

/** The storage drivers that one node has. In `storage.k8s.io/v1`, cluster-scoped. */
export const CSINode: ClusterScoped<models.V1CSINode> = /* @__PURE__ */ clusterScoped(
  'storage.k8s.io',
  'v1',
  'CSINode',
  'csinodes',
);
export type CSINode = ObjectOf<typeof CSINode>;

/** How much room a storage class has in one part of the cluster. In `storage.k8s.io/v1`. */
export const CSIStorageCapacity: Namespaced<models.V1CSIStorageCapacity> = /* @__PURE__ */ namespaced(
  'storage.k8s.io',
  'v1',
  'CSIStorageCapacity',
  'csistoragecapacities',
);
export type CSIStorageCapacity = ObjectOf<typeof CSIStorageCapacity>;

/** Asks a signer for a certificate. In `certificates.k8s.io/v1`, cluster-scoped. */
export const CertificateSigningRequest: ClusterScoped<models.V1CertificateSigningRequest> =
  /* @__PURE__ */ clusterScoped('certificates.k8s.io', 'v1', 'CertificateSigningRequest', 'certificatesigningrequests');
export type CertificateSigningRequest = ObjectOf<typeof CertificateSigningRequest>;

/**
 * Rights that can be granted in any namespace, or across the cluster.
 * In `rbac.authorization.k8s.io/v1`, cluster-scoped.
 */
export const ClusterRole: ClusterScoped<models.V1ClusterRole> = /* @__PURE__ */ clusterScoped(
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
export const ClusterRoleBinding: ClusterScoped<models.V1ClusterRoleBinding> = /* @__PURE__ */ clusterScoped(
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
export const ComponentStatus: ClusterScoped<models.V1ComponentStatus> = /* @__PURE__ */ clusterScoped(
  '',
  'v1',
  'ComponentStatus',
  'componentstatuses',
);
export type ComponentStatus = ObjectOf<typeof ComponentStatus>;

/** Settings that are not secret, up to 1 MiB in all. In `v1`. */
export const ConfigMap: Namespaced<models.V1ConfigMap> = /* @__PURE__ */ namespaced(
  '',
  'v1',
  'ConfigMap',
  'configmaps',
);
export type ConfigMap = ObjectOf<typeof ConfigMap>;

/** A past template of a StatefulSet or a DaemonSet. In `apps/v1`. */
export const ControllerRevision: Namespaced<models.V1ControllerRevision> = /* @__PURE__ */ namespaced(
  'apps',
  'v1',
  'ControllerRevision',
  'controllerrevisions',
);
export type ControllerRevision = ObjectOf<typeof ControllerRevision>;

/** Makes Jobs on a schedule. Its name has at most 52 characters. In `batch/v1`. */
export const CronJob: Namespaced<models.V1CronJob> = /* @__PURE__ */ namespaced('batch', 'v1', 'CronJob', 'cronjobs');
export type CronJob = ObjectOf<typeof CronJob>;

/**
 * Adds a kind to the API. Deleting one deletes every object of that kind.
 * In `apiextensions.k8s.io/v1`, cluster-scoped.
 */
export const CustomResourceDefinition: ClusterScoped<models.V1CustomResourceDefinition> = /* @__PURE__ */ clusterScoped(
  'apiextensions.k8s.io',
  'v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
);
export type CustomResourceDefinition = ObjectOf<typeof CustomResourceDefinition>;

/** Runs a pod on each node that matches. Its selector cannot change. In `apps/v1`. */
export const DaemonSet: Namespaced<models.V1DaemonSet> = /* @__PURE__ */ namespaced(
  'apps',
  'v1',
  'DaemonSet',
  'daemonsets',
);
export type DaemonSet = ObjectOf<typeof DaemonSet>;

/** Runs interchangeable pods, and rolls them when the template changes. Its selector cannot change. In `apps/v1`. */
export const Deployment: Namespaced<models.V1Deployment> = /* @__PURE__ */ namespaced(
  'apps',
  'v1',
  'Deployment',
  'deployments',
);
export type Deployment = ObjectOf<typeof Deployment>;

/**
 * A sort of device that pods can claim.
 * In `resource.k8s.io/v1`, cluster-scoped. Before Kubernetes 1.34 it is not served: see `optional`.
 */
export const DeviceClass: ClusterScoped<models.V1DeviceClass> = /* @__PURE__ */ clusterScoped(
  'resource.k8s.io',
  'v1',
  'DeviceClass',
  'deviceclasses',
);
export type DeviceClass = ObjectOf<typeof DeviceClass>;

/** Some of the addresses behind a Service. In `discovery.k8s.io/v1`. */
export const EndpointSlice: Namespaced<models.V1EndpointSlice> = /* @__PURE__ */ namespaced(
  'discovery.k8s.io',
  'v1',
  'EndpointSlice',
  'endpointslices',
);
export type EndpointSlice = ObjectOf<typeof EndpointSlice>;

/** The addresses behind a Service. Kubernetes has deprecated it for EndpointSlice. In `v1`. */
export const Endpoints: Namespaced<models.V1Endpoints> = /* @__PURE__ */ namespaced('', 'v1', 'Endpoints', 'endpoints');
export type Endpoints = ObjectOf<typeof Endpoints>;

/** A short-lived note about an object, in the core group. A reconciler records one with `event`. In `v1`. */
export const Event: Namespaced<models.CoreV1Event> = /* @__PURE__ */ namespaced('', 'v1', 'Event', 'events');
export type Event = ObjectOf<typeof Event>;

/** The same objects as `Event`, with other field names. In `events.k8s.io/v1`. */
export const EventsV1Event: Namespaced<models.EventsV1Event> = /* @__PURE__ */ namespaced(
  'events.k8s.io',
  'v1',
  'Event',
  'events',
);
export type EventsV1Event = ObjectOf<typeof EventsV1Event>;

/** Sorts requests to the API server into priority levels. In `flowcontrol.apiserver.k8s.io/v1`, cluster-scoped. */
export const FlowSchema: ClusterScoped<models.V1FlowSchema> = /* @__PURE__ */ clusterScoped(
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
export const HorizontalPodAutoscaler: Namespaced<models.V2HorizontalPodAutoscaler> = /* @__PURE__ */ namespaced(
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
export const IPAddress: ClusterScoped<models.V1IPAddress> = /* @__PURE__ */ clusterScoped(
  'networking.k8s.io',
  'v1',
  'IPAddress',
  'ipaddresses',
);
export type IPAddress = ObjectOf<typeof IPAddress>;

/** Routes HTTP from outside the cluster to Services. In `networking.k8s.io/v1`. */
export const Ingress: Namespaced<models.V1Ingress> = /* @__PURE__ */ namespaced(
  'networking.k8s.io',
  'v1',
  'Ingress',
  'ingresses',
);
export type Ingress = ObjectOf<typeof Ingress>;

/** Names the controller that serves some Ingresses. In `networking.k8s.io/v1`, cluster-scoped. */
export const IngressClass: ClusterScoped<models.V1IngressClass> = /* @__PURE__ */ clusterScoped(
  'networking.k8s.io',
  'v1',
  'IngressClass',
  'ingressclasses',
);
export type IngressClass = ObjectOf<typeof IngressClass>;

/** Runs pods until they succeed. Its pod template cannot change once it has started. In `batch/v1`. */
export const Job: Namespaced<models.V1Job> = /* @__PURE__ */ namespaced('batch', 'v1', 'Job', 'jobs');
export type Job = ObjectOf<typeof Job>;

/** A lock that expires, as leader election uses. In `coordination.k8s.io/v1`. */
export const Lease: Namespaced<models.V1Lease> = /* @__PURE__ */ namespaced(
  'coordination.k8s.io',
  'v1',
  'Lease',
  'leases',
);
export type Lease = ObjectOf<typeof Lease>;

/** Defaults and bounds for the resources of each pod or claim in a namespace. In `v1`. */
export const LimitRange: Namespaced<models.V1LimitRange> = /* @__PURE__ */ namespaced(
  '',
  'v1',
  'LimitRange',
  'limitranges',
);
export type LimitRange = ObjectOf<typeof LimitRange>;

/**
 * Asks whether a user may do something in one namespace. It is only created, with an empty name, and the reply has the answer.
 * In `authorization.k8s.io/v1`.
 */
export const LocalSubjectAccessReview: Namespaced<models.V1LocalSubjectAccessReview> = /* @__PURE__ */ namespaced(
  'authorization.k8s.io',
  'v1',
  'LocalSubjectAccessReview',
  'localsubjectaccessreviews',
);
export type LocalSubjectAccessReview = ObjectOf<typeof LocalSubjectAccessReview>;

/** Lists mutating webhooks. In `admissionregistration.k8s.io/v1`, cluster-scoped. */
export const MutatingWebhookConfiguration: ClusterScoped<models.V1MutatingWebhookConfiguration> =
  /* @__PURE__ */ clusterScoped(
    'admissionregistration.k8s.io',
    'v1',
    'MutatingWebhookConfiguration',
    'mutatingwebhookconfigurations',
  );
export type MutatingWebhookConfiguration = ObjectOf<typeof MutatingWebhookConfiguration>;

/** A scope for names. Deleting one deletes everything in it. In `v1`, cluster-scoped. */
export const Namespace: ClusterScoped<models.V1Namespace> = /* @__PURE__ */ clusterScoped(
  '',
  'v1',
  'Namespace',
  'namespaces',
);
export type Namespace = ObjectOf<typeof Namespace>;

/** Limits the traffic to and from the pods that it selects. In `networking.k8s.io/v1`. */
export const NetworkPolicy: Namespaced<models.V1NetworkPolicy> = /* @__PURE__ */ namespaced(
  'networking.k8s.io',
  'v1',
  'NetworkPolicy',
  'networkpolicies',
);
export type NetworkPolicy = ObjectOf<typeof NetworkPolicy>;

/** A machine that runs pods. In `v1`, cluster-scoped. */
export const Node: ClusterScoped<models.V1Node> = /* @__PURE__ */ clusterScoped('', 'v1', 'Node', 'nodes');
export type Node = ObjectOf<typeof Node>;

/** A piece of storage, which a claim binds. In `v1`, cluster-scoped. */
export const PersistentVolume: ClusterScoped<models.V1PersistentVolume> = /* @__PURE__ */ clusterScoped(
  '',
  'v1',
  'PersistentVolume',
  'persistentvolumes',
);
export type PersistentVolume = ObjectOf<typeof PersistentVolume>;

/** A request for storage. Deleting one may delete its data. In `v1`. */
export const PersistentVolumeClaim: Namespaced<models.V1PersistentVolumeClaim> = /* @__PURE__ */ namespaced(
  '',
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);
export type PersistentVolumeClaim = ObjectOf<typeof PersistentVolumeClaim>;

/** Containers that run together on one node. In `v1`. */
export const Pod: Namespaced<models.V1Pod> = /* @__PURE__ */ namespaced('', 'v1', 'Pod', 'pods');
export type Pod = ObjectOf<typeof Pod>;

/** Limits how many of some pods may be evicted at once. It does not hold back a plain delete. In `policy/v1`. */
export const PodDisruptionBudget: Namespaced<models.V1PodDisruptionBudget> = /* @__PURE__ */ namespaced(
  'policy',
  'v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
export type PodDisruptionBudget = ObjectOf<typeof PodDisruptionBudget>;

/** A pod's template, stored alone. In `v1`. */
export const PodTemplate: Namespaced<models.V1PodTemplate> = /* @__PURE__ */ namespaced(
  '',
  'v1',
  'PodTemplate',
  'podtemplates',
);
export type PodTemplate = ObjectOf<typeof PodTemplate>;

/** A priority that pods can name. Its value cannot change. In `scheduling.k8s.io/v1`, cluster-scoped. */
export const PriorityClass: ClusterScoped<models.V1PriorityClass> = /* @__PURE__ */ clusterScoped(
  'scheduling.k8s.io',
  'v1',
  'PriorityClass',
  'priorityclasses',
);
export type PriorityClass = ObjectOf<typeof PriorityClass>;

/** A share of the API server's capacity. In `flowcontrol.apiserver.k8s.io/v1`, cluster-scoped. */
export const PriorityLevelConfiguration: ClusterScoped<models.V1PriorityLevelConfiguration> =
  /* @__PURE__ */ clusterScoped(
    'flowcontrol.apiserver.k8s.io',
    'v1',
    'PriorityLevelConfiguration',
    'prioritylevelconfigurations',
  );
export type PriorityLevelConfiguration = ObjectOf<typeof PriorityLevelConfiguration>;

/** Keeps a number of like pods running, usually for a Deployment. In `apps/v1`. */
export const ReplicaSet: Namespaced<models.V1ReplicaSet> = /* @__PURE__ */ namespaced(
  'apps',
  'v1',
  'ReplicaSet',
  'replicasets',
);
export type ReplicaSet = ObjectOf<typeof ReplicaSet>;

/** The forerunner of ReplicaSet. In `v1`. */
export const ReplicationController: Namespaced<models.V1ReplicationController> = /* @__PURE__ */ namespaced(
  '',
  'v1',
  'ReplicationController',
  'replicationcontrollers',
);
export type ReplicationController = ObjectOf<typeof ReplicationController>;

/** A request for devices. In `resource.k8s.io/v1`. Before Kubernetes 1.34 it is not served: see `optional`. */
export const ResourceClaim: Namespaced<models.ResourceV1ResourceClaim> = /* @__PURE__ */ namespaced(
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
export const ResourceClaimTemplate: Namespaced<models.V1ResourceClaimTemplate> = /* @__PURE__ */ namespaced(
  'resource.k8s.io',
  'v1',
  'ResourceClaimTemplate',
  'resourceclaimtemplates',
);
export type ResourceClaimTemplate = ObjectOf<typeof ResourceClaimTemplate>;

/** Limits what a whole namespace may use. In `v1`. */
export const ResourceQuota: Namespaced<models.V1ResourceQuota> = /* @__PURE__ */ namespaced(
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
export const ResourceSlice: ClusterScoped<models.V1ResourceSlice> = /* @__PURE__ */ clusterScoped(
  'resource.k8s.io',
  'v1',
  'ResourceSlice',
  'resourceslices',
);
export type ResourceSlice = ObjectOf<typeof ResourceSlice>;

/** Rights within one namespace. In `rbac.authorization.k8s.io/v1`. */
export const Role: Namespaced<models.V1Role> = /* @__PURE__ */ namespaced(
  'rbac.authorization.k8s.io',
  'v1',
  'Role',
  'roles',
);
export type Role = ObjectOf<typeof Role>;

/**
 * Grants a Role or a ClusterRole within one namespace. Its `roleRef` cannot change.
 * In `rbac.authorization.k8s.io/v1`.
 */
export const RoleBinding: Namespaced<models.V1RoleBinding> = /* @__PURE__ */ namespaced(
  'rbac.authorization.k8s.io',
  'v1',
  'RoleBinding',
  'rolebindings',
);
export type RoleBinding = ObjectOf<typeof RoleBinding>;

/** A container runtime that pods can name. In `node.k8s.io/v1`, cluster-scoped. */
export const RuntimeClass: ClusterScoped<models.V1RuntimeClass> = /* @__PURE__ */ clusterScoped(
  'node.k8s.io',
  'v1',
  'RuntimeClass',
  'runtimeclasses',
);
export type RuntimeClass = ObjectOf<typeof RuntimeClass>;

/** Confidential values. Those in `data` are base64; `stringData` takes plain text, and is never read back. In `v1`. */
export const Secret: Namespaced<models.V1Secret> = /* @__PURE__ */ namespaced('', 'v1', 'Secret', 'secrets');
export type Secret = ObjectOf<typeof Secret>;

/**
 * Asks whether the caller may do something. It is only created, with an empty name, and the reply has the answer.
 * In `authorization.k8s.io/v1`, cluster-scoped.
 */
export const SelfSubjectAccessReview: ClusterScoped<models.V1SelfSubjectAccessReview> = /* @__PURE__ */ clusterScoped(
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
export const SelfSubjectReview: ClusterScoped<models.V1SelfSubjectReview> = /* @__PURE__ */ clusterScoped(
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
export const SelfSubjectRulesReview: ClusterScoped<models.V1SelfSubjectRulesReview> = /* @__PURE__ */ clusterScoped(
  'authorization.k8s.io',
  'v1',
  'SelfSubjectRulesReview',
  'selfsubjectrulesreviews',
);
export type SelfSubjectRulesReview = ObjectOf<typeof SelfSubjectRulesReview>;

/** A stable name and address for the pods that it selects. In `v1`. */
export const Service: Namespaced<models.V1Service> = /* @__PURE__ */ namespaced('', 'v1', 'Service', 'services');
export type Service = ObjectOf<typeof Service>;

/** The identity that a pod has at the API server. In `v1`. */
export const ServiceAccount: Namespaced<models.V1ServiceAccount> = /* @__PURE__ */ namespaced(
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
export const ServiceCIDR: ClusterScoped<models.V1ServiceCIDR> = /* @__PURE__ */ clusterScoped(
  'networking.k8s.io',
  'v1',
  'ServiceCIDR',
  'servicecidrs',
);
export type ServiceCIDR = ObjectOf<typeof ServiceCIDR>;

/** Runs pods that keep their names and their claims. In `apps/v1`. */
export const StatefulSet: Namespaced<models.V1StatefulSet> = /* @__PURE__ */ namespaced(
  'apps',
  'v1',
  'StatefulSet',
  'statefulsets',
);
export type StatefulSet = ObjectOf<typeof StatefulSet>;

/** Says how volumes are provisioned, and whether they can grow. In `storage.k8s.io/v1`, cluster-scoped. */
export const StorageClass: ClusterScoped<models.V1StorageClass> = /* @__PURE__ */ clusterScoped(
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
export const SubjectAccessReview: ClusterScoped<models.V1SubjectAccessReview> = /* @__PURE__ */ clusterScoped(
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
export const TokenReview: ClusterScoped<models.V1TokenReview> = /* @__PURE__ */ clusterScoped(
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
export const ValidatingAdmissionPolicy: ClusterScoped<models.V1ValidatingAdmissionPolicy> =
  /* @__PURE__ */ clusterScoped(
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
export const ValidatingAdmissionPolicyBinding: ClusterScoped<models.V1ValidatingAdmissionPolicyBinding> =
  /* @__PURE__ */ clusterScoped(
    'admissionregistration.k8s.io',
    'v1',
    'ValidatingAdmissionPolicyBinding',
    'validatingadmissionpolicybindings',
  );
export type ValidatingAdmissionPolicyBinding = ObjectOf<typeof ValidatingAdmissionPolicyBinding>;

/** Lists validating webhooks. In `admissionregistration.k8s.io/v1`, cluster-scoped. */
export const ValidatingWebhookConfiguration: ClusterScoped<models.V1ValidatingWebhookConfiguration> =
  /* @__PURE__ */ clusterScoped(
    'admissionregistration.k8s.io',
    'v1',
    'ValidatingWebhookConfiguration',
    'validatingwebhookconfigurations',
  );
export type ValidatingWebhookConfiguration = ObjectOf<typeof ValidatingWebhookConfiguration>;

/** Records that a volume is attached to a node. In `storage.k8s.io/v1`, cluster-scoped. */
export const VolumeAttachment: ClusterScoped<models.V1VolumeAttachment> = /* @__PURE__ */ clusterScoped(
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
export const VolumeAttributesClass: ClusterScoped<models.V1VolumeAttributesClass> = /* @__PURE__ */ clusterScoped(
  'storage.k8s.io',
  'v1',
  'VolumeAttributesClass',
  'volumeattributesclasses',
);
export type VolumeAttributesClass = ObjectOf<typeof VolumeAttributesClass>;
