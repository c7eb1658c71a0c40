import type { PodSpec, Volume } from './kinds.ts';

/** An object that a pod refers to, with the keys that it needs and the volume, variable or container that does. */
export interface PodInput {
  kind: 'Secret' | 'ConfigMap' | 'PersistentVolumeClaim';
  name: string;
  keys: string[];
  usedBy: string;
}

interface Reference {
  name?: string;
  secretName?: string;
  key?: string;
  items?: { key: string }[] | null;
  optional?: boolean;
}

function required(kind: PodInput['kind'], reference: Reference | undefined, usedBy: string): PodInput[] {
  const { name = reference?.secretName, key, items, optional } = reference ?? {};
  const keys = key ? [key] : (items ?? []).map((item) => item.key);
  return name && !optional ? [{ kind, name, usedBy, keys }] : [];
}

function inputsOfVolume({ name, persistentVolumeClaim, projected, ...own }: Volume): PodInput[] {
  const usedBy = `volume ${name}`;
  return [
    ...required('PersistentVolumeClaim', { name: persistentVolumeClaim?.claimName }, usedBy),
    ...[own, ...(projected?.sources ?? [])].flatMap(({ secret, configMap }) => [
      ...required('Secret', secret, usedBy),
      ...required('ConfigMap', configMap, usedBy),
    ]),
  ];
}

/** The Secrets, ConfigMaps and claims without which a pod cannot start. Optional references are left out. */
export function requiredInputsOf({ volumes = [], containers, initContainers = [] }: PodSpec): PodInput[] {
  const variables = [...initContainers, ...containers].flatMap(({ name: container, env = [], envFrom = [] }) => [
    ...env.flatMap(({ name, valueFrom }) => [
      ...required('Secret', valueFrom?.secretKeyRef, `variable ${name}`),
      ...required('ConfigMap', valueFrom?.configMapKeyRef, `variable ${name}`),
    ]),
    ...envFrom.flatMap(({ secretRef, configMapRef }) => [
      ...required('Secret', secretRef, `container ${container}`),
      ...required('ConfigMap', configMapRef, `container ${container}`),
    ]),
  ]);
  return [...volumes.flatMap(inputsOfVolume), ...variables];
}
