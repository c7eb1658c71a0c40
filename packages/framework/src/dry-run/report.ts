// What `ballast plan` prints.
import { keyOf, type KubeObject } from '../core/api/object.ts';
import { fullMessageOf } from '../core/values/errors.ts';
import { fieldOf } from '../core/values/field-paths.ts';
import { fieldsOf, itemsOf } from '../core/values/json.ts';
import type { Cascade, Subject } from './cascade.ts';
import { linesOf, printable, type Step, stepOfCall, stepsOf } from './describe.ts';
import { idOfChange, outcomesOf } from './outcomes.ts';
import { MAX_RECONCILES, type Rehearsal } from './rehearsal.ts';
import type { RecordedChange } from './write-recorder.ts';

export interface Report {
  lines: string[];
  /** Whether anything but status would change. */
  differs: boolean;
  /** Whether an object was refused, or its reconcile failed. */
  hasFailed: boolean;
}

type Remark = [label: 'FAILS' | 'warning' | 'status' | 'waits', text: string];

const TOTALS: [Step['verb'][], string][] = [
  [['create'], 'to create'],
  [['change'], 'to change'],
  [['replace'], 'to delete and create again'],
  [['delete'], 'to DELETE'],
  [['send'], 'to send elsewhere'],
  [['restart', 'stop', 'evict'], 'that RESTART or STOP pods'],
];

const LIMITS = [
  'Nothing was written to the cluster. A plan cannot see or stop everything:',
  "- A reconciler's own calls to other services, and its writes to disk, really happen unless it checks context.dryRun.",
  '- No pod, garbage collector, task, source or other operator reacts, so steps that wait for one are not reached.',
  "- Settings come from this command's flags and environment, and not from the installed operator. The rights are yours.",
];

/** The conditions that would get another status or reason, which is where an operator says that it refuses or waits. */
function conditionRemarks({ before, after }: RecordedChange): Remark[] {
  const conditionsOf = (object?: KubeObject): Record<string, unknown>[] =>
    itemsOf(fieldOf(object, ['status', 'conditions']))
      .map(fieldsOf)
      .filter(({ type }) => type);
  const stateOf = ({ type, status, reason }: Record<string, unknown>): string =>
    `${String(type)}=${String(status)}${typeof reason === 'string' && reason ? ` (${reason})` : ''}`;
  const known = new Set(conditionsOf(before).map(stateOf));
  return conditionsOf(after)
    .filter((one) => !known.has(stateOf(one)))
    .map((one) => ['status', [stateOf(one), one.message].filter(Boolean).map(String).join(': ')]);
}

function remarksOn({ endings, events }: Subject, own: RecordedChange | undefined, hasSteps: boolean): Remark[] {
  const all = [...endings.values()];
  const failures = all.flatMap(({ failure }): Remark[] => (failure ? [['FAILS', fullMessageOf(failure.error)]] : []));
  const warnings = [...events.values()].filter(({ type }) => type === 'Warning');
  const remarks = [
    ...warnings.map(({ reason, message }): Remark => ['warning', `${reason}: ${message}`]),
    ...(own && failures.length === 0 ? conditionRemarks(own) : []),
    ...failures,
  ];
  if (all.some(({ isRestless }) => isRestless))
    remarks.push(['waits', `It was still changing after ${MAX_RECONCILES} reconciles, so more may follow.`]);
  else if (hasSteps && all.some(({ requeueMs }) => requeueMs !== undefined))
    remarks.push(['waits', 'It asks to run again later, so more may follow.']);
  return remarks;
}

function deletionRemarks(object: KubeObject | undefined): Remark[] {
  if (!object?.metadata.deletionTimestamp) return [];
  const obstacle = object.metadata.finalizers?.join(', ') || 'its grace period';
  return [['waits', `It is being deleted, and waits for ${obstacle}. What it owns will go with it.`]];
}

/** What one plan has to say beside the recorded changes. */
interface Findings {
  /** What it could not see. */
  cautions: readonly string[];
  hasWebhooks: boolean;
  /** The changes that the files made, before any reconcile. */
  edits: readonly RecordedChange[];
}

export function reportOf(rehearsal: Rehearsal, cascade: Cascade, { cautions, hasWebhooks, edits }: Findings): Report {
  const { recorder, secrets } = rehearsal;
  const { subjects } = cascade;
  const changes = new Map(recorder.changes.map((change) => [idOfChange(change), change]));
  const byAuthor = Map.groupBy(outcomesOf(rehearsal, cascade, edits), ({ author }) => author);
  const sections = [...subjects].map(([id, subject]) => {
    const { kind, ref, calls, endings } = subject;
    const kinds = [...endings.keys()].flatMap((actor) => actor?.controller.kind ?? []);
    const steps = [
      ...(byAuthor.get(subject) ?? []).flatMap((change) => stepsOf(change, rehearsal, ref.namespace)),
      ...[...calls].map((call) => stepOfCall(call, rehearsal)),
    ];
    return {
      title: `${kind.kind} ${keyOf(ref)}`,
      steps,
      remarks: [
        ...remarksOn(subject, changes.get(id), steps.length > 0),
        ...deletionRemarks(kinds[0] && rehearsal.cache.peek(kinds[0], ref)),
      ],
    };
  });
  // `client.request` tells nobody what it has written.
  const unclaimed = (byAuthor.get(undefined) ?? []).flatMap((change) => stepsOf(change, rehearsal));
  sections.push({ title: 'Other writes', steps: unclaimed, remarks: [] });

  const steps = sections.flatMap((section) => section.steps);
  const failed = sections.filter(({ remarks }) => remarks.some(([label]) => label === 'FAILS')).length;
  const lines = sections.flatMap(({ title, steps: own, remarks }) => {
    const said = remarks.map(([verb, text]) => ({ verb, text: secrets.hide(text).replace(/\s*\n\s*/g, ' ') }));
    const body = [...own, ...said].flatMap(linesOf);
    return body.length > 0 ? [printable(title), ...body.map((line) => `  ${line}`), ''] : [];
  });
  const webhooks = hasWebhooks ? ["This build's webhooks did not run. Only those that are installed did."] : [];
  const notes = [...cautions, ...webhooks].map((text) => printable(`- ${secrets.hide(text)}`));
  return {
    lines: [...lines, summaryOf(steps, subjects.size, failed), '', ...LIMITS, ...notes],
    differs: steps.length > 0,
    hasFailed: failed > 0,
  };
}

function summaryOf(steps: readonly Step[], objects: number, failed: number): string {
  const totals = TOTALS.flatMap(([verbs, words]) => {
    const count = steps.filter(({ verb }) => verbs.includes(verb)).length;
    return count > 0 ? `${count} ${words}` : [];
  });
  const scope = `${objects} ${objects === 1 ? 'object' : 'objects'}`;
  if (failed > 0) return `Plan for ${scope}: ${[...totals, `${failed} FAILED, so it is incomplete`].join(', ')}.`;
  return totals.length > 0 ? `Plan for ${scope}: ${totals.join(', ')}.` : `Nothing would change for ${scope}.`;
}
