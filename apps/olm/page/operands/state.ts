// How an operand is, by the conventions that operators share. Only a current report of health is green.
import { fieldsOf } from '@ballast/framework/json';
import * as z from 'zod';
import type { Api, Operand } from '../../src/packages/contract.ts';
import { type Tone, toneOf } from '../components/tones.ts';
import { hintsOf } from '../form/descriptors.ts';
import { parsePath, valueAt } from '../form/values.ts';

const text = z.string().catch('');
const generation = z.number().optional().catch(undefined);
const conditionSchema = z.object({
  type: text,
  status: z.union([z.string(), z.boolean().transform((holds) => (holds ? 'True' : 'False'))]).catch('Unknown'),
  reason: text,
  message: text,
  observedGeneration: generation,
});
const READINESS = /^(Ready|Available|Healthy|Succeeded|\w*Installed)$/;
const GOOD = /(Ready|Available|Healthy|Succeeded|Installed|Synced|Reconciled)$/;
const BAD = /Degraded|Fail|Error|Stalled|Lost|^Not[A-Z]|Unavailable|Unhealthy/;
const STALE = 'Its operator has not yet reported on the latest change. What it says is from before.';

export type Condition = z.output<typeof conditionSchema> & { tone: Tone; isStale: boolean };

interface State {
  label: string;
  tone: Tone;
  message: string;
}

function described(object: Operand, api: Api, hint: string): unknown {
  const path = api.statusDescriptors.find((one) => hintsOf(one).includes(hint))?.path;
  return path === undefined ? undefined : valueAt(object.status, parsePath(path));
}

/** A report that names no generation may be current. */
function isBehind(object: Operand, observed = generation.parse(fieldsOf(object.status).observedGeneration)): boolean {
  return observed !== undefined && observed < (generation.parse(object.metadata.generation) ?? 0);
}

export const finalizersOf = ({ metadata }: Operand): string[] =>
  z.array(z.string()).catch([]).parse(metadata.finalizers);

function toneOfCondition({ type, status }: z.output<typeof conditionSchema>): Tone {
  if (BAD.test(type)) return status === 'True' ? 'red' : 'gray';
  if (!GOOD.test(type)) return 'gray';
  return status === 'True' ? 'teal' : status === 'False' ? 'red' : 'gray';
}

export function conditionsOf(object: Operand, api: Api): Condition[] {
  const given = described(object, api, 'io.kubernetes.conditions') ?? fieldsOf(object.status).conditions;
  const all = z.array(conditionSchema).catch([]).parse(given);
  return all.map((condition) => {
    const isStale = isBehind(object, condition.observedGeneration);
    const isPast = isStale || object.metadata.deletionTimestamp !== undefined;
    return { ...condition, isStale, tone: isPast ? 'gray' : toneOfCondition(condition) };
  });
}

const wordsOf = ({ reason, message }: Condition): string => [reason, message].filter(Boolean).join(': ');
const sentences = (...all: string[]): string => [...new Set(all)].filter(Boolean).join(' ');

/** A phase can say Running long before anything is ready, so a readiness condition is preferred. */
export function stateOf(object: Operand, api: Api): State {
  const status = fieldsOf(object.status);
  const said =
    [status.message, status.error, status.errorMessage, status.reason].map((one) => text.parse(one)).find(Boolean) ??
    '';
  if (object.metadata.deletionTimestamp) {
    const waits = finalizersOf(object).join(', ');
    const message = sentences(waits ? `It is being deleted, and waits for ${waits}.` : 'It is being deleted.', said);
    return { label: 'Deleting', tone: 'orange', message };
  }
  const conditions = conditionsOf(object, api);
  const main = conditions.find(({ type }) => type === 'Ready') ?? conditions.find(({ type }) => READINESS.test(type));
  // A CRD's default, so that nothing passes for ready before the operator has seen the object.
  if (status.observedGeneration === -1)
    return { label: 'No status', tone: 'gray', message: 'Its operator has not reported on it yet.' };
  if (main ? main.isStale : isBehind(object))
    return { label: 'Out of date', tone: 'blue', message: sentences(STALE, said) };
  if (main && main.status !== 'True') {
    const label = main.status === 'False' ? 'Not ready' : 'Unknown';
    return { label, tone: main.tone, message: sentences(wordsOf(main), main.message === said ? '' : said) };
  }
  const trouble = conditions.find(({ type, tone }) => tone === 'red' && BAD.test(type));
  if (trouble)
    return { label: trouble.type, tone: main ? 'orange' : 'red', message: sentences(wordsOf(trouble), said) };
  if (main) return { label: main.type, tone: 'teal', message: said };
  const phase = text.parse(described(object, api, 'io.kubernetes.phase') ?? status.phase ?? status.state);
  return { label: phase || 'No status', tone: toneOf(phase), message: said };
}
