// The files of a folder that is no bundle. Whatever is not taken from them is reported.
import { isManifest, isRecord, type Manifest } from '@ballast/framework';
import type { CatalogBuilder } from '../content/builder.ts';
import type { MemoryShare } from '../content/memory.ts';
import type { Problem } from '../content/model.ts';
import { attempt } from './attempt.ts';
import { isDataName, isNotes, nearMissOf } from './clues.ts';
import { addConfigMap, isCatalogConfigMap } from './config-map.ts';
import { type ReadDocument, readDocuments, type ReadFault } from './documents.ts';
import type { SourceFile } from './folder.ts';
import { INDEX_IGNORE } from './index-ignore.ts';
import { isPackageManifest } from './package-manifest.ts';

/** A file with something that is no catalog content. What that costs depends on the layout around it. */
export interface Stray {
  file: string;
  isData: boolean;
  /** Whether all of that is Kubernetes objects, which belong beneath a package manifest. */
  isObjects: boolean;
}

/** What a folder's files hold, beside the objects that went straight into the catalog. */
export interface Loose {
  manifests: { file: string; document: unknown }[];
  objects: Manifest[];
  strays: Stray[];
  fileBased: boolean;
  /** Counts the manifests and the objects. */
  memory: MemoryShare;
}

/** A file-based catalog may hold nothing else. Other layouts come with notes and scripts, which are no loss. */
export function problemsOf({ file, isData }: Stray, fileBased: boolean): Problem[] {
  const remedy = `list the file in ${INDEX_IGNORE}`;
  const message = fileBased
    ? `it is not part of a catalog, whose objects each have a "schema". Add one, or ${remedy}`
    : `it is left out, since it is in no bundle or package. Move it into one, or ${remedy}`;
  if (fileBased) return [{ severity: 'invalid', file, message, isOmission: true }];
  return isData ? [{ severity: 'warning', file, message }] : [];
}

export async function readLooseFile(builder: CatalogBuilder, source: SourceFile, loose: Loose): Promise<void> {
  const file = source.path;
  const faults: ReadFault[] = [];
  const found = { catalog: 0, object: 0, other: 0, lost: 0 };
  for await (const reading of readDocuments(source, builder.usage)) {
    if ('error' in reading) faults.push(reading);
    else if (isCatalogConfigMap(reading.document)) {
      const { data } = reading.document;
      await attempt(builder, { file }, () => addConfigMap(builder, data, file));
    } else found[place(builder, reading, file, loose)]++;
  }
  const isData =
    isDataName(source.name) || found.catalog > 0 || (!isNotes(file) && faults.some(({ isCatalog }) => isCatalog));
  if (isData)
    for (const { error, packageName } of faults)
      builder.report({ severity: 'unreadable', file, packageName, message: error });
  const others = found.other + (isData ? 0 : faults.length);
  if (others + found.object > 0)
    loose.strays.push({ file, isData: isData || found.object > 0, isObjects: others === 0 });
}

/** Puts a document where it belongs, and says what it was. */
function place(
  builder: CatalogBuilder,
  { document, json, footprint }: ReadDocument,
  file: string,
  loose: Loose,
): 'catalog' | 'object' | 'other' | 'lost' {
  if (isRecord(document) && typeof document.schema === 'string' && document.schema !== '') {
    builder.add(document, file, json);
    loose.fileBased ||= /^olm\.(package|channel|bundle)$/.test(document.schema);
    return 'catalog';
  }
  if (isPackageManifest(document)) {
    loose.memory.take(footprint);
    loose.manifests.push({ file, document });
    return 'catalog';
  }
  if (isManifest(document)) {
    loose.memory.take(footprint);
    loose.objects.push(document);
    return 'object';
  }
  const miss = isNotes(file) ? undefined : nearMissOf(document);
  if (miss) builder.report({ severity: 'unreadable', file, packageName: miss.packageName, message: miss.fault });
  return miss ? 'lost' : 'other';
}
