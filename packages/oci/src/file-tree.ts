import { posix } from 'node:path';
import { UnreadableImageError } from './errors.ts';

/** A regular file, whose bytes are at `offset` in a spool file, if they were kept. */
export interface FileNode {
  type: 'file';
  mode: number;
  size: number;
  offset?: number;
}

interface Directory {
  type: 'directory';
  children: Map<string, TreeNode>;
}

type TreeNode = FileNode | Directory | { type: 'symlink'; target: string } | { type: 'special' };

/** One entry of a layer, as its archive names it. */
export interface LayerEntry {
  path: string;
  node: Exclude<TreeNode, Directory> | { type: 'directory' } | { type: 'link'; target: string };
}

/** Linux's own limit. */
const MAX_LINK_HOPS = 40;
const MAX_PATH_LENGTH = 4096;
/** Links and repeated layers multiply the work for a name, so the characters that are walked are counted. */
const MAX_WALKED = 128 * 2 ** 20;
const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';

/** Throws for a name that no file system would take. */
export function checkPath(path: string): void {
  if (path.length > MAX_PATH_LENGTH)
    throw new UnreadableImageError(`A layer has a path longer than ${MAX_PATH_LENGTH} bytes`);
}

/** Callbacks for memory that a tree takes beyond its layers' entries. Each may throw to enforce a limit. */
interface TreeGrowth {
  /** A folder that only the path of another entry names. */
  impliedFolder?(name: string): void;
  listed?(path: string): void;
}

/** The file system that a container would see, built from layers. Nothing can lead outside its root. */
export class FileTree {
  readonly #root: Directory = { type: 'directory', children: new Map() };
  readonly #growth: TreeGrowth;
  #walked = 0;

  constructor(growth: TreeGrowth = {}) {
    this.#growth = growth;
  }

  /** Lays one layer over the tree. Its whiteouts hide what is below, and never its own entries. */
  apply(entries: readonly LayerEntry[]): void {
    const placed = entries.map(({ path, node }) => {
      checkPath(path);
      if ('target' in node) checkPath(node.target);
      this.#countWalk(path);
      const { dir, base } = posix.parse(posix.resolve('/', path));
      return { dir, base, node };
    });
    // A link that this layer turns into a folder goes first, or the folder's whiteouts would reach the link's target.
    for (const { dir, base } of placed.filter((entry) => entry.node.type === 'directory')) {
      const folder = this.#walk(dir);
      if (folder?.type === 'directory' && folder.children.get(base)?.type === 'symlink') folder.children.delete(base);
    }
    for (const { dir, base } of placed.filter((entry) => entry.base.startsWith(WHITEOUT))) {
      const folder = this.#walk(dir);
      if (folder?.type !== 'directory') continue;
      if (base === OPAQUE) folder.children.clear();
      else folder.children.delete(base.slice(WHITEOUT.length));
    }
    for (const { dir, base, node } of placed.filter((entry) => entry.base && !entry.base.startsWith(WHITEOUT))) {
      const folder = this.#walk(dir, { create: true });
      if (folder?.type === 'directory') this.#place(folder, base, node);
    }
  }

  /** The regular file at a path, following links. */
  file(path: string): FileNode | undefined {
    const node = this.#walk(path);
    return node?.type === 'file' ? node : undefined;
  }

  /** The regular file at a path, or those beneath it. A loop of links leads to none. */
  filesAt(path: string): FileNode[] {
    const top = this.#walk(path, { ignoreLoops: true });
    const nodes = top?.type === 'directory' ? this.list(path).map((child) => this.file(child)) : [top];
    return nodes.filter((node) => node?.type === 'file');
  }

  isFolder(path: string): boolean {
    return this.#walk(path)?.type === 'directory';
  }

  /**
   * The sorted paths of the files beneath a folder. Links to files count, and links to folders are not entered. With
   * `all`, those links are listed too, as are dead ones and devices.
   */
  list(path: string, { all = false } = {}): string[] {
    const paths: string[] = [];
    const visit = (folder: Directory, parent: string): void => {
      for (const name of [...folder.children.keys()].sort()) {
        const [child, node] = [posix.join(parent, name), folder.children.get(name)];
        checkPath(child);
        this.#growth.listed?.(child);
        if (node?.type === 'directory') visit(node, child);
        else if (all || this.#walk(child, { ignoreLoops: true })?.type === 'file') paths.push(child);
      }
    };
    const top = this.#walk(path);
    if (top?.type === 'directory') visit(top, posix.join('/', path));
    return paths;
  }

  #countWalk(path: string): void {
    // A short name costs about as much as one of 32 characters.
    if ((this.#walked += 32 + path.length) > MAX_WALKED)
      throw new UnreadableImageError(
        `The image's paths and links come to more than the limit of ${MAX_WALKED / 2 ** 20} MiB. Use a smaller image.`,
      );
  }

  #place({ children }: Directory, name: string, node: LayerEntry['node']): void {
    if (node.type === 'link') children.set(name, this.file(node.target) ?? { type: 'special' });
    else if (node.type !== 'directory') children.set(name, node);
    else if (children.get(name)?.type !== 'directory') children.set(name, { type: 'directory', children: new Map() });
  }

  #imply({ children }: Directory, name: string): Directory {
    this.#growth.impliedFolder?.(name);
    const folder: Directory = { type: 'directory', children: new Map() };
    children.set(name, folder);
    return folder;
  }

  #walk(path: string, { create = false, ignoreLoops = false } = {}): TreeNode | undefined {
    const pending = path.split('/').reverse();
    let trail: TreeNode[] = [];
    let hops = 0;
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      const folder = trail.at(-1) ?? this.#root;
      if (folder.type !== 'directory') return undefined;
      if (name === '..') trail.pop();
      if (name === '' || name === '.' || name === '..') continue;
      const node = folder.children.get(name) ?? (create ? this.#imply(folder, name) : undefined);
      if (!node) return undefined;
      if (node.type !== 'symlink') {
        trail.push(node);
        continue;
      }
      if (++hops > MAX_LINK_HOPS) {
        if (ignoreLoops) return undefined;
        throw new UnreadableImageError(`${path} leads through more than ${MAX_LINK_HOPS} links`);
      }
      this.#countWalk(node.target);
      if (node.target.startsWith('/')) trail = [];
      pending.push(...node.target.split('/').reverse());
    }
    return trail.at(-1) ?? this.#root;
  }
}
