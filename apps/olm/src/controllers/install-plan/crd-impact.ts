// What an upgrade of a CRD would do to the objects that exist now.
import { type AnyKind, type Client, defineKind, hasStatus, keyOf, type Manifest } from '@ballast/framework';
import type { CustomResourceDefinition } from '@ballast/framework/kinds';
import { compareText, countOf, listOf } from '../../model/text.ts';
import type { SchemaChecker, Version } from './schema-checker.ts';
import { prunedFields, type Risk, riskOf } from '../../bundle/crd-schemas.ts';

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

const MAX_NAMED = 3;

/** A sentence for each kind of harm. Objects are listed only where the new schema could harm one. */
export async function impactOf(upgrade: Upgrade, schemaChecker: SchemaChecker, client: Client): Promise<string[]> {
  const { live } = upgrade;
  const { group, names, scope } = live.spec;
  const findings: string[] = [];
  for (const { listed, old, version, mayPrune, mayRefuse } of riskyMovesOf(upgrade)) {
    const after = version.schema?.openAPIV3Schema;
    const subject = `The new schema of CRD ${live.metadata.name}, version ${version.name},`;
    const kind: AnyKind = defineKind({ ...names, group, version: listed.name, namespaced: scope === 'Namespaced' });
    let objects: Manifest[];
    try {
      objects = await client.list(kind);
    } catch (error) {
      // The upgrade may be the fix for a dead conversion webhook, so the user must be able to accept this too.
      if (!hasStatus(error, 429, 500)) throw error;
      findings.push(`${subject} may harm existing objects, and they cannot be read: ${error.message}.`);
      continue;
    }
    if (listed !== old && live.spec.conversion?.strategy === 'Webhook') {
      if (objects.length > 0) findings.push(`${subject} may drop values of objects that are still stored in it.`);
      continue;
    }
    const losses = (mayPrune ? objects : [])
      .map((object) => ({ object: keyOf(object.metadata), reason: prunedFields(object, after).join(', ') }))
      .filter(({ reason }) => reason);
    if (losses.length > 0) findings.push(`${subject} drops values of ${describe(losses)}.`);
    const rejections = mayRefuse ? await schemaChecker.newRejections(objects, old, version, client) : [];
    if (rejections.length > 0) findings.push(`${subject} refuses ${describe(rejections)}.`);
  }
  return findings;
}

export function isServed({ spec }: CustomResourceDefinition, version: string): boolean {
  return spec.versions.some(({ name, served }) => name === version && served);
}

/** Empty if the upgrade can harm no object, whichever exist. */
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
    // What a webhook makes of an object in another version is the new operator's business.
    const counts = isStored(old) || (old.served && version?.served && !isConverted);
    return version && counts ? { listed: old.served ? old : main, old, version } : [];
  });
  // With no webhook, its next write only renames it to the storage version.
  const sources = isConverted ? [] : losesConversion ? readable.filter(isStored) : [main];
  const moving = sources
    .filter(({ name }) => name !== storage.name)
    .map((old) => ({ listed: old, old, version: storage }));
  return [...staying, ...moving];
}

function describe(unsorted: readonly { object: string; reason: string }[]): string {
  const all = unsorted.toSorted((a, b) => compareText(a.object, b.object));
  const named = all.slice(0, MAX_NAMED).map(({ object, reason }) => `${object} (${reason.slice(0, 300)})`);
  const rest = all.length > MAX_NAMED ? `; also ${listOf(all.slice(MAX_NAMED).map(({ object }) => object))}` : '';
  return `${countOf(all.length, 'existing object')}: ${named.join('; ')}${rest}`;
}
