// How an operand is, by the conventions that operators share. Only a current report of health is green.
import { fieldsOf, itemsOf } from '@ballast/framework/json';
import * as z from 'zod';
import type { Api, Operand } from '../../src/packages/contract.ts';
import { type Tone, toneOf } from '../components/tones.ts';
import { hintsOf } from '../form/descriptors.ts';
import { parsePath, valueAt } from '../form/values.ts';

const text = z.string().catch('');
const generation = z
  .union([z.number(), z.string().regex(/^\d+$/).transform(Number)])
  .optional()
  .catch(undefined);
const conditionSchema = z.object({
  type: text,
  status: z
    .union([z.boolean(), z.stringbool()])
    .transform((holds): string => (holds ? 'True' : 'False'))
    .or(z.string())
    .catch('Unknown'),
  reason: text,
  message: text,
  lastTransitionTime: text,
  observedGeneration: generation,
});
const READINESS = /^(Ready|Available|Healthy|Succeeded|\w*Installed)$/;
const GOOD =
  /(Ready|Available|Healthy|Succeeded|Installed|Synced|Reconciled|ReconcileSuccess|Valid|Accepted|Programmed)$/;
const BAD = /Degraded|Fail(?!over)|Invalid|Error|Stalled|Lost|^Not[A-Z]|Unavailable|Unhealthy/;
const STALE = 'Its operator has not yet reported on the latest change. What it says is from before.';

export type Condition = z.output<typeof conditionSchema> & { tone: Tone; isStale: boolean; isSuperseded: boolean };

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

const finalizersOf = ({ metadata }: Operand): string[] => z.array(z.string()).catch([]).parse(metadata.finalizers);

function toneOfCondition({ type, status }: z.output<typeof conditionSchema>): Tone {
  if (BAD.test(type)) return status === 'True' ? 'red' : 'gray';
  if (!GOOD.test(type)) return 'gray';
  return status === 'True' ? 'teal' : status === 'False' ? 'red' : 'gray';
}

export function conditionsOf(object: Operand, api: Api): Condition[] {
  const given = described(object, api, 'io.kubernetes.conditions') ?? fieldsOf(object.status).conditions;
  const all = itemsOf(given).flatMap((one) => conditionSchema.safeParse(one).data ?? []);
  // Some operators keep a history, in which only the newest of each type holds.
  const byAge = all.toSorted((a, b) => Date.parse(a.lastTransitionTime) - Date.parse(b.lastTransitionTime) || 0);
  const newest = new Map(byAge.map((one) => [one.type, one]));
  return all.map((condition) => {
    const isStale = isBehind(object, condition.observedGeneration);
    const isSuperseded = newest.get(condition.type) !== condition;
    const isPast = isStale || isSuperseded || object.metadata.deletionTimestamp !== undefined;
    return { ...condition, isStale, isSuperseded, tone: isPast ? 'gray' : toneOfCondition(condition) };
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
  const conditions = conditionsOf(object, api).filter(({ isSuperseded }) => !isSuperseded);
  const main = conditions.find(({ type }) => type === 'Ready') ?? conditions.find(({ type }) => READINESS.test(type));
  // A CRD's default, so that nothing passes for ready before the operator has seen the object.
  if (status.observedGeneration === -1)
    return { label: 'No status', tone: 'gray', message: 'Its operator has not reported on it yet.' };
  if (main ? main.isStale : isBehind(object))
    return { label: 'Out of date', tone: 'blue', message: sentences(STALE, said) };
  const readiness = conditions.filter(({ type, isStale }) => READINESS.test(type) && !BAD.test(type) && !isStale);
  const unready = readiness.find((one) => one.status === 'False');
  const phase = text.parse(described(object, api, 'io.kubernetes.phase') ?? status.phase ?? status.state);
  const troubles = [
    ...(unready ? [{ label: 'Not ready', tone: unready.tone, message: wordsOf(unready) }] : []),
    ...troublesIn(status, phase),
    ...conditions
      .filter((one) => one.tone === 'red' && one !== unready)
      .map((one) => troubleOf(one, main?.status === 'True')),
    ...readiness
      .filter((one) => !['True', 'False'].includes(one.status))
      .map((one) => ({ label: 'Unknown', tone: one.tone, message: wordsOf(one) })),
  ];
  const worst = troubles.find(({ tone }) => tone === 'red') ?? troubles[0];
  const words = troubles.map(({ message }) => message);
  if (worst) return { ...worst, message: sentences(...words, words.some((one) => one.endsWith(said)) ? '' : said) };
  if (main?.tone === 'teal') return { label: main.type, tone: 'teal', message: said };
  return { label: phase || 'No status', tone: toneOf(phase), message: said };
}

function troubleOf(condition: Condition, isReady: boolean): State {
  const [{ type }, tone] = [condition, isReady ? ('orange' as const) : ('red' as const)];
  if (BAD.test(type)) return { label: type, tone, message: wordsOf(condition) };
  return { label: 'Degraded', tone, message: sentences(`${type} is False.`, wordsOf(condition)) };
}

/** What a status says against itself outside its conditions. */
function troublesIn(status: Record<string, unknown>, phase: string): State[] {
  const phases = new Set([phase, ...[status.phase, status.state, status.status].map((one) => text.parse(one))]);
  const troubles = [...phases]
    .filter((one) => toneOf(one) === 'red')
    .map((label): State => ({ label, tone: 'red', message: '' }));
  if (status.ready === false) troubles.push({ label: 'Not ready', tone: 'red', message: '' });
  const health = text.parse(fieldsOf(status.health).status ?? status.health);
  const [tone, message] = [toneOf(health), `Its health is ${health}.`];
  if (tone === 'red' || tone === 'orange')
    troubles.push({ label: tone === 'red' ? 'Unhealthy' : 'Degraded', tone, message });
  return troubles;
}
