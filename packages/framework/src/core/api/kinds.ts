// `@ballast/framework/kinds`: Kubernetes' own kinds and types. A kind's name is both the kind and the type of its objects.
import type * as models from '@kubernetes/client-node/dist/gen/models/all.js';
import { defineKind, optional } from './kind.ts';
import type { Draft, KubeObject, NamespacedObject } from './object.ts';
import type { Wire } from './wire.ts';

export * from './built-in-kinds.ts';

// Kinds that only some clusters have. Each is `optional`, so its cache is empty where it is not served.

/** OpenShift's proxy settings for the whole cluster. Its one object is named `cluster`. */
export const ClusterProxy = /* @__PURE__ */ optional(
  /* @__PURE__ */ defineKind<KubeObject & { status?: { httpProxy?: string; httpsProxy?: string; noProxy?: string } }>({
    group: 'config.openshift.io',
    version: 'v1',
    kind: 'Proxy',
    namespaced: false,
  }),
);

/** Tells the Prometheus operator to scrape a Service. */
export const ServiceMonitor = /* @__PURE__ */ optional(
  /* @__PURE__ */ defineKind<
    NamespacedObject & { spec: Record<string, unknown> },
    Draft & { spec: Record<string, unknown> }
  >({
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
