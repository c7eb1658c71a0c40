// Walks a folder, and hands each part of it to the reader of its format. formats.ts lists those.
import { ClusterServiceVersion } from '@ballast/olm-api';
import type { CatalogBuilder } from '../content/builder.ts';
import { CatalogLimitError } from '../content/limit-error.ts';
import { type ByteBudget, sizeOf } from '../content/memory.ts';
import type { StoredObject } from '../content/model.ts';
import type { Folder, Listing, SourceFile } from './files/folder.ts';
import { isDataName, startsLikeCatalog } from './files/guess-content.ts';
import { type IgnoreRules, INDEX_IGNORE, isHidden, isIgnored, rulesWithin, withRulesOf } from './files/index-ignore.ts';
import { tryRead } from './files/try-read.ts';
import { FOLDER_FORMATS } from './formats.ts';
import { BundlePackages } from './formats/bundle-packages.ts';
import type { FolderContent } from './formats/format.ts';
import { addPackageManifests, type ObjectGroup } from './formats/package-manifest.ts';
import { DEFAULT_UPDATE_GRAPH, isCiFile, readUpdateGraph, type UpdateGraph } from './formats/update-graph.ts';
import { problemsOf, readLooseFile, type UnusedFile } from './loose-files.ts';
import { addTemplates, type Pull } from './templates/render.ts';

const TREE_LIMITS = { depth: 64, entries: 1_000_000 } as const;

/** What a folder inherits. */
interface Scope {
  path: string;
  depth: number;
  rules: IgnoreRules;
  updateGraph: UpdateGraph;
  /** Gathers the objects beneath a package manifest. */
  gathered?: { groups: ObjectGroup[]; memory: ByteBudget };
}

/** Adds everything beneath a folder. One tree may hold several formats. Templates need `pull`, for their images. */
export async function addTree(builder: CatalogBuilder, root: Folder, pull?: Pull): Promise<void> {
  using bundles = new BundlePackages(builder);
  using unusedMemory = builder.usage.memory.child();
  const unusedFiles: UnusedFile[] = [];
  const templates: StoredObject[] = [];
  const seen = { entries: 0, fileBased: false };

  async function visit(folder: Folder, outer: Scope): Promise<void> {
    const listing = folder.list();
    if (outer.depth > TREE_LIMITS.depth) throw new Error(`folders nest deeper than ${TREE_LIMITS.depth} levels`);
    seen.entries += listing.files.length + listing.folders.length;
    if (seen.entries > TREE_LIMITS.entries) throw new CatalogLimitError(`It has over ${TREE_LIMITS.entries} files.`);
    const format = FOLDER_FORMATS.find(({ matches }) => matches(listing));
    if (format) return format.read(folder, { builder, bundles, parent: outer });

    using own = builder.usage.memory.child();
    const scope = await scopeOf(builder, folder, listing, outer);
    const memory = outer.gathered?.memory ?? own;
    const content: FolderContent = { packageManifests: [], objects: [], templates, fileBased: false, memory };
    const unusedHere: UnusedFile[] = [];
    for (const file of await filesToRead(builder, listing, scope)) {
      const unused = await tryRead(builder, { file: file.path }, () => readLooseFile(builder, file, content));
      if (unused) unusedHere.push(unused);
    }
    const { packageManifests, objects, fileBased } = content;
    seen.fileBased ||= fileBased;
    const gathered = packageManifests.length > 0 ? { groups: [], memory: own } : outer.gathered;

    if (gathered) gathered.groups.push({ file: folder.path, objects });
    else if (objects.some(({ kind }) => kind === ClusterServiceVersion.kind)) {
      const message =
        'its CSV is in no package. Add metadata/annotations.yaml beside manifests/, or a package manifest';
      builder.report({ severity: 'unreadable', file: folder.path, message });
    }
    for (const unused of unusedHere.filter(({ isObjects }) => !gathered || !isObjects)) {
      unusedMemory.reserve(sizeOf(unused.file));
      unusedFiles.push(unused);
    }
    for (const child of listing.folders.filter(({ name }) => !isHidden(name) && !isIgnored(scope.rules, `${name}/`))) {
      const inner = { ...scope, gathered, rules: rulesWithin(scope.rules, child.name) };
      await tryRead(builder, { file: child.path }, () => visit(child, inner));
    }
    if (packageManifests.length > 0) await addPackageManifests(builder, packageManifests, gathered?.groups ?? []);
  }

  const scope = { path: root.path, depth: 0, rules: [], updateGraph: DEFAULT_UPDATE_GRAPH };
  await tryRead(builder, { file: root.path }, () => visit(root, scope));
  bundles.finish();
  await addTemplates(builder, templates, pull);
  for (const problem of unusedFiles.flatMap((unused) => problemsOf(unused, seen.fileBased))) builder.report(problem);
}

async function scopeOf(builder: CatalogBuilder, { path }: Folder, { files }: Listing, outer: Scope): Promise<Scope> {
  const ignoreFile = files.find(({ name }) => name === INDEX_IGNORE);
  const ciFile = files.find(({ name }) => isCiFile(name));
  return {
    path,
    depth: outer.depth + 1,
    rules: ignoreFile ? await withRulesOf(ignoreFile, outer.rules) : outer.rules,
    updateGraph: ciFile ? await readUpdateGraph(ciFile, builder.usage) : outer.updateGraph,
  };
}

/** The files to read. One that is skipped for its name is still checked, so that no catalog is lost silently. */
async function filesToRead(builder: CatalogBuilder, { files }: Listing, { rules }: Scope): Promise<SourceFile[]> {
  const wanted: SourceFile[] = [];
  for (const file of files.filter(({ name }) => !isIgnored(rules, name))) {
    if (!isHidden(file.name)) {
      if (!isCiFile(file.name) || (await startsLikeCatalog(file))) wanted.push(file);
    } else if (isDataName(file.name) && (await startsLikeCatalog(file))) {
      const message = `it is left out, since it is hidden. Rename it, or list it in ${INDEX_IGNORE}`;
      builder.report({ severity: 'warning', file: file.path, message });
    }
  }
  return wanted;
}
