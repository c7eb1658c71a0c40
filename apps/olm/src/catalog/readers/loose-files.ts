// Reads the files of a folder that no folder format matched. Whatever is not used is reported.
import { isManifest, isRecord } from '@ballast/framework';
import type { CatalogBuilder } from '../content/builder.ts';
import type { Problem } from '../content/model.ts';
import { withCoreVersion } from './files/core-version.ts';
import { readDocuments, type ReadFailure } from './files/documents.ts';
import type { SourceFile } from './files/folder.ts';
import { isDataName, isMarkdown, malformedObjectIn } from './files/guess-content.ts';
import { INDEX_IGNORE } from './files/index-ignore.ts';
import { DOCUMENT_FORMATS } from './formats.ts';
import type { FolderContent } from './formats/format.ts';

/** A file with content of no catalog format. Whether that is a problem depends on the tree around it. */
export interface UnusedFile {
  file: string;
  isData: boolean;
  /** Whether that content is all Kubernetes objects. Beneath a package manifest, those are used after all. */
  isObjects: boolean;
}

/** A file-based catalog may hold no other files. Other formats come with READMEs and scripts, which are ignored. */
export function problemsOf({ file, isData }: UnusedFile, fileBased: boolean): Problem[] {
  const remedy = `list the file in ${INDEX_IGNORE}`;
  const message = fileBased
    ? `it is not part of a catalog, whose objects each have a "schema". Add one, or ${remedy}`
    : `it is left out, since it is in no bundle or package. Move it into one, or ${remedy}`;
  if (fileBased) return [{ severity: 'invalid', file, message, isOmission: true }];
  return isData ? [{ severity: 'warning', file, message }] : [];
}

/** Gives each document to its format's reader. Returns the file if some of it is of no format. */
export async function readLooseFile(
  builder: CatalogBuilder,
  source: SourceFile,
  content: FolderContent,
): Promise<UnusedFile | undefined> {
  const file = source.path;
  const failures: ReadFailure[] = [];
  const found = { catalog: 0, object: 0, other: 0 };
  for await (const result of readDocuments(source, builder.usage)) {
    if ('error' in result) {
      failures.push(result);
      continue;
    }
    const [{ json, footprint }, document] = [result, withCoreVersion(result.document)];
    const format = isRecord(document) && DOCUMENT_FORMATS.find(({ matches }) => matches(document));
    if (format) {
      await format.read({ document, json, footprint }, { builder, file, content });
      found.catalog++;
    } else if (isManifest(document)) {
      content.memory.reserve(footprint);
      content.objects.push(document);
      found.object++;
    } else {
      const malformed = isMarkdown(file) ? undefined : malformedObjectIn(document);
      if (malformed) builder.report({ severity: 'unreadable', file, ...malformed });
      else found.other++;
    }
  }
  // A script or a README does not parse either, and that is no loss.
  const isData =
    isDataName(source.name) || found.catalog > 0 || (!isMarkdown(file) && failures.some(({ isCatalog }) => isCatalog));
  for (const { error, packageName } of isData ? failures : [])
    builder.report({ severity: 'unreadable', file, packageName, message: error, namesFile: true });
  const others = found.other + (isData ? 0 : failures.length);
  return others + found.object > 0 ? { file, isData: isData || found.object > 0, isObjects: others === 0 } : undefined;
}
