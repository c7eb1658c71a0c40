// What an upgrade of a CRD would do to the objects that exist now.
import { type AnyKind, type Client, defineKind, hasStatus, keyOf, type Manifest } from '@ballast/framework';
import { prunedFields } from '../../bundle/crd-schemas.ts';
import { riskyMovesOf, type Upgrade } from '../../bundle/crd-upgrade.ts';
import { compareText, countOf, listOf } from '../../model/text.ts';
import type { SchemaChecker } from './schema-checker.ts';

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

function describe(unsorted: readonly { object: string; reason: string }[]): string {
  const all = unsorted.toSorted((a, b) => compareText(a.object, b.object));
  const named = all.slice(0, MAX_NAMED).map(({ object, reason }) => `${object} (${reason.slice(0, 300)})`);
  const rest = all.length > MAX_NAMED ? `; also ${listOf(all.slice(MAX_NAMED).map(({ object }) => object))}` : '';
  return `${countOf(all.length, 'existing object')}: ${named.join('; ')}${rest}`;
}
