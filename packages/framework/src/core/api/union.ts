import type { Condition, ConditionUpdate } from './conditions.ts';

const GOOD = { Degraded: 'False', Progressing: 'False', Available: 'True', Upgradeable: 'True' };
const DEGRADED_INERTIA_MS = 2 * 60_000;

/**
 * A condition that sums up those whose types end in its own, as `Degraded` does `FooDegraded` and `BarDegraded`. With
 * no inputs it is `Unknown`, with the reason `NoData`. A bad one names its bad inputs, as in `Bar::Foo_Reason`, and has
 * their messages.
 */
export interface Union {
  type: keyof typeof GOOD;
  /** The union stays good until an input has been bad for this long. Default: 2 minutes for `Degraded`, else none. */
  inertiaMs?: number;
}

/** A union's value at one time. */
interface UnionResult {
  condition: ConditionUpdate;
  /** When inertia will run out, if it is hiding a bad input. */
  changesInMs?: number;
}

/** Sums up conditions as OpenShift's operators do. */
export function unionOf(union: Union, conditions: readonly Condition[], now: Date = new Date()): UnionResult {
  const { type, inertiaMs = type === 'Degraded' ? DEGRADED_INERTIA_MS : 0 } = union;
  const inputs = conditions
    .filter((input) => input.type !== type && input.type.endsWith(type))
    .sort((a, b) => (a.type < b.type ? -1 : 1));
  if (inputs.length === 0) return { condition: { type, status: 'Unknown', reason: 'NoData' } };

  const good = GOOD[type] === 'True';
  const failing = inputs.filter(({ status }) => status !== GOOD[type]);
  const graceOf = (input: Condition): number => (inertiaMs > 0 ? timeOf(input) + inertiaMs - now.getTime() : 0);
  const graceMs = Math.min(...failing.map(graceOf));
  if (graceMs > 0) {
    const { message, lastTransitionTime } = summaryOf(inputs);
    return {
      condition: { type, status: good, reason: 'AsExpected', message: message || 'All is well', lastTransitionTime },
      changesInMs: failing.length > 0 ? graceMs : undefined,
    };
  }
  const isBad = failing.some(({ status }) => status === (good ? 'False' : 'True'));
  const reasons = failing.map((input) => input.type.slice(0, -type.length) + (input.reason ? `_${input.reason}` : ''));
  const reason = reasons.sort().join('::');
  return { condition: { type, status: isBad ? !good : 'Unknown', reason, ...summaryOf(failing) } };
}

function timeOf({ lastTransitionTime = '' }: Condition): number {
  return Date.parse(lastTransitionTime) || 0;
}

function summaryOf(inputs: readonly Condition[]): { message: string; lastTransitionTime: string | undefined } {
  const lines = inputs.flatMap(({ type, message }) =>
    [...new Set(message?.split('\n'))].filter(Boolean).map((line) => `${type}: ${line}`),
  );
  const latest = inputs.reduce((a, b) => (timeOf(b) > timeOf(a) ? b : a));
  return { message: lines.join('\n'), lastTransitionTime: latest.lastTransitionTime };
}
