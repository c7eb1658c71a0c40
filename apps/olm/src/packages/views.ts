// The console's views of packages. The package server serves them, or else the console makes them itself.
import { setImmediate } from 'node:timers/promises';
import { isRecord, keyOf, z } from '@ballast/framework';
import { compatibilityOf } from '../catalog/content/bundle-content.ts';
import { headBundle } from '../catalog/content/channel.ts';
import { graphOf } from '../catalog/content/graph.ts';
import type { Package } from '../catalog/content/model.ts';
import { visibleSources } from '../catalog/sources/store.ts';
import { visibleApis } from './apis.ts';
import { type Card, type Cards, cardsSchema, type PackageDetails, packageSchema } from './contract.ts';
import { packagesIn } from './list.ts';
import { type CatalogPackage, headOf, iconOf, mainChannelOf } from './manifests.ts';
import { previewInstall, previewPlan, previewRange } from './preview.ts';
import { StatusError } from './status-error.ts';
import type { ViewContext } from './view-context.ts';

export interface ViewRequest {
  namespace: string;
  /** Without it, the cards of all packages. */
  name?: string;
  subresource?: string;
  query: URLSearchParams;
}

const SUMMARY_LENGTH = 240;
const annotationsSchema = z.record(z.string(), z.string().catch('')).catch({});
/** A card is read from disk once for each version of its catalog. */
const cards = new WeakMap<Package, Card>();

export async function viewOf(
  { namespace, name, subresource, query }: ViewRequest,
  context: ViewContext,
): Promise<unknown> {
  const given = (key: string): string | undefined => query.get(key) || undefined;
  const [plan, subscription, versionRange] = ['plan', 'subscription', 'versionRange'].map(given);
  if (subresource === 'preview' && plan) return previewPlan({ namespace, name: plan }, context);
  if (subresource === 'preview' && subscription)
    return previewRange({ namespace, name: subscription }, versionRange, context);
  const items = packagesIn(namespace, context.cache, context.store);
  if (!name) return cardsOf(items, namespace, context);
  const catalog = query.get('catalog');
  const inCatalog = items.filter(({ source }) => !catalog || keyOf(source.metadata) === catalog);
  const item = inCatalog.find(({ owner }) => owner.name === name);
  if (!item && context.hiddenCatalogs) throw new StatusError(403, 'Forbidden', context.hiddenCatalogs);
  if (!item)
    throw new StatusError(404, 'NotFound', `No catalog that namespace ${namespace} sees has the package ${name}`);
  if (subresource === 'icon') return iconOf(item.owner) ?? null;
  if (subresource !== 'preview') return detailsOf(item);
  const targets = (query.get('targets') ?? '').split(',').filter(Boolean);
  const wanted = { packageName: name, channel: given('channel'), startingCSV: given('startingCsv'), versionRange };
  return previewInstall({ namespace, source: item.source, targets, wanted }, context);
}

async function cardsOf(items: CatalogPackage[], namespace: string, context: ViewContext): Promise<Cards> {
  const { cache, store, hiddenCatalogs } = context;
  const all: Card[] = [];
  for (const item of items) {
    if (!cards.has(item.owner)) await setImmediate();
    all.push(cardOf(item));
  }
  const problems = visibleSources(cache, namespace).flatMap((source) => {
    const { loadError } = store.healthOf(source) ?? { loadError: 'it is still loading' };
    return loadError ? [`Catalog ${keyOf(source.metadata)} cannot be read: ${loadError}`] : [];
  });
  return { cards: all, problems: hiddenCatalogs ? [hiddenCatalogs, ...problems] : problems };
}

function cardOf(item: CatalogPackage): Card {
  const { owner, source } = item;
  const known = cards.get(owner);
  if (known) return known;
  const channel = mainChannelOf(owner);
  const { metadata, spec } = headOf(owner, channel);
  const { description = '', categories = '' } = annotationsSchema.parse(metadata.annotations);
  const text = description || withoutMarkup(descriptionOf(owner, spec).slice(0, 4 * SUMMARY_LENGTH));
  const card = cardsSchema.shape.cards.element.parse({
    ...spec,
    name: owner.name,
    catalog: keyOf(source.metadata),
    displayName: spec.displayName || owner.name,
    summary: text.trim().slice(0, SUMMARY_LENGTH),
    provider: spec.provider.name,
    version: headBundle(owner, channel)?.version,
    categories: categories.split(',').flatMap((category) => category.trim() || []),
    hasIcon: iconOf(owner) !== undefined,
    deprecation: owner.deprecation,
  });
  // A slice would keep the whole description in memory.
  cards.set(owner, structuredClone(card));
  return card;
}

function withoutMarkup(markdown: string): string {
  return markdown.replace(/!?\[([^\]]*)\]\([^)]*\)/g, '$1').replace(/^#.*|[*`]/gm, '');
}

function descriptionOf(owner: Package, spec: Record<string, unknown>): string {
  const definition = spec.description ? spec : owner.definition?.read();
  return isRecord(definition) && typeof definition.description === 'string' ? definition.description : '';
}

function detailsOf(item: CatalogPackage): PackageDetails {
  const { owner } = item;
  const head = headOf(owner);
  const channels = [...owner.channels.values()].map((channel) => ({
    ...channel,
    version: headBundle(owner, channel)?.version,
    installModes: compatibilityOf(headOf(owner, channel).spec).installModes,
    deprecatedVersions: channel.entries.flatMap(({ name }) => {
      const message = owner.bundles.get(name)?.deprecation;
      return message ? [{ name, message }] : [];
    }),
    graph: graphOf(owner, channel),
  }));
  return packageSchema.parse({
    ...head.spec,
    ...cardOf(item),
    description: descriptionOf(owner, head.spec),
    suggestedNamespace: annotationsSchema.parse(head.metadata.annotations)['operatorframework.io/suggested-namespace'],
    defaultChannel: owner.defaultChannel,
    apis: visibleApis(head),
    channels,
  });
}
