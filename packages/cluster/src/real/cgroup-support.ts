import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CGROUP_ROOT, isUnified } from '../lifecycle/cgroups.ts';
import { CONTROLLERS } from '../lifecycle/node-cgroup.ts';

/** The kubelet refuses to start without the first four, and runc without the last. */
const V1_CONTROLLERS = ['cpu', 'cpuacct', 'cpuset', 'memory', 'devices'];
const READ_ONLY = 'cgroups are read-only here';

/** Why the cgroups mounted at `root` cannot hold pods, or `undefined` if they can. It changes nothing. */
export function whyNoCgroups(root: string = CGROUP_ROOT, mountinfo = '/proc/self/mountinfo'): string | undefined {
  if (!isUnified(root)) {
    // The root is a read-only folder of writable hierarchies.
    const missing = V1_CONTROLLERS.filter((name) => !existsSync(join(root, name, 'cgroup.procs')));
    if (missing.length > 0) return lacking(missing, root);
    return V1_CONTROLLERS.every((name) => isWritable(join(root, name))) ? undefined : READ_ONLY;
  }
  if (!isWritable(root)) return READ_ONLY;
  const read = (file: string): string => readFileSync(join(root, file), 'utf8').trim();
  const missing = CONTROLLERS.filter((name) => !read('cgroup.controllers').split(' ').includes(name));
  if (missing.length > 0) return lacking(missing, root);
  const remedy = 'start the container with --cgroupns=host';
  if (isOutOfReach(root, mountinfo)) return `${root} lies outside this container's cgroup namespace (${remedy})`;
  // Only the machine's true root, which has no type, may both hold processes and hand controllers down.
  if (!existsSync(join(root, 'cgroup.type'))) return undefined;
  if (read('cgroup.type') !== 'domain')
    return `this container's root cgroup is threaded, so pods can get no memory limits (${remedy})`;
  if (read('cgroup.procs'))
    return `this container's root cgroup holds processes, so pods can get no memory limits (${remedy}, or move them to a child cgroup)`;
  return undefined;
}

/** With `nsdelegate`, which systemd sets, a process cannot leave its cgroup namespace, even where it is shown more. */
function isOutOfReach(root: string, mountinfo: string): boolean {
  const mounts = readFileSync(mountinfo, 'utf8')
    .split('\n')
    .map((line) => line.split(' '));
  const [, , , shown = '', , ...rest] = mounts.findLast(([, , , , mountPoint]) => mountPoint === root) ?? [];
  return shown.startsWith('/..') && rest.some((options) => options.split(',').includes('nsdelegate'));
}

function lacking(controllers: readonly string[], root: string): string {
  return `${root} has no ${controllers.join(' or ')} controller`;
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
