import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Header } from 'tar-stream';
import { UnreadableImageError } from './errors.ts';
import { checkPath, type FileNode, FileTree, type LayerEntry } from './file-tree.ts';
import type { Descriptor } from './manifest.ts';
import type { RemoteImage } from './pull.ts';
import { type LayerReader, readLayer } from './read-layer.ts';

/** Options of {@link ImageFiles.open}. */
interface UnpackOptions {
  /** Where the unpacked bytes are kept. Default: the temporary folder. */
  scratch?: string;
  /** The files and folders that will be read. Others are listed, but cannot be opened. Default: all. */
  only?: readonly string[];
  /** Bytes of other files to keep too. If a link leads to a file that was not kept, its layer is fetched again. */
  spareBytes?: number;
  /** The limit for the files that will be read. With the others, the layers may be 16 times that. Default: 4 GiB. */
  maxBytes?: number;
  /** Files, links and folders. Default: 500,000. */
  maxEntries?: number;
  /** Called before bytes go to disk. It may throw, as when a budget that several images share is spent. */
  beforeWrite?: (bytes: number) => void;
  /** The same, before memory is taken for file names or decompression. The sizes are estimates. */
  beforeHold?: (bytes: number) => void;
  /** Awaited for each piece of a layer, so that the caller can slow the unpacking down. */
  pace?: () => Promise<void> | undefined;
}

/** A regular file of an image. */
export interface ImageFile {
  mode: number;
  size: number;
  open(): AsyncIterable<Buffer>;
  read(): Promise<Buffer>;
}

const CHUNK_BYTES = 256 * 1024;
const MAX_NAME_BYTES = 64 * 2 ** 20;
/** The memory of an entry, without its name. */
const ENTRY_BYTES = 500;
/** Skipped files take no room, but they take time. */
const STREAMED_FACTOR = 16;

/**
 * The files that a container of an image would see. Their contents go into one spool file that has no name, so no
 * path from a layer ever reaches the disk, and a crash leaves nothing behind.
 */
export class ImageFiles implements AsyncDisposable {
  readonly #spool: FileHandle;
  #tree = new FileTree();
  #image: RemoteImage | undefined;
  readonly #layers = new Map<string, LayerEntry[]>();
  readonly #options: UnpackOptions & { maxBytes: number; maxEntries: number };
  readonly #used = { bytes: 0, streamed: 0, spare: 0, entries: 0, names: 0, spooled: 0, window: 0 };

  private constructor(spool: FileHandle, { maxBytes = 4 * 2 ** 30, maxEntries = 500_000, ...hooks }: UnpackOptions) {
    this.#spool = spool;
    this.#options = { maxBytes, maxEntries, ...hooks };
  }

