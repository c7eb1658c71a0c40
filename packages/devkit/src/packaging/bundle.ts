import { manifestOf, type OperatorDefinition } from '@ballast/framework';
import { wiredCrds } from '@ballast/framework/webhook';
import { type BundlePlace, type CatalogObject, ClusterServiceVersion, formatBundle } from '@ballast/olm-api';
import { csvMetadataOf, iconOf } from './listing.ts';
import { deploymentSpecOf, disruptionBudgetsOf, type Installable } from './manifests.ts';
import { ownedApis } from './owned-apis.ts';
import { bundleObstacleOf, webhookDefinitionsOf } from './webhooks.ts';

/** Where an operator's images are. */
export interface Images {
  operator: string;
  bundle: string;
}

/** Whether OLM can install it, which it cannot do for itself. */
export function hasBundle(definition: OperatorDefinition): boolean {
  return definition.program !== 'olm' && !bundleObstacleOf(definition);
}

/** The name of an operator's CSV, which is its bundle's name too. */
export function csvNameOf({ program, version }: OperatorDefinition): string {
  return `${program}.v${version}`;
}

/** Every earlier version upgrades straight to this one, so a catalog needs only the newest. */
function skipRangeOf({ version }: OperatorDefinition): string {
  return `<${version}`;
}

/** The package and channel of an operator's bundle. */
export function placeOf({ program, channel }: OperatorDefinition): BundlePlace {
  return { packageName: program, channel };
}

/** The files of an operator's `registry+v1` bundle, by path. */
export function bundleFilesOf(definition: Installable, image: string): Map<string, string> {
  const { name, program, version, rules } = definition;
  const wide = [...rules.cluster, ...rules.optional];
  const { annotations, crdDescriptions, ...described } = csvMetadataOf(definition);
  const icon = iconOf(definition);
  const deployment = deploymentSpecOf(definition, image, "metadata.annotations['olm.targetNamespaces']", 'mounted');
  const csv = manifestOf(ClusterServiceVersion, {
    metadata: {
      name: csvNameOf(definition),
      annotations: { ...annotations, 'olm.skipRange': skipRangeOf(definition) },
    },
    spec: {
      ...described,
      version,
      icon: icon && [icon],
      relatedImages: [{ name: program, image }],
      customresourcedefinitions: crdDescriptions,
      webhookdefinitions: webhookDefinitionsOf(definition),
      install: {
        strategy: 'deployment',
        spec: {
          permissions: [{ serviceAccountName: name, rules: [...rules.watched, ...rules.own] }],
          clusterPermissions: wide.length > 0 ? [{ serviceAccountName: name, rules: wide }] : undefined,
          deployments: [{ name, spec: deployment }],
        },
      },
    },
  });
  // The CRDs keep their conversion webhook. Until OLM points it at its own Service, conversions fail; without it,
  // the API server would convert by dropping fields.
  const crds = wiredCrds(definition, { certificates: 'mounted' });
  return formatBundle({ csv, others: [...crds, ...disruptionBudgetsOf(definition)] }, placeOf(definition));
}

/** An operator's package in a file-based catalog. */
export function catalogObjectsOf(definition: OperatorDefinition, images: Images): CatalogObject[] {
  const { program, version, channel } = definition;
  const name = csvNameOf(definition);
  const properties = [
    { type: 'olm.package', value: { packageName: program, version } },
    ...ownedApis(definition).map(({ group, version, kind }) => ({ type: 'olm.gvk', value: { group, version, kind } })),
    { type: 'olm.csv.metadata', value: csvMetadataOf(definition) },
  ];
  const relatedImages = [{ name: program, image: images.operator }];
  return [
    { schema: 'olm.package', name: program, defaultChannel: channel, icon: iconOf(definition) },
    { schema: 'olm.channel', package: program, name: channel, entries: [{ name, skipRange: skipRangeOf(definition) }] },
    { schema: 'olm.bundle', package: program, name, image: images.bundle, properties, relatedImages },
  ];
}
