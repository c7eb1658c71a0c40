// Roughly what each part of a catalog keeps in memory.
import { isList, isRecord } from '@ballast/framework';
import type { CatalogObject, ChannelEntry } from '@ballast/olm-api';
import { weightOf, weightOfAll } from './memory.ts';

/** Any object that is kept on disk. */
export const STORED_WEIGHT = 250;
/** A package, a channel or a bundle, with its maps and lists. */
const MEMBER_WEIGHT = 600;
/** It includes what linking a channel makes of each entry. */
const ENTRY_WEIGHT = 100;

export function weightOfEntry({ name, replaces, skips, skipRange }: ChannelEntry): number {
  return ENTRY_WEIGHT + weightOf(name, replaces, skipRange) + weightOfAll(skips);
}

/** They are kept as text, and again as APIs and requirements. */
export function weightOfProperties(json: string): number {
  return 3 * json.length;
}

/** Without a bundle's properties. */
export function weightOfObject(object: CatalogObject): number {
  if (object.schema === 'olm.package') return MEMBER_WEIGHT + weightOf(object.name, object.defaultChannel);
  const own = MEMBER_WEIGHT + weightOf(object.package);
  if (object.schema === 'olm.deprecations')
    return object.entries.reduce((sum, one) => sum + ENTRY_WEIGHT + weightOf(one.reference.name, one.message), own);
  if (object.schema === 'olm.channel')
    return object.entries.reduce((sum, entry) => sum + weightOfEntry(entry), own + weightOf(object.name));
  const described = object.properties.find(({ type }) => type === 'olm.csv.metadata')?.value;
  return own + weightOf(object.name, object.image) + (isRecord(described) ? weightOfCompatibility(described) : 0);
}

function weightOfCompatibility({ installModes, minKubeVersion }: Record<string, unknown>): number {
  const texts = [
    minKubeVersion,
    ...(isList(installModes) ? installModes : []).map((mode) => isRecord(mode) && mode.type),
  ];
  return weightOfAll(texts.filter((text) => typeof text === 'string'));
}
