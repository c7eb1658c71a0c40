// The files of a folder that is no bundle. Whatever is not taken from them is reported.
import { isManifest, isRecord, type Manifest } from '@ballast/framework';
import type { CatalogBuilder } from '../content/builder.ts';
import type { MemoryBudget } from '../content/memory.ts';
import type { Problem } from '../content/model.ts';
import { tryRead } from './files/try-read.ts';
import { isDataName, isMarkdown, malformedObjectIn } from './files/guess-content.ts';
import { addConfigMap, isCatalogConfigMap } from './formats/config-map.ts';
import { type ReadDocument, readDocuments, type ReadFailure } from './files/documents.ts';
import type { SourceFile } from './files/folder.ts';
import { INDEX_IGNORE } from './files/index-ignore.ts';
import { isPackageManifest } from './formats/package-manifest.ts';

/** A file with something that is no catalog content. What that costs depends on the layout around it. */
export interface UnusedFile {
  file: string;
  isData: boolean;
  /** Whether all of that is Kubernetes objects, which belong beneath a package manifest. */
  isObjects: boolean;
}

/** What a folder's files hold, beside the objects that went straight into the catalog. */
export interface Loose {
  manifests: { file: string; document: unknown }[];
  objects: Manifest[];
  unusedFiles: UnusedFile[];
  fileBased: boolean;
  /** Counts the manifests and the objects. */
  memory: MemoryBudget;
}

/** A file-based catalog may hold nothing else. Other layouts come with notes and scripts, which are no loss. */
export function problemsOf({ file, isData }: UnusedFile, fileBased: boolean): Problem[] {
  const remedy = `list the file in ${INDEX_IGNORE}`;
  const message = fileBased
    ? `it is not part of a catalog, whose objects each have a "schema". Add one, or ${remedy}`
    : `it is left out, since it is in no bundle or package. Move it into one, or ${remedy}`;
  if (fileBased) return [{ severity: 'invalid', file, message, isOmission: true }];
  return isData ? [{ severity: 'warning', file, message }] : [];
}

export async function readLooseFile(builder: CatalogBuilder, source: SourceFile, loose: Loose): Promise<void> {
  const file = source.path;
  const faults: ReadFailure[] = [];
  const found = { catalog: 0, object: 0, other: 0, lost: 0 };
  for await (const result of readDocuments(source, builder.usage)) {
    if ('error' in result) faults.push(result);
    else if (isCatalogConfigMap(result.document)) {
      const { data } = result.document;
      await tryRead(builder, { file }, () => addConfigMap(builder, data, file));
    } else found[place(builder, result, file, loose)]++;
  }
  const isData =
    isDataName(source.name) || found.catalog > 0 || (!isMarkdown(file) && faults.some(({ isCatalog }) => isCatalog));
  if (isData)
    for (const { error, packageName } of faults)
      builder.report({ severity: 'unreadable', file, packageName, message: error });
  const others = found.other + (isData ? 0 : faults.length);
  if (others + found.object > 0)
    loose.unusedFiles.push({ file, isData: isData || found.object > 0, isObjects: others === 0 });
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
    loose.memory.reserve(footprint);
    loose.manifests.push({ file, document });
    return 'catalog';
  }
  if (isManifest(document)) {
    loose.memory.reserve(footprint);
    loose.objects.push(document);
    return 'object';
  }
  const malformed = isMarkdown(file) ? undefined : malformedObjectIn(document);
  if (malformed)
    builder.report({ severity: 'unreadable', file, packageName: malformed.packageName, message: malformed.fault });
  return malformed ? 'lost' : 'other';
}
