// Which versions of a CRD an upgrade could harm objects in, by the schemas alone.

import type { CustomResourceDefinition } from '@ballast/framework/kinds';
import { type Risk, riskOf } from './crd-schemas.ts';

export type Version = CustomResourceDefinition['spec']['versions'][number];

export interface Upgrade {
  live: CustomResourceDefinition;
  next: CustomResourceDefinition;
  /** Whether a webhook will convert between its versions, and whether one stops doing so. */
  isConverted: boolean;
  losesConversion: boolean;
}

/** Objects that are read in version `listed`, were accepted under `old`, and will have to pass `version`. */
interface VersionMove {
  listed: Version;
  old: Version;
  version: Version;
}

export function isServed({ spec }: CustomResourceDefinition, version: string): boolean {
  return spec.versions.some(({ name, served }) => name === version && served);
}

/** The moves in which the new schema could prune or refuse an object. If there are none, no object need be read. */
export function riskyMovesOf(upgrade: Upgrade): (VersionMove & Risk)[] {
  const { live, next } = upgrade;
  return movesOf(upgrade).flatMap((passage) => {
    const { old, version } = passage;
    const risk = riskOf(old.schema?.openAPIV3Schema, version.schema?.openAPIV3Schema);
    const mayPrune = !next.spec.preserveUnknownFields && (risk.mayPrune || live.spec.preserveUnknownFields === true);
    // While the old version is served, nobody has to write an object in the new one.
    const isReplacement = old.name === version.name || !isServed(next, old.name);
    const mayRefuse = risk.mayRefuse && version.served && isReplacement;
    return mayPrune || mayRefuse ? { ...passage, mayPrune, mayRefuse } : [];
  });
}

function movesOf({ live, next, isConverted, losesConversion }: Upgrade): VersionMove[] {
  const readable = live.spec.versions.filter(({ served }) => served);
  const main = readable.find(({ storage }) => storage) ?? readable[0];
  const storage = next.spec.versions.find((version) => version.storage);
  if (!main || !storage) return [];
  const isStored = ({ name }: Version): boolean => live.status?.storedVersions?.includes(name) ?? true;
  // An object is pruned by its stored version's schema at each read, whether or not that version is served.
  const staying = live.spec.versions.flatMap((old) => {
    const version = next.spec.versions.find(({ name }) => name === old.name);
    // With a conversion webhook, a version that is not stored is the new operator's to get right.
    const counts = isStored(old) || (old.served && version?.served && !isConverted);
    return version && counts ? { listed: old.served ? old : main, old, version } : [];
  });
  // With no webhook, an object's next write stores it unconverted under the new storage version's schema.
  const sources = isConverted ? [] : losesConversion ? readable.filter(isStored) : [main];
  const moving = sources
    .filter(({ name }) => name !== storage.name)
    .map((old) => ({ listed: old, old, version: storage }));
  return [...staying, ...moving];
}

/** The versions in which objects may be stored, and that the new CRD lacks. */
export function droppedStoredVersions(live: CustomResourceDefinition, versions: readonly { name: string }[]): string[] {
  return (live.status?.storedVersions ?? []).filter((stored) => !versions.some(({ name }) => name === stored));
}