  /** Downloads every layer, in gzip, zstd or plain tar. A fault of the image itself is an `UnreadableImageError`. */
  static async open(image: RemoteImage, options: UnpackOptions = {}): Promise<ImageFiles> {
    const path = join(options.scratch ?? tmpdir(), `image-${randomUUID()}`);
    const files = new ImageFiles(await open(path, 'wx+', 0o600), options);
    try {
      await unlink(path);
      await files.switchTo(image);
      return files;
    } catch (error) {
      await files[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Replaces the files with another image's. Layers that were read are not read again, and the limits count only what is fetched for it. */
  async switchTo(image: RemoteImage): Promise<void> {
    this.#image = image;
    Object.assign(this.#used, { bytes: 0, streamed: 0, entries: 0, names: 0 });
    const tree = new FileTree({
      impliedFolder: (name) => this.#countEntry(name),
      listed: (path) => this.#options.beforeHold?.(2 * path.length),
    });
    for (const layer of image.layers) {
      const entries = this.#layers.get(layer.digest) ?? (await this.#unpack(image, layer));
      this.#layers.set(layer.digest, entries);
      tree.apply(entries);
    }
    this.#tree = tree;
    await this.include(this.#options.only ?? []);
  }

  /** Makes these files and folders readable, wherever their links lead. Layers with content that was skipped are fetched again. */
  async include(paths: readonly string[]): Promise<void> {
    const missing = new Set<LayerEntry['node']>(
      paths.flatMap((path) => this.#tree.filesAt(path)).filter(({ offset }) => offset === undefined),
    );
    for (const layer of this.#image?.layers ?? []) {
      const nodes = this.#layers.get(layer.digest)?.map(({ node }) => node) ?? [];
      if (!this.#image || !nodes.some((node) => missing.has(node))) continue;
      const inOrder = nodes.values();
      const found = new Map<FileNode, number>();
      await readLayer(this.#image.repository, layer, {
        ...this.#layerLimits({ streamed: 0 }),
        onEntry: async ({ size }, content) => {
          const node = inOrder.next().value;
          if (node?.type !== 'file' || !missing.delete(node)) return;
          this.#countKept(size);
          found.set(node, await this.#append(content));
        },
      });
      // Only now has the digest been checked.
      for (const [node, offset] of found) node.offset = offset;
    }
  }

  /** Returns `undefined` unless the path leads to a regular file. */
  file(path: string): ImageFile | undefined {
    const node = this.#tree.file(path);
    if (!node) return undefined;
    return { mode: node.mode, size: node.size, open: () => this.#bytes(node), read: () => buffer(this.#bytes(node)) };
  }

  /** Whether the path leads to a folder. */
  isFolder(path: string): boolean {
    return this.#tree.isFolder(path);
  }

  /** The sorted, absolute paths of the files beneath a folder. `all` adds what is neither: devices, and other links. */
  list(folder: string, options?: { all?: boolean }): string[] {
    return this.#tree.list(folder, options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#spool.close();
  }

  async *#bytes({ offset, size }: FileNode): AsyncGenerator<Buffer> {
    if (offset === undefined) throw new Error('The file was skipped. Name it in `only`, or include it first');
    for (let done = 0; done < size; done += CHUNK_BYTES) {
      const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, size - done));
      await this.#spool.read(chunk, 0, chunk.length, offset + done);
      yield chunk;
    }
  }

  async #unpack({ repository }: RemoteImage, layer: Descriptor): Promise<LayerEntry[]> {
    const entries: LayerEntry[] = [];
    await readLayer(repository, layer, {
      ...this.#layerLimits(this.#used),
      onEntry: async (header, content) => {
        this.#countEntry(header.name, header.linkname || '');
        const node = nodeOf(header);
        entries.push({ path: header.name, node });
        if (node.type === 'file' && this.#keeps(header)) node.offset = await this.#append(content);
      },
    });
    return entries;
  }

  /** A file says its size first, so one that is too large is refused before it is fetched. */
  #keeps({ name, size }: Header): boolean {
    const { only = ['/'], spareBytes = 0 } = this.#options;
    const path = posix.join('/', name, '/');
    if (only.some((wanted) => path.startsWith(posix.join('/', wanted, '/')))) this.#countKept(size);
    else if (this.#used.spare + size <= spareBytes) this.#used.spare += size;
    else return false;
    return true;
  }

  #countKept(bytes: number): void {
    if ((this.#used.bytes += bytes) > this.#options.maxBytes) throw this.#tooLarge(`${this.#options.maxBytes} bytes`);
  }

  #layerLimits(used: { streamed: number }): Omit<LayerReader, 'onEntry'> {
    const limit = STREAMED_FACTOR * this.#options.maxBytes;
    return {
      maxCheckedBytes: this.#options.maxBytes,
      pace: async () => this.#options.pace?.(),
      onWindow: (bytes) => this.#countWindow(bytes),
      onBytes: (bytes) => {
        if ((used.streamed += bytes) > limit) throw this.#tooLarge(`${limit} bytes, with the files that are not read`);
      },
    };
  }

  #countEntry(name: string, target = ''): void {
    const length = name.length + target.length;
    [name, target].forEach(checkPath);
    if (++this.#used.entries > this.#options.maxEntries) throw this.#tooLarge(`${this.#options.maxEntries} files`);
    if ((this.#used.names += length) > MAX_NAME_BYTES) throw this.#tooLarge(`${MAX_NAME_BYTES} bytes of file names`);
    this.#options.beforeHold?.(ENTRY_BYTES + 4 * length);
  }

  /** One frame is decoded at a time, so only the largest counts. */
  #countWindow(bytes: number): void {
    if (bytes <= this.#used.window) return;
    this.#options.beforeHold?.(bytes - this.#used.window);
    this.#used.window = bytes;
  }

  /** Returns where the content starts. */
  async #append(content: AsyncIterable<Uint8Array>): Promise<number> {
    const offset = this.#used.spooled;
    for await (const chunk of content) {
      this.#options.beforeWrite?.(chunk.length);
      await this.#spool.appendFile(chunk);
      this.#used.spooled += chunk.length;
    }
    return offset;
  }

  #tooLarge(limit: string): Error {
    return new UnreadableImageError(`The image unpacks to more than the limit of ${limit}. Use a smaller image.`);
  }
}

function nodeOf({ type, linkname, mode, size }: Header): LayerEntry['node'] {
  if (type === 'file' || type === 'contiguous-file') return { type: 'file', mode, size };
  if (type === 'symlink' || type === 'link') return { type, target: linkname || '' };
  return type === 'directory' ? { type } : { type: 'special' };
}
