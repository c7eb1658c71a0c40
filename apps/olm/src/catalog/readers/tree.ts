// Walks a folder, and works out the layout of each part of it from what the files hold.
import { ClusterServiceVersion } from '@ballast/olm-api';
import type { CatalogBuilder } from '../content/builder.ts';
import { CatalogLimitError } from '../content/limit-error.ts';
import { type MemoryShare, weightOf } from '../content/memory.ts';
import { attempt, inPackage } from './attempt.ts';
import { isBundleFolder, readBundleFolder } from './bundle-folder.ts';
import { BundlePackages } from './bundle-packages.ts';
import { isDataName, startsLikeCatalog } from './clues.ts';
import type { Folder, Listing, SourceFile } from './folder.ts';
import { type IgnoreRules, INDEX_IGNORE, isHidden, isIgnored, rulesWithin, withRulesOf } from './index-ignore.ts';
import { type Loose, problemsOf, readLooseFile, type Stray } from './loose-files.ts';
import { addPackageManifests, type ObjectGroup } from './package-manifest.ts';
import { DEFAULT_UPDATE_GRAPH, isCiFile, readUpdateGraph, type UpdateGraph } from './update-graph.ts';

const TREE_LIMITS = { depth: 64, entries: 1_000_000 } as const;

/** What a folder inherits. */
interface Scope {
  path: string;
  depth: number;
  rules: IgnoreRules;
  updateGraph: UpdateGraph;
  /** Gathers the objects beneath a package manifest. */
  gathered?: { groups: ObjectGroup[]; memory: MemoryShare };
}

/** Adds everything beneath a folder: file-based catalogs, bundle folders, package manifests and ConfigMaps. */
export async function addTree(builder: CatalogBuilder, root: Folder): Promise<void> {
  using bundles = new BundlePackages(builder);
  using strayMemory = builder.usage.memory.part();
  const strays: Stray[] = [];
  const seen = { entries: 0, fileBased: false };

  async function addBundleFolder(folder: Folder, { updateGraph, path }: Scope): Promise<void> {
    using memory = builder.usage.memory.part();
    const bundle = await readBundleFolder(folder, { usage: builder.usage, memory });
    try {
      bundles.add(bundle, updateGraph, path);
    } catch (error) {
      throw inPackage(bundle.packageName, error);
    }
  }

  async function visit(folder: Folder, outer: Scope): Promise<void> {
    const listing = folder.list();
    if (outer.depth > TREE_LIMITS.depth) throw new Error(`folders nest deeper than ${TREE_LIMITS.depth} levels`);
    seen.entries += listing.files.length + listing.folders.length;
    if (seen.entries > TREE_LIMITS.entries) throw new CatalogLimitError(`It has over ${TREE_LIMITS.entries} files.`);
    if (isBundleFolder(listing)) return addBundleFolder(folder, outer);

    using own = builder.usage.memory.part();
    const scope = await scopeOf(builder, folder, listing, outer);
    const loose: Loose = {
      manifests: [],
      objects: [],
      strays: [],
      fileBased: false,
      memory: outer.gathered?.memory ?? own,
    };
    for (const file of await filesToRead(builder, listing, scope))
      await attempt(builder, { file: file.path }, () => readLooseFile(builder, file, loose));
    seen.fileBased ||= loose.fileBased;
    const gathered = loose.manifests.length > 0 ? { groups: [], memory: own } : outer.gathered;
    const { objects } = loose;
    if (gathered) gathered.groups.push({ file: folder.path, objects });
    else if (objects.some(({ kind }) => kind === ClusterServiceVersion.kind)) {
      const message =
        'its CSV is in no package. Add metadata/annotations.yaml beside manifests/, or a package manifest';
      builder.report({ severity: 'unreadable', file: folder.path, message });
    }
    for (const stray of loose.strays.filter(({ isObjects }) => !gathered || !isObjects)) {
      strayMemory.take(weightOf(stray.file));
      strays.push(stray);
    }
    for (const child of listing.folders.filter(({ name }) => !isHidden(name) && !isIgnored(scope.rules, `${name}/`))) {
      const inner = { ...scope, gathered, rules: rulesWithin(scope.rules, child.name) };
      await attempt(builder, { file: child.path }, () => visit(child, inner));
    }
    if (loose.manifests.length > 0) await addPackageManifests(builder, loose.manifests, gathered?.groups ?? []);
  }

  const scope = { path: root.path, depth: 0, rules: [], updateGraph: DEFAULT_UPDATE_GRAPH };
  await attempt(builder, { file: root.path }, () => visit(root, scope));
  bundles.finish();
  for (const problem of strays.flatMap((stray) => problemsOf(stray, seen.fileBased))) builder.report(problem);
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

/** A file that is passed over only for its name is looked into, so that no catalog content goes unnoticed. */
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
