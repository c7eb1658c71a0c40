// Estimates of the bytes that each part of a catalog keeps in memory.
import { isRecord, itemsOf } from '@ballast/framework';
import type { CatalogObject, ChannelEntry } from '@ballast/olm-api';
import { sizeOf, sizeOfAll } from './memory.ts';

/** Any object that is kept on disk. */
export const STORED_BYTES = 250;
/** A package, a channel or a bundle, with its maps and lists. */
const MEMBER_BYTES = 600;
/** It includes what linking a channel makes of each entry. */
const ENTRY_BYTES = 100;

export function sizeOfEntry({ name, replaces, skips, skipRange }: ChannelEntry): number {
  return ENTRY_BYTES + sizeOf(name, replaces, skipRange) + sizeOfAll(skips);
}

/** They are kept as text, and again as APIs and requirements. */
export function sizeOfProperties(json: string): number {
  return 3 * json.length;
}

/** Without a bundle's properties. */
export function sizeOfObject(object: CatalogObject): number {
  if (object.schema === 'olm.package') return MEMBER_BYTES + sizeOf(object.name, object.defaultChannel);
  const own = MEMBER_BYTES + sizeOf(object.package);
  if (object.schema === 'olm.deprecations')
    return object.entries.reduce((sum, one) => sum + ENTRY_BYTES + sizeOf(one.reference.name, one.message), own);
  if (object.schema === 'olm.channel')
    return object.entries.reduce((sum, entry) => sum + sizeOfEntry(entry), own + sizeOf(object.name));
  const described = object.properties.find(({ type }) => type === 'olm.csv.metadata')?.value;
  return own + sizeOf(object.name, object.image) + (isRecord(described) ? sizeOfCompatibility(described) : 0);
}

function sizeOfCompatibility({ installModes, minKubeVersion }: Record<string, unknown>): number {
  const modes = itemsOf(installModes).map((mode) => isRecord(mode) && mode.type);
  return sizeOfAll([minKubeVersion, ...modes]);
}
