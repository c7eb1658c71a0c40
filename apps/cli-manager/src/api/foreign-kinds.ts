// OpenShift's and the Gateway API's kinds, with the fields that are used here. A cluster may lack any of them.
import {
  defineKind,
  type Draft,
  type Kind,
  type KubeObject,
  type NamespacedObject,
  optional,
} from '@ballast/framework';

type AnySpec = Draft & { spec: Record<string, unknown> };
type Setting<Spec> = Kind<KubeObject & { spec?: Spec }>;

function setting<T extends KubeObject>(kind: string, group = 'config.openshift.io', version = 'v1'): Kind<T> {
  return optional(defineKind({ group, version, kind, namespaced: false }));
}

export interface MirrorEntry {
  source: string;
  mirrors?: string[];
  mirrorSourcePolicy?: string;
}

export const ImageDigestMirrorSet: Setting<{ imageDigestMirrors?: MirrorEntry[] }> = setting('ImageDigestMirrorSet');
export const ImageTagMirrorSet: Setting<{ imageTagMirrors?: MirrorEntry[] }> = setting('ImageTagMirrorSet');
export const ImageContentSourcePolicy: Setting<{ repositoryDigestMirrors?: MirrorEntry[] }> = setting(
  'ImageContentSourcePolicy',
  'operator.openshift.io',
  'v1alpha1',
);
export const ImageConfig: Setting<{ additionalTrustedCA?: { name?: string } }> = setting('Image');
export const APIServerConfig: Setting<{
  tlsSecurityProfile?: { type?: string; custom?: { minTLSVersion?: string; ciphers?: string[] } };
}> = setting('APIServer');

type RouteObject = NamespacedObject & { spec: { host?: string }; status?: { ingress?: { host?: string }[] } };

export const Route = optional(
  defineKind<RouteObject, AnySpec>({ group: 'route.openshift.io', version: 'v1', kind: 'Route' }),
);
export const HTTPRoute = optional(
  defineKind<NamespacedObject, AnySpec>({ group: 'gateway.networking.k8s.io', version: 'v1', kind: 'HTTPRoute' }),
);
