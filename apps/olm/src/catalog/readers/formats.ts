// Every catalog format that a folder, a file or an image may hold. To add one, write its reader in formats/ and list it
// here. A reader turns what it finds into the objects of a file-based catalog, and gives those to `builder.add`.
import { fieldsOf, isRecord, type Manifest } from '@ballast/framework';
import { CatalogBuilder } from '../content/builder.ts';
import { ByteBudget } from '../content/memory.ts';
import type { ReadDocument } from './files/documents.ts';
import type { Folder, Listing } from './files/folder.ts';
import { inPackage, tryRead } from './files/try-read.ts';
import { isBundleFolder, readBundleFolder } from './formats/bundle-folder.ts';
import { BundlePackages } from './formats/bundle-packages.ts';
import { addConfigMap } from './formats/config-map.ts';
import type { UpdateGraph } from './formats/update-graph.ts';

/** What the walk of a tree hands to a reader. */
interface FolderContext {
  builder: CatalogBuilder;
  /** Gathers bundles that come one by one, and makes their packages and channels when the walk ends. */
  bundles: BundlePackages;
  /** The enclosing folder, and the `updateGraph` that holds there. */
  parent: { path: string; updateGraph: UpdateGraph };
}

/** A format that takes a whole folder. The walk does not look inside a folder that matches. */
interface FolderFormat {
  matches: (listing: Listing) => boolean;
  read: (folder: Folder, context: FolderContext) => Promise<void>;
}

/** What a folder's documents hold, beside the objects that went straight into the catalog. */
export interface FolderContent {
  /** Read once the subfolders, which hold their CSVs, have been. */
  packageManifests: { file: string; document: unknown }[];
  objects: Manifest[];
  /** Whether it is part of a file-based catalog, in which every other file is an error. */
  fileBased: boolean;
  /** Counts the package manifests and the objects. */
  memory: ByteBudget;
}

/** A format that is known by one YAML or JSON document, in a file of any name. */
interface DocumentFormat {
  matches: (document: Record<string, unknown>) => boolean;
  read: (
    found: ReadDocument & { document: Record<string, unknown> },
    context: { builder: CatalogBuilder; file: string; content: FolderContent },
  ) => unknown;
}

const bundleFolder: FolderFormat = {
  matches: isBundleFolder,
  async read(folder, { builder: { usage }, bundles, parent }) {
    using memory = usage.memory.child();
    const bundle = await readBundleFolder(folder, { usage, memory });
    try {
      bundles.add(bundle, parent.updateGraph, parent.path);
    } catch (error) {
      throw inPackage(bundle.packageName, error);
    }
  },
};

const configMap: DocumentFormat = {
  matches: ({ kind, data }) =>
    kind === 'ConfigMap' && isRecord(data) && 'packages' in data && 'clusterServiceVersions' in data,
  read: ({ document: { data } }, { builder, file }) =>
    tryRead(builder, { file }, () => addConfigMap(builder, fieldsOf(data), file)),
};

const fileBased: DocumentFormat = {
  matches: ({ schema }) => typeof schema === 'string' && schema !== '',
  read({ document, json }, { builder, file, content }) {
    builder.add(document, file, json);
    content.fileBased ||= /^olm\.(package|channel|bundle)$/.test(String(document.schema));
  },
};

const packageManifest: DocumentFormat = {
  matches: (document) => 'packageName' in document && 'channels' in document,
  read({ document, footprint }, { file, content }) {
    content.memory.reserve(footprint);
    content.packageManifests.push({ file, document });
  },
};

/** In each list, the first that matches reads it. */
export const FOLDER_FORMATS = [bundleFolder];
export const DOCUMENT_FORMATS = [configMap, fileBased, packageManifest];
