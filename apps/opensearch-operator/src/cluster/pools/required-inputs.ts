// What a pod cannot start without. Restarting a healthy pod while one of these is missing would take it down for good.
import { PersistentVolumeClaim, type PodSpec, type Volume } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';

interface Input {
  kind: 'Secret' | 'ConfigMap' | 'PersistentVolumeClaim';
  name: string;
  keys: string[];
  usedBy: string;
}

interface Reference {
  name?: string;
  secretName?: string;
  key?: string;
  items?: { key: string }[];
  optional?: boolean;
}

function required(kind: Input['kind'], reference: Reference | undefined, usedBy: string): Input[] {
  const { name = reference?.secretName, key, items = [], optional } = reference ?? {};
  return name && !optional ? [{ kind, name, usedBy, keys: key ? [key] : items.map((item) => item.key) }] : [];
}

function inputsOfVolume({ name, persistentVolumeClaim, projected, ...own }: Volume): Input[] {
  const usedBy = `volume ${name}`;
  return [
    ...required('PersistentVolumeClaim', { name: persistentVolumeClaim?.claimName }, usedBy),
    ...[own, ...(projected?.sources ?? [])].flatMap(({ secret, configMap }) => [
      ...required('Secret', secret, usedBy),
      ...required('ConfigMap', configMap, usedBy),
    ]),
  ];
}

function inputsOf({ volumes = [], containers, initContainers = [] }: PodSpec): Input[] {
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

async function keysIn({ kind, name }: Input, context: ClusterContext): Promise<string[] | undefined> {
  if (kind === 'PersistentVolumeClaim') {
    const claim = context.cache.get(PersistentVolumeClaim, { namespace: context.cluster.namespace, name });
    return claim && !claim.metadata.deletionTimestamp ? [] : undefined;
  }
  const read = kind === 'Secret' ? context.secret : context.configMap;
  const found: { data?: object; binaryData?: object } | undefined = await read(name);
  return found && Object.keys({ ...found.data, ...found.binaryData });
}

/**
 * Throws for the first Secret, ConfigMap, key or claim that a pod needs and that is missing. `field` is where the pod
 * comes from.
 */
export async function requireInputs(pod: PodSpec | undefined, field: string, context: ClusterContext): Promise<void> {
  for (const input of pod ? inputsOf(pod) : []) {
    const keys = await keysIn(input, context);
    const key = input.keys.find((one) => !keys?.includes(one));
    if (keys && !key) continue;
    const fault = keys ? `lacks ${key ?? ''}` : 'does not exist';
    throw new Error(
      `${field}: ${input.kind} ${input.name} ${fault}, and ${input.usedBy} needs it. No pod restarts until you create it, or take it out of the spec.`,
    );
  }
}
