// Refuses a write that the API server would accept while it silently drops fields.
import { fieldsOf, isRecord, itemsOf, type KubeObject, memberOf } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { ownsCrd } from '../model/provided-apis.ts';
import { StatusError, unlessStatus } from '../packages/status-error.ts';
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
export async function checkCreated(operands: Operands, sent: unknown, tried: unknown): Promise<void> {
  const { csv, api, kind } = operands;
  // A converter written in Go leaves out empty values, with no change of meaning. Without one, `false` is a real loss.
  const isConverted = !ownsCrd(csv, api.name) || (await hasWebhook(operands));
  const lost = missingFromSpec(tried, sent).filter(([, value]) =>
    isConverted ? value && !isRecord(value) : value !== null,
  );
  refuse(lost, `Leave that out, or write the manifest for ${kind.apiVersion}.`);
}

/** A user who may not read the CRD can still read what the CSV declares. */
async function hasWebhook({ client, csv, api: { name } }: Operands): Promise<boolean> {
  const crd = await client.get(CustomResourceDefinition, { name }).catch(unlessStatus(403));
  if (crd) return fieldsOf(fieldsOf(crd.spec).conversion).strategy === 'Webhook';
  return csv.spec.webhookdefinitions?.some(({ conversionCRDs }) => conversionCRDs?.includes(name)) === true;
}

/** Another version shows what ours hides if the storage version is not served, or the object was stored before it changed. */
export async function checkWhole(operands: Operands, live: KubeObject): Promise<void> {
  const { client, csv, api, kind, isStorage, others } = operands;
  // A webhook, like an aggregated API, has other names for the same fields.
  if (others.length === 0 || !ownsCrd(csv, api.name) || (await hasWebhook(operands))) return;
  for (const other of others) {
    // A 500 comes from a webhook that the CSV does not declare, and that the storage version does not need.
    const view = await client.get(other, live.metadata).catch(unlessStatus(...(isStorage ? [500] : [])));
    // The version that an object was stored in shows all of it.
    if (isStorage && missingFromSpec(view, live).length > 0) continue;
    const edit = `kubectl edit ${kind.plural}.${other.version}.${kind.group}`;
    const remedy = isStorage
      ? `${kind.version} has no such field. Note the value, and remove it with ${edit}.`
      : `Use ${edit}.`;
    refuse(missingFromSpec(live, view), remedy);
  }
}
