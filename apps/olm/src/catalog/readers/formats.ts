// Every catalog format that a folder, a file or an image may hold. To add one, write its reader in formats/ and list it
// here. A reader turns what it finds into the objects of a file-based catalog, and gives those to `builder.add`. Also
// teach files/guess-content.ts to know a damaged file of it, or that is skipped in silence, like a README.
import { fieldsOf, isRecord } from '@ballast/framework';
import { inPackage, tryRead } from './files/try-read.ts';
import { isBundleFolder, readBundleFolder } from './formats/bundle-folder.ts';
import { addConfigMap } from './formats/config-map.ts';
import type { FolderFormat, DocumentFormat } from './formats/format.ts';
import { PACKED_KEY } from './formats/packed-catalog.ts';
import { isTemplate } from './templates/is-template.ts';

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
    kind === 'ConfigMap' &&
    isRecord(data) &&
    'packages' in data &&
    ('clusterServiceVersions' in data || PACKED_KEY in data),
  read: ({ document: { data } }, { builder, file }) =>
    tryRead(builder, { file }, () => addConfigMap(builder, fieldsOf(data), file)),
};

const template: DocumentFormat = {
  matches: isTemplate,
  read: ({ document }, { builder, file, content }) => content.templates.push(builder.stash(document, file)),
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
export const DOCUMENT_FORMATS = [configMap, template, fileBased, packageManifest];
