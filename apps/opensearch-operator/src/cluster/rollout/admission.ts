import { type Client, hasStatus, isConflict } from '@ballast/framework';
import { Pod, StatefulSet } from '@ballast/framework/kinds';
import { claimName, DATA_VOLUME } from '../../model/names.ts';

/**
 * Why the API server would refuse a StatefulSet's next pod, as for its Pod Security level or a missing service
 * account. The set itself is accepted all the same, so a pod that is deleted would not come back.
 */
export async function admissionError({ metadata, spec }: StatefulSet, client: Client): Promise<string | undefined> {
  const { template, volumeClaimTemplates = [] } = spec ?? {};
  if (!template?.spec) return undefined;
  const name = `${metadata.name}-0`;
  const persistentVolumeClaim = { claimName: claimName(name) };
  const data = volumeClaimTemplates.map(() => ({ name: DATA_VOLUME, persistentVolumeClaim }));
  const { apiVersion, kind } = StatefulSet;
  const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
  const pod = {
    metadata: { ...template.metadata, name, namespace: metadata.namespace, ownerReferences: [owner] },
    spec: { ...template.spec, volumes: [...(template.spec.volumes ?? []), ...data] },
  };
  try {
    await client.create(Pod, pod, { dryRun: true });
    return undefined;
  } catch (error) {
    // The old pod still counts against a quota, so that refusal means nothing. Kubernetes marks it only in its message.
    if (hasStatus(error, 403)) return error.message.includes('exceeded quota') ? undefined : error.message;
    // An admission webhook may not support dry runs.
    if (isConflict(error) || hasStatus(error, 400, 422)) return undefined;
    throw error;
  }
}
