import type { Answer } from './ask.ts';

const clock = (at: number): string => new Date(at).toISOString().replace(/\.\d+Z$/, 'Z');
const duration = (ms: number): string => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);
const field = (label: string, texts: readonly string[]): string[] =>
  texts.map((text, index) => `  ${(index === 0 ? label : '').padEnd(9)} ${text}`);

/** What is missing before the first reconcile that is shown. */
function gapsOf({ startedAt, dropped, droppedUntil, runs }: Answer): string[] {
  const lost =
    runs.length > 0
      ? 'Earlier reconciles of this object may have been dropped to make room for other objects.'
      : `It has no reconcile after ${clock(droppedUntil ?? 0)}. Any before that were dropped to make room for other objects.`;
  const isFromStart = dropped === 0 && runs[0]?.story.causes.includes('start-up');
  return [
    `The process started at ${clock(startedAt)}, and knows nothing of reconciles before that, or by an earlier leader.`,
    ...(droppedUntil !== undefined && !isFromStart ? [lost] : []),
    ...(dropped > 0 ? [`${dropped} earlier ${dropped === 1 ? 'reconcile was' : 'reconciles were'} dropped.`] : []),
    ...(droppedUntil === undefined && runs.length === 0 ? ['It has finished no reconcile of this object since.'] : []),
  ];
}

/** One process's history of an object, oldest first. */
export function describeAnswer(answer: Answer): string[] {
  const past = answer.runs.flatMap(({ at, ms, count, story }) => [
    '',
    `${clock(at)}  controller ${story.controller}, ${duration(ms)}${count > 1 ? `, the last of ${count} alike` : ''}`,
    ...field('woken by', story.causes),
    ...field('wrote', story.writes.length > 0 ? story.writes : ['nothing']),
    ...field('ended', [story.outcome]),
  ]);
  const present = answer.controllers.flatMap(({ controller, running, waiting }) => [
    ...(running
      ? ['', `${clock(running.at)}  controller ${controller}, still running`, ...field('woken by', running.causes)]
      : []),
    ...(waiting ? ['', `Waiting for controller ${controller}`, ...field('woken by', waiting)] : []),
  ]);
  return [...gapsOf(answer), ...past, ...present];
}
