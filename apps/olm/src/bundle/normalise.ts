import { type AnyKind, type Discovery, fieldsOf, groupOf, isList, isRecord, type Manifest } from '@ballast/framework';
import { ClusterRoleBinding, CustomResourceDefinition, Secret, ServiceAccount } from '@ballast/framework/kinds';
import { BUNDLE_KINDS } from './kinds.ts';
import { toV1Crd } from './legacy-crd.ts';
import { describe, planFailure } from './plan-failure.ts';

/** A manifest, and the kind under which the cluster serves it. */
export interface ResolvedObject {
  kind: AnyKind;
  object: Manifest;
}

/** Groups whose beta versions have gone, and whose v1 has the same fields. */
const GRADUATED = ['rbac.authorization.k8s.io', 'policy', 'scheduling.k8s.io'];

/** A bundle's object as today's clusters take it. It throws for a kind that a bundle may not hold. */
export function normalised(object: Manifest, namespace: string): Manifest {
  const { apiVersion, kind, subjects } = object;
  const group = groupOf(apiVersion);
  if (!BUNDLE_KINDS.some((allowed) => allowed.kind === kind && allowed.group === group)) {
    throw planFailure(`${describe(object)} is of a kind that a bundle may not hold. Remove it from the bundle.`);
  }
  if (kind === CustomResourceDefinition.kind)
    return withoutPlaceholderCa(apiVersion.endsWith('/v1beta1') ? toV1Crd(object) : object);
  if (kind === Secret.kind) return withoutStringData(object);
  const withNamespace = (subject: unknown): unknown =>
    isRecord(subject) && subject.kind === ServiceAccount.kind && !subject.namespace
      ? { ...subject, namespace }
      : subject;
  return {
    ...object,
    apiVersion: GRADUATED.includes(group) ? `${group}/v1` : apiVersion,
    ...(kind === ClusterRoleBinding.kind && isList(subjects) && { subjects: subjects.map(withNamespace) }),
  };
}

/** Moves `stringData` to `data`, as the API server would. An upgrade compares there, to spare a user's keys. */
function withoutStringData({ stringData, ...secret }: Manifest): Manifest {
  const encoded = Object.entries(fieldsOf(stringData)).map(([key, given]) => {
    const value = given ?? '';
    if (typeof value !== 'string')
      throw planFailure(`${describe(secret)} has no text in stringData.${key}. Quote the value.`);
    return [key, Buffer.from(value).toString('base64')] as const;
  });
  return encoded.length > 0
    ? { ...secret, data: { ...fieldsOf(secret.data), ...Object.fromEntries(encoded) } }
    : secret;
}

/** Where a CRD's spec sends objects for conversion. */
export function conversionConfigOf(spec: unknown): unknown {
  return ['conversion', 'webhook', 'clientConfig'].reduce((parent, key) => fieldsOf(parent)[key], spec);
}

/** Old kubebuilder wrote a newline as the conversion webhook's CA. Today's API servers never establish such a CRD. */
function withoutPlaceholderCa(crd: Manifest): Manifest {
  const copy = structuredClone(crd);
  const config = conversionConfigOf(copy.spec);
  if (!isRecord(config) || typeof config.caBundle !== 'string') return crd;
  if (!Buffer.from(config.caBundle, 'base64').includes('BEGIN CERTIFICATE')) delete config.caBundle;
  return copy;
}

/** Finds an object's kind, puts it in a namespace if that has one, and drops what only a server may set. */
export async function resolveKind(
  object: Manifest,
  namespace: string | undefined,
  discovery: Discovery,
): Promise<ResolvedObject> {
  const kind = await discovery.find(object);
  if (!kind)
    throw planFailure(
      `${describe(object)} needs the API ${object.apiVersion}, which this cluster does not serve. Install what provides it.`,
    );
  const { name, labels, annotations } = object.metadata;
  const { status, ...body } = object;
  const metadata = {
    name,
    labels: labels ?? undefined,
    annotations: annotations ?? undefined,
    namespace: kind.namespaced ? namespace : undefined,
  };
  return { kind, object: { ...body, metadata } };
}
