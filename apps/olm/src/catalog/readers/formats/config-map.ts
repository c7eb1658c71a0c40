// A catalog in a ConfigMap: three keys, each with a YAML list in a string. A fourth may hold a file-based catalog.
import { isManifest, isRecord, type Manifest } from '@ballast/framework';
import { parseDocuments, ReadBudget } from '@ballast/framework/yaml';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { listOf } from '../../../model/text.ts';
import type { CatalogBuilder } from '../../content/builder.ts';
import { DOCUMENT_LIMITS } from '../../content/limits.ts';
import { FileError, parsingFile } from '../files/try-read.ts';
import { addPackageManifests } from './package-manifest.ts';
import { addPackedCatalog, PACKED_KEY } from './packed-catalog.ts';

const KEYS = ['packages', 'clusterServiceVersions', 'customResourceDefinitions'];

/** Adds the packages in a ConfigMap's `data`. It throws if a key cannot be read, since every package needs all keys. */
export async function addConfigMap(
  builder: CatalogBuilder,
  data: Record<string, unknown>,
  file: string,
): Promise<void> {
  using memory = builder.usage.memory.child();
  const budget = new ReadBudget(DOCUMENT_LIMITS);
  const listIn = (key: string): unknown[] => {
    const text = data[key] ?? '';
    if (typeof text !== 'string') throw new FileError(`${file}, key ${key}: write the list inside a string, after "|"`);
    return parsingFile(() => parseDocuments(text, `${file}, key ${key}`, budget)).flat();
  };
  const objectsIn = (key: string, defaults: object): Manifest[] =>
    listIn(key).flatMap((item, index) => {
      const object = isRecord(item) && { ...defaults, ...item };
      if (isManifest(object)) return [object];
      const message = `item ${index + 1} of ${key} lacks one of apiVersion, kind and metadata.name`;
      builder.report({ severity: 'unreadable', file, message });
      return [];
    });
  const { apiVersion, kind } = ClusterServiceVersion;
  await builder.usage.share.pace();
  const crds = objectsIn('customResourceDefinitions', {});
  const csvs = objectsIn('clusterServiceVersions', { apiVersion, kind }).map((csv) => ({ ...csv, kind }));
  const manifests = listIn('packages').map((document) => ({ file, document }));
  memory.reserve(budget.footprint);
  const unknown = Object.keys(data).filter((key) => ![...KEYS, PACKED_KEY].includes(key));
  if (unknown.length > 0) {
    const message = `only the keys ${listOf(KEYS)} are read, and not ${listOf(unknown, 'or')}`;
    builder.report({ severity: 'warning', file, message });
  }
  await addPackageManifests(builder, manifests, [{ file, objects: [...csvs, ...crds], isShared: true }]);
  const packed = data[PACKED_KEY];
  if (typeof packed === 'string') await addPackedCatalog(builder, packed, file);
}
