// What catalogs and consoles show of an operator. Its CSV and its catalog's entry both carry it.
import { formatJson, type OperatorDefinition } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { ownedApis } from './owned-apis.ts';
import { missingSettingsNote } from './settings.ts';
import { hasConversionWebhook } from './webhooks.ts';

type Spec = ClusterServiceVersion['spec'];
type CsvMetadata = Pick<Spec, 'displayName' | 'description' | 'provider' | 'keywords' | 'installModes'> & {
  annotations: Record<string, string>;
  crdDescriptions: Spec['customresourcedefinitions'];
};

const MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'];

export function iconOf({ listing }: OperatorDefinition): { base64data: string; mediatype: string } | undefined {
  return listing?.icon
    ? { base64data: Buffer.from(listing.icon).toString('base64'), mediatype: 'image/svg+xml' }
    : undefined;
}

export function csvMetadataOf(definition: OperatorDefinition): CsvMetadata {
  const { displayName, description, namespace, watches, examples, listing = {} } = definition;
  const { about = description, provider, keywords, categories, apis = {} } = listing;
  const possible = watches === 'all' ? MODES : MODES.slice(0, 2);
  // A CRD has one conversion webhook for the whole cluster.
  const supported = hasConversionWebhook(definition) ? ['AllNamespaces'] : possible;
  const hidden = Object.keys(apis).filter((name) => apis[name]?.internal);
  const all = ownedApis(definition);
  const unknown = Object.keys(apis).find((name) => !all.some((api) => api.name === name));
  if (unknown)
    throw new Error(`packaging.listing.apis: ${unknown} is none of this operator's CRDs. Write PLURAL.GROUP.`);
  const owned = all.map(({ group, scope, schema, ...api }) => {
    const { internal, resources, ...described } = apis[api.name] ?? {};
    return { ...api, ...described, resources: resources?.map((resource) => ({ name: '', ...resource })) };
  });
  return {
    annotations: {
      'alm-examples': formatJson(examples),
      'operatorframework.io/suggested-namespace': namespace,
      ...(description && { description }),
      ...(categories && { categories: categories.join(', ') }),
      ...(hidden.length > 0 && { 'operators.operatorframework.io/internal-objects': JSON.stringify(hidden) }),
    },
    displayName,
    description: [about, missingSettingsNote(definition, "its Subscription's spec.config.env")]
      .filter(Boolean)
      .join('\n\n'),
    provider: provider ? { name: provider } : undefined,
    keywords,
    installModes: MODES.map((type) => ({ type, supported: supported.includes(type) })),
    crdDescriptions: { owned },
  };
}
