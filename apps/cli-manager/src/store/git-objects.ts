// One parentless commit needs only these few lines of git's format, and no repository on disk, so no library is used.
import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';

const TYPE_CODES = { commit: 1, tree: 2, blob: 3 };
const SIGNATURE = 'CLI Manager <cli-manager@localhost> 0 +0000';

interface GitObject {
  type: keyof typeof TYPE_CODES;
  id: Buffer;
  content: Buffer;
}

/** A file, hashed and compressed once for all the commits that hold it. */
export interface GitFile {
  name: string;
  id: string;
  treeEntry: Buffer;
  packed: Buffer;
}

const sha1 = (...parts: Buffer[]): Buffer => createHash('sha1').update(Buffer.concat(parts)).digest();

function objectOf(type: GitObject['type'], ...parts: Buffer[]): GitObject {
  const content = Buffer.concat(parts);
  return { type, content, id: sha1(Buffer.from(`${type} ${content.length}\0`), content) };
}

/** The name must be ASCII. */
export function fileOf(name: string, text: string): GitFile {
  const blob = objectOf('blob', Buffer.from(text));
  const treeEntry = Buffer.concat([Buffer.from(`100644 ${name}\0`), blob.id]);
  return { name, treeEntry, id: blob.id.toString('hex'), packed: packed(blob) };
}

/** The commit of one folder of files, and its trees. */
function commitAndTreesOf(folder: string, files: readonly GitFile[]): [commit: GitObject, ...trees: GitObject[]] {
  const entries = files.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map(({ treeEntry }) => treeEntry);
  const inner = objectOf('tree', Buffer.concat(entries));
  const root = objectOf('tree', Buffer.from(`40000 ${folder}\0`), inner.id);
  const text = `tree ${root.id.toString('hex')}\nauthor ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nPublished plugins\n`;
  return [objectOf('commit', Buffer.from(text)), root, inner];
}

/** It depends on the files' names and contents alone. */
export function commitIdOf(folder: string, files: readonly GitFile[]): string {
  return commitAndTreesOf(folder, files)[0].id.toString('hex');
}

/** That commit, with everything that it refers to. */
export function packOf(folder: string, files: readonly GitFile[]): Buffer {
  const objects = [
    ...commitAndTreesOf(folder, files).map(packed),
    ...new Map(files.map((file) => [file.id, file.packed])).values(),
  ];
  const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1');
  header.writeUInt32BE(objects.length, 8);
  const body = Buffer.concat([header, ...objects]);
  return Buffer.concat([body, sha1(body)]);
}

/** The header has the type and the low four bits of the size, then seven more in each byte while the top bit is set. */
function packed({ type, content }: GitObject): Buffer {
  const bytes = [(TYPE_CODES[type] << 4) | (content.length & 0x0f)];
  for (let rest = content.length >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  const header = Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 0x80 : byte)));
  return Buffer.concat([header, deflateSync(content)]);
}
