import type { Volume, VolumeMount } from '@ballast/framework/kinds';
import type { ExtraVolume } from '../../api/cluster-spec.ts';

export const RESERVED_VOLUMES = [
  'data',
  'config',
  'admin-credentials',
  'transport-cert',
  'http-cert',
  'dashboards-config',
];

/** A volume, and where the main container has it. */
export interface Mounted {
  volume: Volume;
  mount: VolumeMount;
}

type Source = Omit<Volume, 'name'>;

export function mounted(name: string, source: Source, mountPath: string, more: Partial<VolumeMount> = {}): Mounted {
  return { volume: { name, ...source }, mount: { name, mountPath, ...more } };
}

export function sourcesOf(extra: ExtraVolume): Source {
  const { name, path, subPath, restartPods, emptyDir, ...others } = extra;
  return { ...others, ...(emptyDir && { emptyDir: emptyDirOf(emptyDir) }) };
}

export function mountedSecret(name: string, secret: Source['secret'], path: string): Mounted {
  return mounted(name, { secret }, path, { readOnly: true });
}

export function emptyDirOf({ medium, sizeLimit }: NonNullable<ExtraVolume['emptyDir']>): Volume['emptyDir'] {
  return { medium, sizeLimit: sizeLimit?.toString() };
}

export function extraVolume(extra: ExtraVolume): Mounted {
  const { name, path, subPath, emptyDir, hostPath, csi, nfs, persistentVolumeClaim: claim } = extra;
  const isWritable =
    emptyDir ?? hostPath ?? (csi ? csi.readOnly === false : (claim ?? nfs) && !(claim ?? nfs)?.readOnly);
  const readOnly = isWritable ? undefined : true;
  return mounted(name, sourcesOf(extra), path, { subPath: subPath || undefined, readOnly });
}
