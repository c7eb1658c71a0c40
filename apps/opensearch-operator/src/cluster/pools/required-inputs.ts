// What a pod cannot start without. Restarting a healthy pod while one of these is missing would take it down for good.
import { PersistentVolumeClaim, type PodSpec } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { type PodInput, requiredInputsOf } from '@ballast/framework';

async function keysIn({ kind, name }: PodInput, context: ClusterContext): Promise<string[] | undefined> {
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
  for (const input of pod ? requiredInputsOf(pod) : []) {
    const keys = await keysIn(input, context);
    const key = input.keys.find((one) => !keys?.includes(one));
    if (keys && !key) continue;
    const fault = keys ? `lacks ${key ?? ''}` : 'does not exist';
    throw new Error(
      `${field}: ${input.kind} ${input.name} ${fault}, and ${input.usedBy} needs it. No pod restarts until you create it, or take it out of the spec.`,
    );
  }
}
