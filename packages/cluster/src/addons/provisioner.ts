import { chmod, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  allow,
  type Client,
  defineController,
  defineOperator,
  type Operator,
  parseQuantity,
  watch,
} from '@ballast/framework';
import { PersistentVolume, PersistentVolumeClaim, StorageClass } from '@ballast/framework/kinds';
import type { ClusterContext } from '../lifecycle/cluster.ts';

/** The `provisioner` of the storage classes that {@link volumeProvisioner} serves. */
export const PROVISIONER = 'ballast.dev/local';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';

/** Creates the default storage class, `local`, and runs its provisioner. */
export async function launchStorage(context: ClusterContext, client: Client, node: string): Promise<void> {
  await client.create(StorageClass, {
    metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: PROVISIONER,
    allowVolumeExpansion: true,
  });
  context.runOperator(volumeProvisioner({ folder: join(context.folder, 'volumes'), node }), client);
}

/** Makes, grows and deletes volumes as folders of `folder`, on one node. Sizes are recorded and not enforced. */
export function volumeProvisioner({ folder, node }: { folder: string; node: string }): Operator {
  const claims = defineController({
    for: PersistentVolumeClaim,
    watches: [watch(StorageClass, (_, cache) => cache.list(PersistentVolumeClaim).map(({ metadata }) => metadata))],
    reads: [PersistentVolume],
    rights: [allow(PersistentVolume, ['create', 'patch'])],
    async reconcile(claim, { cache, client, status }) {
      const { name: claimName, namespace, uid } = claim.metadata;
      const { storageClassName = '', accessModes, resources, volumeName } = claim.spec ?? {};
      const storageClass = cache.get(StorageClass, { name: storageClassName });
      const name = `pvc-${uid}`;
      if (storageClass?.provisioner !== PROVISIONER || (volumeName && volumeName !== name)) return;

      const storage = resources?.requests?.storage ?? '0';
      const volume = cache.get(PersistentVolume, { name });
      if (volume) {
        if (isLarger(storage, volume.spec?.capacity?.storage)) {
          await client.patch(PersistentVolume, { name }, { spec: { capacity: { storage } } });
        }
        const reported = claim.status?.capacity?.storage;
        if (reported && isLarger(storage, reported)) status.set({ capacity: { storage } });
        return;
      }
      const path = join(folder, name);
      await mkdir(path, { recursive: true });
      await chmod(path, 0o777);
      const onNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
      await client.create(PersistentVolume, {
        metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
        spec: {
          storageClassName,
          accessModes,
          capacity: { storage },
          claimRef: { name: claimName, namespace, uid },
          persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
          local: { path },
          nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
        },
      });
    },
  });

  const volumes = defineController({
    for: PersistentVolume,
    rights: [allow(PersistentVolume, ['delete'])],
    async reconcile({ metadata, spec, status }, { client }) {
      // This deletes data, so only for a volume that we made, whose claim is gone and whose policy says Delete.
      const released = status?.phase === 'Released' && spec?.persistentVolumeReclaimPolicy === 'Delete';
      if (!released || metadata.annotations?.[PROVISIONED_BY] !== PROVISIONER) return;
      await rm(join(folder, metadata.name), { recursive: true, force: true });
      await client.delete(PersistentVolume, metadata);
    },
  });

  return defineOperator({ name: 'volume-provisioner', controllers: [claims, volumes] });
}

function isLarger(size: string, than = '0'): boolean {
  return (parseQuantity(size) ?? 0) > (parseQuantity(than) ?? 0);
}
