import * as z from 'zod';
import { isList, isRecord } from '../values/json.ts';
import { timestamp } from '../values/time.ts';

/** One entry of `status.conditions`. */
export interface Condition {
  type: string;
  status?: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
}

/** What a reconciler says about a condition. A boolean status stands for `True` or `False`. */
export interface ConditionUpdate {
  type: string;
  status: boolean | 'Unknown';
  /** A CamelCase word. */
  reason: string;
  message?: string;
  observedGeneration?: number;
  /** Default: the time at which the status last changed. */
  lastTransitionTime?: string;
}

/** The schema of `status.conditions`: a list keyed by type. */
export const conditionsSchema = z
  .array(
    z.object({
      type: z.string(),
      status: z.string().optional(),
      reason: z.string().optional(),
      message: z.string().optional(),
      lastTransitionTime: z.string().meta({ format: 'date-time' }).optional(),
      observedGeneration: z.int().optional(),
    }),
  )
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

const MAX_MESSAGE_LENGTH = 32_768;

/** Sets one condition. Others keep their content and order, and the time moves only when the status changes. */
export function withCondition(
  conditions: readonly Condition[] = [],
  update: ConditionUpdate,
  now: Date = new Date(),
): Condition[] {
  const status = update.status === 'Unknown' ? 'Unknown' : update.status ? 'True' : 'False';
  const index = conditions.findIndex(({ type }) => type === update.type);
  const old = conditions[index];
  const lastTransitionTime =
    update.lastTransitionTime ?? (old?.status === status ? old.lastTransitionTime : undefined) ?? timestamp(now);
  const message = (update.message ?? '').slice(0, MAX_MESSAGE_LENGTH);
  const condition = { ...update, status, message, lastTransitionTime };
  return index < 0 ? [...conditions, condition] : conditions.with(index, condition);
}

/** The conditions in a status of any shape. */
export function conditionsOf({ conditions }: Record<string, unknown>): Condition[] {
  const isCondition = (value: unknown): value is Condition => isRecord(value) && typeof value.type === 'string';
  return isList(conditions) ? conditions.filter(isCondition) : [];
}

/** The condition of this type in any object's status, if it has one. It may be from an older generation. */
export function findCondition<C extends { type?: string }>(
  object: { status?: { conditions?: readonly C[] } } | undefined,
  type: string,
): C | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

/** Whether a condition is present and `True`. An absent condition is neither true nor false. */
export function isConditionTrue(
  object: { status?: { conditions?: readonly { type?: string; status?: string }[] } } | undefined,
  type: string,
): boolean {
  return findCondition(object, type)?.status === 'True';
}
