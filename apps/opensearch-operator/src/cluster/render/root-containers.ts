// The two things that only root can do. A cluster that needs neither runs under the `restricted` level.
import type { Container } from '@ballast/framework/kinds';
import type { NodePool } from '../../api/cluster-spec.ts';
import { DATA_VOLUME, SYSCTL_CONTAINER } from '../../model/names.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { IMAGE_USER, resourcesOf } from './containers.ts';

const MAP_COUNT = 262_144;
const MAP_COUNT_FILE = '/proc/sys/vm/max_map_count';

/** They run on `node`, the image that the user has chosen to trust, unless the spec names another. */
export function rootContainers(
  cluster: EffectiveSpec,
  pool: NodePool | undefined,
  node: Pick<Container, 'image' | 'imagePullPolicy'>,
): Container[] {
  const { general, initHelper = {}, templateFormat } = cluster;
  const tag = initHelper.version || (templateFormat === 1 && 'latest');
  const image = initHelper.image || (tag && `${general.defaultRepo || 'docker.io'}/busybox:${tag}`);
  const source = image ? { image, imagePullPolicy: initHelper.imagePullPolicy } : node;
  const helper = {
    image: source.image,
    imagePullPolicy: source.imagePullPolicy,
    resources: resourcesOf(initHelper.resources),
  };
  const asRoot = { runAsUser: 0, runAsNonRoot: false };
  const identity = { ...general.podSecurityContext, ...general.securityContext };
  const { runAsUser = IMAGE_USER, runAsGroup = IMAGE_USER } = identity;
  // `fsGroup` does not reach a host's folder.
  const chown = {
    ...helper,
    name: 'init',
    securityContext: asRoot,
    command: ['chown', '-R', `${runAsUser}:${runAsGroup}`, '/data'],
    volumeMounts: [{ name: DATA_VOLUME, mountPath: '/data' }],
  };
  // OpenSearch's image has no sysctl program.
  const raise = image ? `sysctl -w vm.max_map_count=${MAP_COUNT}` : `echo ${MAP_COUNT} > ${MAP_COUNT_FILE}`;
  const sysctl = {
    ...helper,
    name: SYSCTL_CONTAINER,
    securityContext: { ...asRoot, privileged: true },
    // The setting is the whole machine's, so a higher value is left alone.
    command: ['sh', '-c', `[ "$(cat ${MAP_COUNT_FILE})" -ge ${MAP_COUNT} ] || ${raise}`],
  };
  return [
    ...(pool?.persistence?.hostPath && process.env.SKIP_INIT_CONTAINER !== 'true' ? [chown] : []),
    ...(general.setVMMaxMapCount ? [sysctl] : []),
  ];
}
