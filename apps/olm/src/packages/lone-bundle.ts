// A bundle that is installed with no catalog, and the catalog of one package that is made for it.
import { fieldsOf } from '@ballast/framework';
import type { ChannelEntry } from '@ballast/olm-api';
import { CatalogBuilder } from '../catalog/content/builder.ts';
import { compatibilityOf } from '../catalog/content/bundle-content.ts';
import { describeProblem } from '../catalog/content/model.ts';
import type { AnnotatedBundle } from '../catalog/readers/formats/bundle-folder.ts';
import { addBundle, type BundleSummary, summaryOf } from '../catalog/readers/formats/convert.ts';

const CHANNEL = 'bundle';

export interface LoneBundle extends BundleSummary {
  packageName: string;
  installModes: string[] | undefined;
  /** Its `olm.bundle`. That holds the manifests and names no image, so OLM installs exactly what was read here. */
  document: Record<string, unknown>;
  warnings: string[];
}

/** The package and its one channel. The last entry is the head. */
export function packageObjects(packageName: string, entries: readonly ChannelEntry[]): Record<string, unknown>[] {
  return [
    { schema: 'olm.package', name: packageName, defaultChannel: CHANNEL },
    { schema: 'olm.channel', package: packageName, name: CHANNEL, entries },
  ];
}

/** It throws if the bundle breaks a rule of catalogs, so that this is known before anything is written. */
export async function loneBundleOf(found: AnnotatedBundle): Promise<LoneBundle> {
  const [{ packageName, file, objects, omissions }, summary] = [found, summaryOf(found)];
  using catalog = await CatalogBuilder.build((builder) => {
    addBundle(builder, packageName, found);
    for (const object of packageObjects(packageName, [{ name: summary.name }])) builder.add(object, file);
    for (const omission of omissions) builder.report({ severity: 'warning', ...omission });
  });
  const fault = catalog.problems.find(({ severity }) => severity !== 'warning');
  if (fault) throw new Error(fault.message);
  return {
    ...summary,
    packageName,
    installModes: compatibilityOf(objects.csv.spec).installModes,
    document: fieldsOf(catalog.packages.get(packageName)?.bundles.get(summary.name)?.read()),
    warnings: catalog.problems.map(describeProblem),
  };
}
