// Refuses a write that the API server would accept while it silently drops fields. Only one that is not in the storage
// version can do that.
import { fieldsOf, isRecord, itemsOf, type KubeObject } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { ownsCrd } from '../model/provided-apis.ts';
import { StatusError, unlessStatus } from '../packages/status-error.ts';
import { memberOf } from './edit-identity.ts';
import type { Operands } from './operands.ts';

/** The values in `whole` that `part` lacks, each with its path. */
function missingFrom(part: unknown, whole: unknown, path: string): [string, unknown][] {
  if (Array.isArray(whole)) return whole.flatMap((item, at) => missingFrom(itemsOf(part)[at], item, `${path}[${at}]`));
  const members = Object.entries(fieldsOf(whole));
  if (members.length === 0) return part === undefined && whole !== undefined ? [[path, whole]] : [];
  return members.flatMap(([key, value]) => missingFrom(memberOf(fieldsOf(part), key), value, `${path}.${key}`));
}

const missingFromSpec = (part: unknown, whole: unknown): [string, unknown][] =>
  missingFrom(fieldsOf(part).spec, fieldsOf(whole).spec, 'spec');

function refuse(lost: [string, unknown][], remedy: string): void {
  const fields = lost.map(([path]) => path).join(', ');
  if (fields) throw new StatusError(422, 'Invalid', `Storing this would drop ${fields}. ${remedy}`);
}

/** `tried` is the result of a dry run, which has been through the storage version. */
export function checkCreated({ kind }: Operands, sent: unknown, tried: unknown): void {
  // A webhook written in Go leaves out empty values, with no change of meaning.
  const lost = missingFromSpec(tried, sent).filter(([, value]) => value && !isRecord(value));
  refuse(lost, `Leave that out, or write the manifest for ${kind.apiVersion}.`);
}

/** With no storage version to read, another version may show what this one hides. */
export async function checkWhole(
  { client, csv, api, kind, isStorage, others }: Operands,
  live: KubeObject,
): Promise<void> {
  if (isStorage || others.length === 0 || !ownsCrd(csv, api.name)) return;
  const crd = await client.get(CustomResourceDefinition, { name: api.name }).catch(unlessStatus(403));
  // A webhook, like an aggregated API, has other names for the same fields.
  if (fieldsOf(fieldsOf(crd?.spec).conversion).strategy === 'Webhook') return;
  for (const other of others) {
    const lost = missingFromSpec(live, await client.get(other, live.metadata));
    refuse(lost, `Use kubectl edit ${kind.plural}.${other.version}.${kind.group}.`);
  }
}
