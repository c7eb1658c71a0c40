import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { extract, type Header } from 'tar-stream';
import { decompress } from './decompress.ts';
import { checkPath, type FileNode, FileTree, type LayerEntry } from './file-tree.ts';
import type { RemoteImage } from './pull.ts';

/** Options of {@link ImageFiles.open}. */
interface UnpackOptions {
  /** Where the unpacked bytes are kept. Default: the temporary folder. */
  scratch?: string;
  /** The limit for all layers together, uncompressed. Default: 4 GiB. */
  maxBytes?: number;
  /** Files, links and folders. Default: 500,000. */
  maxEntries?: number;
  /** Called before bytes go to disk. It may throw, as when a budget that several images share is spent. */
  beforeWrite?: (bytes: number) => void;
  /** The same, before memory is taken for file names or decompression. The sizes are estimates. */
  beforeHold?: (bytes: number) => void;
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

/**
 * The files that a container of an image would see. Their contents go into one spool file that has no name, so no
 * path from a layer ever reaches the disk, and a crash leaves nothing behind.
 */
export class ImageFiles implements AsyncDisposable {
  readonly #spool: FileHandle;
  #tree = new FileTree();
  readonly #layers = new Map<string, LayerEntry[]>();
  readonly #options: UnpackOptions & { maxBytes: number; maxEntries: number };
  readonly #used = { bytes: 0, entries: 0, names: 0, spooled: 0, window: 0 };

  private constructor(spool: FileHandle, { maxBytes = 4 * 2 ** 30, maxEntries = 500_000, ...hooks }: UnpackOptions) {
    this.#spool = spool;
    this.#options = { maxBytes, maxEntries, ...hooks };
  }

  /** Downloads every layer, in gzip, zstd or plain tar. It throws for a wrong digest, or past a limit. */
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

  /** Replaces the files with another image's. No layer is fetched twice, and the limits count only what is fetched for it. */
  async switchTo({ repository, layers }: RemoteImage): Promise<void> {
    Object.assign(this.#used, { bytes: 0, entries: 0, names: 0 });
    const tree = new FileTree({
      impliedFolder: (name) => this.#countEntry(name),
      listed: (path) => this.#options.beforeHold?.(2 * path.length),
    });
    for (const layer of layers) {
      const entries = this.#layers.get(layer.digest) ?? (await this.#unpack(repository.getBlob(layer)));
      this.#layers.set(layer.digest, entries);
      tree.apply(entries);
    }
    this.#tree = tree;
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
    for (let done = 0; done < size; done += CHUNK_BYTES) {
      const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, size - done));
      await this.#spool.read(chunk, 0, chunk.length, offset + done);
      yield chunk;
    }
  }

  async #unpack(blob: AsyncGenerator<Buffer>): Promise<LayerEntry[]> {
    const archive = extract();
    const entries: LayerEntry[] = [];
    const collect = async (): Promise<void> => {
      for await (const entry of archive) {
        this.#countEntry(entry.header.name, entry.header.linkname || '');
        // A file says its size first, so one that is too large is refused before it is fetched.
        if (entry.header.size > this.#options.maxBytes) throw this.#tooLarge(`${this.#options.maxBytes} bytes`);
        entries.push({ path: entry.header.name, node: nodeOf(entry.header, this.#used.spooled) });
        await this.#append(entry);
      }
    };
    const plain = decompress(blob, (bytes) => this.#countWindow(bytes));
    await Promise.all([collect(), pipeline(this.#counted(plain), archive)]);
    return entries;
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

  async *#counted(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      if ((this.#used.bytes += chunk.length) > this.#options.maxBytes)
        throw this.#tooLarge(`${this.#options.maxBytes} bytes`);
      yield chunk;
    }
  }

  async #append(content: AsyncIterable<unknown>): Promise<void> {
    for await (const chunk of content) {
      if (!(chunk instanceof Uint8Array)) continue;
      this.#options.beforeWrite?.(chunk.length);
      await this.#spool.appendFile(chunk);
      this.#used.spooled += chunk.length;
    }
  }

  #tooLarge(limit: string): Error {
    return new Error(`The image unpacks to more than the limit of ${limit}. Use a smaller image.`);
  }
}

function nodeOf({ type, linkname, mode, size }: Header, offset: number): LayerEntry['node'] {
  if (type === 'file' || type === 'contiguous-file') return { type: 'file', mode, size, offset };
  if (type === 'symlink' || type === 'link') return { type, target: linkname || '' };
  return type === 'directory' ? { type } : { type: 'special' };
}
