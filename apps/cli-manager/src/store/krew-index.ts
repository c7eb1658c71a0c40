import { jsonEqual } from '@ballast/framework';
import type { Publication, PublishedArchive } from '../api/plugin.ts';
import { commitIdOf, fileOf, type GitFile, packOf } from './git-objects.ts';
import { krewManifest } from '../decisions/plugin/krew-manifest.ts';

const FOLDER = 'plugins';
/** A clone in flight still finds the commit that it was told of. */
const KEPT_COMMITS = 1024;
/** An install that read the manifest before a change still finds its archive. */
const SUPERSEDED_MS = 60 * 60_000;
const KEPT_VERSIONS = 8;
// krew needs the folder to exist, and git cannot store an empty one.
const PLACEHOLDER = fileOf('README.md', 'One krew manifest for each Plugin of the cluster.\n');

interface Entry {
  publication: Publication;
  file: GitFile;
  superseded: { archives: PublishedArchive[]; until: number }[];
}

/** What the server offers. Its commit is a pure function of what is published and of the URL. */
export class KrewIndex {
  readonly #entries = new Map<string, Entry>();
  readonly #commits = new Map<string, GitFile[]>();
  #baseUrl = '';
  #head: string | undefined;
  #lastPack: { id: string; bytes: Buffer } | undefined;

  /** Gives the current commit, which can be fetched from then on. */
  commit(): string {
    if (this.#head) return this.#head;
    const files = [PLACEHOLDER, ...[...this.#entries.values()].map(({ file }) => file)];
    const id = commitIdOf(FOLDER, files);
    this.#commits.delete(id);
    this.#commits.set(id, files);
    for (const old of this.#commits.keys().take(Math.max(0, this.#commits.size - KEPT_COMMITS)))
      this.#commits.delete(old);
    return (this.#head = id);
  }

  pack(id: string): Buffer | undefined {
    this.commit();
    const files = this.#commits.get(id);
    if (files && this.#lastPack?.id !== id) this.#lastPack = { id, bytes: packOf(FOLDER, files) };
    return files && this.#lastPack?.bytes;
  }

  publication(name: string): Publication | undefined {
    return this.#entries.get(name)?.publication;
  }

  /** With `sha256`, a recently superseded archive is found too. */
  archive(name: string, platform: string, sha256?: string): PublishedArchive | undefined {
    const entry = this.#entries.get(name);
    const candidates = entry && (sha256 ? offeredBy(entry) : entry.publication.archives);
    return candidates?.find((archive) => archive.platform === platform && (!sha256 || archive.sha256 === sha256));
  }

  /** The checksums of all that can be downloaded. */
  offered(): string[] {
    return [...this.#entries.values()].flatMap(offeredBy).map(({ sha256 }) => sha256);
  }

  /** Publishes a plugin, or withdraws it. */
  set(name: string, publication: Publication | undefined): void {
    const old = this.#entries.get(name);
    if (jsonEqual(old?.publication, publication)) return;
    this.#head = undefined;
    this.#entries.delete(name);
    if (!publication) return;
    const superseded = old
      ? [...old.superseded, { archives: old.publication.archives, until: Date.now() + SUPERSEDED_MS }]
      : [];
    this.#entries.set(name, {
      publication,
      file: this.#fileOf(name, publication),
      superseded: superseded.slice(-KEPT_VERSIONS),
    });
  }

  setBaseUrl(url: string): void {
    this.#baseUrl = url.replace(/\/+$/, '');
    this.#head = undefined;
    for (const [name, entry] of this.#entries) entry.file = this.#fileOf(name, entry.publication);
  }

  #fileOf(name: string, publication: Publication): GitFile {
    return fileOf(`${name}.yaml`, krewManifest(name, publication, this.#baseUrl));
  }
}

function offeredBy({ publication, superseded }: Entry): PublishedArchive[] {
  return [publication, ...superseded.filter(({ until }) => until > Date.now())].flatMap(({ archives }) => archives);
}
