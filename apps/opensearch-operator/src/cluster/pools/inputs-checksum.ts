import { createHmac, randomBytes } from 'node:crypto';
import { secretData, secretText } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import type { ExtraVolume, NodeSettings } from '../../api/cluster-spec.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { requireSecret } from '../../context/inputs.ts';
import { clusterLabels } from '../../model/names.ts';
import { extraVolume } from '../render/volumes.ts';
import { requireInputs } from './required-inputs.ts';

const valuesOf = (data: Record<string, string> = {}): string =>
  Object.keys(data)
    .sort()
    .map((key) => data[key])
    .join('');

/**
 * Text that changes with the volumes marked `restartPods`, and with the keystore's Secrets. It is empty if there are
 * none.
 */
export async function inputsChecksum(
  context: ClusterContext,
  volumes: readonly ExtraVolume[] = [],
  keystore: NodeSettings['keystore'] = [],
): Promise<string> {
  let [open, secret] = ['', ''];
  for (const volume of volumes.filter(({ restartPods }) => restartPods).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    // A missing source would change the checksum, and restart pods whose replacements could not mount it.
    await requireInputs({ containers: [], volumes: [extraVolume(volume).volume] }, 'additionalVolumes', context);
    const configMap = volume.configMap?.name ? await context.configMap(volume.configMap.name) : undefined;
    open += valuesOf({ ...configMap?.data, ...configMap?.binaryData });
    if (volume.secret?.secretName) secret += valuesOf((await context.secret(volume.secret.secretName))?.data);
  }
  for (const [index, { secret: source, keyMappings = {} }] of keystore.entries()) {
    const keys = Object.keys(keyMappings);
    const { data = {} } = await requireSecret(context, source?.name ?? '', `spec.general.keystore[${index}]`, keys);
    const used = keys.length > 0 ? keys : Object.keys(data);
    secret += used
      .sort()
      .map((key) => `${key}=${data[key] ?? ''}`)
      .join();
  }
  if (!secret) return open;
  const key = await hashKey(context);
  return open + createHmac('sha256', key).update(secret).digest('hex');
}

/**
 * The key of the HMAC over Secrets. Pod annotations are widely readable, and a plain hash would let a password be
 * guessed.
 */
async function hashKey({ cluster, secret, apply }: ClusterContext): Promise<string> {
  const name = `${cluster.name}-hash-key`;
  const key = secretText(await secret(name), 'key') || randomBytes(32).toString('hex');
  await apply(Secret, { metadata: { name, labels: clusterLabels(cluster) }, data: secretData({ key }) });
  return key;
}
