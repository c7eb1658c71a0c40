// Under cgroup v2 the node gets one cgroup, `ballast-<id>`, and sees it as the root. Shown the machine's root, runc would
// switch on every controller there for good. The cgroup cannot go below our own, since that holds the user's shell.
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, waitFor, z } from '@ballast/framework';
import { systemProgram } from '../tools/path.ts';
import { CGROUP_ROOT, removeIfEmpty } from './cgroups.ts';

/** The controllers that pods need. */
export const CONTROLLERS = ['cpu', 'memory'] as const;
type Controller = (typeof CONTROLLERS)[number];

/** How each controller's settings read in a cgroup that makes no use of it. */
const UNSET: Record<Controller, Record<string, string>> = {
  cpu: { max: 'max', weight: '100', idle: '0', 'uclamp.min': '0.00', 'uclamp.max': 'max' },
  memory: { min: '0', low: '0', high: 'max', max: 'max', 'swap.high': 'max', 'swap.max': 'max', 'oom.group': '0' },
};

const RECORD = 'node-cgroup.json';
const recordSchema = z.object({
  name: z.string().regex(/^ballast-[\da-f-]+$/),
  /** The controllers that were off in the root before. */
  enabled: z.array(z.enum(CONTROLLERS)),
});

/** A cgroup that hands controllers down may hold no process, so the node's programs run in this child of it. */
const PROGRAMS = 'programs';
const SUBTREE = 'cgroup.subtree_control';

const words = async (file: string): Promise<string[]> => (await readFile(file, 'utf8')).trim().split(/\s+/);

/** The node's cgroup. It outlives its processes, until {@link removeNodeCgroup}. */
export class NodeCgroup {
  readonly #path: string;

  private constructor(path: string) {
    this.#path = path;
  }

  /** Each change is recorded in `folder` before it is made, so that it can be undone after `kill -9`. */
  static async create(folder: string, root: string = CGROUP_ROOT): Promise<NodeCgroup> {
    const name = `ballast-${randomUUID()}`;
    const active = await words(join(root, SUBTREE));
    const enabled = CONTROLLERS.filter((controller) => !active.includes(controller));
    await writeFile(join(folder, RECORD), JSON.stringify({ name, enabled }));
    await mkdir(join(root, name, PROGRAMS), { recursive: true });
    if (enabled.length > 0) await enable(root, enabled);
    return new NodeCgroup(join(root, name));
  }

  /** The command line that runs `argv` in a new cgroup namespace, whose root is this cgroup. */
  unshare(argv: readonly string[]): string[] {
    return inCgroup(this.#path, [systemProgram('unshare', 'util-linux'), '--cgroup', ...this.join(argv)]);
  }

  /** The command line that runs `argv` among the node's programs. */
  join(argv: readonly string[]): string[] {
    return inCgroup(join(this.#path, PROGRAMS), argv);
  }

  /** Call it once the namespace exists. From then on, the kernel lets no one switch the controllers off above. */
  enableControllers(): Promise<void> {
    return enable(this.#path, CONTROLLERS);
  }
}

function inCgroup(cgroup: string, argv: readonly string[]): string[] {
  return ['/bin/sh', '-c', 'echo $$ >"$0" && exec "$@"', join(cgroup, 'cgroup.procs'), ...argv];
}

async function enable(cgroup: string, controllers: readonly Controller[]): Promise<void> {
  await writeFile(join(cgroup, SUBTREE), controllers.map((name) => `+${name}`).join(' ')).catch((cause: unknown) => {
    const what = `Cannot switch on ${controllers.join(' and ')} in ${join(cgroup, SUBTREE)}`;
    throw new Error(`${what}: ${messageOf(cause)}. Use --mode k3s or --mode simulated.`, { cause });
  });
}

/** Removes the cgroup of the node that ran in `folder`, and switches off the controllers that only it needed. */
export async function removeNodeCgroup(folder: string, root: string = CGROUP_ROOT): Promise<void> {
  // An empty record is one whose writer was killed before it changed anything.
  const text = await readFile(join(folder, RECORD), 'utf8').catch(() => '');
  if (!text) return;
  const { name, enabled } = recordSchema.parse(JSON.parse(text));
  // If it is gone, the machine may have restarted since, and the controllers are no longer ours to switch off.
  if (!(await childrenOf(root)).includes(join(root, name))) return;
  await waitFor(`cgroup ${join(root, name)} to empty`, () => removeTree(join(root, name)));
  for (const controller of enabled) {
    // The kernel refuses while a child hands the controller down, but would silently drop a child's own limit.
    if (!(await isInUse(controller, root))) await writeFile(join(root, SUBTREE), `-${controller}`).catch(() => {});
  }
}

async function childrenOf(cgroup: string): Promise<string[]> {
  const entries = await readdir(cgroup, { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(cgroup, name));
}

async function removeTree(cgroup: string): Promise<boolean> {
  for (const child of await childrenOf(cgroup)) await removeTree(child);
  return removeIfEmpty(cgroup);
}

async function isInUse(controller: Controller, root: string): Promise<boolean> {
  for (const child of await childrenOf(root)) {
    for (const [setting, unset] of Object.entries(UNSET[controller])) {
      // Not every kernel has every setting.
      const [value] = await words(join(child, `${controller}.${setting}`)).catch(() => [unset]);
      if (value !== unset) return true;
    }
  }
  return false;
}
