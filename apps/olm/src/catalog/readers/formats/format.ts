// What a catalog format must give. ../formats.ts lists them.

import type { Manifest } from '@ballast/framework';
import type { CatalogBuilder } from '../../content/builder.ts';
import type { ByteBudget } from '../../content/memory.ts';
import type { StoredObject } from '../../content/model.ts';
import type { ReadDocument } from '../files/documents.ts';
import type { Listing, Folder } from '../files/folder.ts';
import type { BundlePackages } from './bundle-packages.ts';
import type { UpdateGraph } from './update-graph.ts';

/** What the walk of a tree hands to a reader. */
interface FolderContext {
  builder: CatalogBuilder;
  /** Gathers bundles that come one by one, and makes their packages and channels when the walk ends. */
  bundles: BundlePackages;
  /** The enclosing folder, and the `updateGraph` that holds there. */
  parent: { path: string; updateGraph: UpdateGraph };
}

/** A format that takes a whole folder. The walk does not look inside a folder that matches. */
export interface FolderFormat {
  matches: (listing: Listing) => boolean;
  read: (folder: Folder, context: FolderContext) => Promise<void>;
}

/** What a folder's documents hold, beside the objects that went straight into the catalog. */
export interface FolderContent {
  /** Read once the subfolders, which hold their CSVs, have been. */
  packageManifests: { file: string; document: unknown }[];
  objects: Manifest[];
  /** Rendered when the walk ends. */
  templates: StoredObject[];
  /** Whether it is part of a file-based catalog, in which every other file is an error. */
  fileBased: boolean;
  /** Counts the package manifests and the objects. */
  memory: ByteBudget;
}

/** A format that is known by one YAML or JSON document, in a file of any name. */
export interface DocumentFormat {
  matches: (document: Record<string, unknown>) => boolean;
  read: (
    found: ReadDocument & { document: Record<string, unknown> },
    context: { builder: CatalogBuilder; file: string; content: FolderContent },
  ) => unknown;
}
