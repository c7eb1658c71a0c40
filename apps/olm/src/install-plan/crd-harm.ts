// What an upgrade of a CRD would do to the objects that exist now.
import { type AnyKind, type Client, defineKind, hasStatus, keyOf, type Manifest } from '@ballast/framework';
import type { CustomResourceDefinition } from '@ballast/framework/kinds';
import { compareText, countOf, listOf } from '../words.ts';
import type { Judge, Version } from './judge.ts';
import { prunedFields, riskOf } from './schemas.ts';

export interface Upgrade {
  live: CustomResourceDefinition;
  next: CustomResourceDefinition;
  /** Whether a webhook will convert between its versions. */
  isConverted: boolean;
}

const MAX_NAMED = 3;

/** A sentence for each kind of harm. Objects are listed only where the new schema could harm one. */
export async function harmOf(upgrade: Upgrade, judge: Judge, client: Client): Promise<string[]> {
  const { live, next } = upgrade;
  const { group, names, scope } = live.spec;
  const findings: string[] = [];
  for (const [old, version] of passagesOf(upgrade)) {
    const [before, after] = [old.schema?.openAPIV3Schema, version.schema?.openAPIV3Schema];
    const risk = riskOf(before, after);
    const mayPrune = !next.spec.preserveUnknownFields && (risk.mayPrune || live.spec.preserveUnknownFields);
    // While the old version is served, nobody has to write an object in the new one.
    const isReplacement = old.name === version.name || !isServed(next, old.name);
    const mayRefuse = risk.mayRefuse && version.served && isReplacement;
    if (!mayPrune && !mayRefuse) continue;

    const subject = `The new schema of CRD ${live.metadata.name}, version ${version.name},`;
    const kind: AnyKind = defineKind({ ...names, group, version: old.name, namespaced: scope === 'Namespaced' });
    let objects: Manifest[];
    try {
      objects = await client.list(kind);
    } catch (error) {
      // The upgrade may be the fix for a dead conversion webhook, so the user must be able to accept this too.
      if (!hasStatus(error, 429, 500)) throw error;
      findings.push(`${subject} may harm existing objects, and they cannot be read: ${error.message}.`);
      continue;
    }
    const losses = (mayPrune ? objects : [])
      .map((object) => ({ object: keyOf(object.metadata), reason: prunedFields(object, after).join(', ') }))
      .filter(({ reason }) => reason);
    if (losses.length > 0) findings.push(`${subject} drops values of ${describe(losses)}.`);
    const rejections = mayRefuse ? await judge.newRejections(objects, old, version, client) : [];
    if (rejections.length > 0) findings.push(`${subject} refuses ${describe(rejections)}.`);
  }
  return findings;
}

export function isServed({ spec }: CustomResourceDefinition, version: string): boolean {
  return spec.versions.some(({ name, served }) => name === version && served);
}

/** Pairs of a version in which objects can be read now, and a new version whose schema they will have to pass. */
function passagesOf({ live, next, isConverted }: Upgrade): [Version, Version][] {
  const readable = live.spec.versions.filter(({ served }) => served);
  const main = readable.find(({ storage }) => storage) ?? readable[0];
  return next.spec.versions.flatMap((version): [Version, Version][] => {
    const same = readable.find(({ name }) => name === version.name);
    const isStored = live.status?.storedVersions?.includes(version.name) ?? true;
    // What a webhook makes of an object in another version is the new operator's business.
    if (isConverted) return same && isStored ? [[same, version]] : [];
    const becomesStorage =
      version.storage && !live.spec.versions.some((one) => one.storage && one.name === version.name);
    const old = becomesStorage ? main : version.served || isStored ? same : undefined;
    return old ? [[old, version]] : [];
  });
}

function describe(unsorted: readonly { object: string; reason: string }[]): string {
  const all = unsorted.toSorted((a, b) => compareText(a.object, b.object));
  const named = all.slice(0, MAX_NAMED).map(({ object, reason }) => `${object} (${reason.slice(0, 300)})`);
  const rest = all.length > MAX_NAMED ? `; also ${listOf(all.slice(MAX_NAMED).map(({ object }) => object))}` : '';
  return `${countOf(all.length, 'existing object')}: ${named.join('; ')}${rest}`;
}
