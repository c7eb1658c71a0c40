// A conflict that the form shows, and that follows its field as the user edits on.
import { itemsOf } from '@ballast/framework/json';
import { canonical, identityOf } from '../../src/console/edit-identity.ts';
import type { Conflict, Side } from '../../src/console/edit-merge.ts';
import type { FieldSchema } from '../../src/packages/contract.ts';
import { schemaOf } from './groups.ts';
import { type FieldPath, type Fields, valueAt } from './values.ts';

export interface Dispute extends Conflict {
  /** It is `typed` when the user has given a value of their own. */
  choice?: Side | 'typed';
}

/** Whether it is about the value of one control, and not about an item, a list or a group. */
export const isSimple = ({ mine, theirs, path }: Conflict): boolean =>
  typeof path.at(-1) === 'string' && [mine, theirs].every((one) => one === null || typeof one !== 'object');

function indexAfter(index: number, [before, after]: [unknown[], unknown[]], schema: FieldSchema): number {
  const identify = identityOf([before, after], schema) ?? canonical;
  const isIt = (item: unknown): boolean => identify(item) === identify(before[index]);
  const found = isIt(after[index]) ? index : after.findIndex(isIt);
  // An item that is being renamed stays where it is.
  return found < 0 && before.length === after.length ? index : found;
}

/** Where a field is after a change. Undefined if its item is gone. */
export function pathAfter(
  [step, ...rest]: FieldPath,
  [before, after]: [unknown, unknown],
  schema: FieldSchema,
): FieldPath | undefined {
  if (step === undefined) return [];
  const next = typeof step === 'number' ? indexAfter(step, [itemsOf(before), itemsOf(after)], schema) : step;
  if (next === -1) return undefined;
  const inner = pathAfter(rest, [valueAt(before, [step]), valueAt(after, [next])], schemaOf(schema, step));
  return inner && [next, ...inner];
}

/** A changed value settles its conflict, and so does the removal of its item. */
export function disputesAfter(
  disputes: readonly Dispute[],
  [before, after]: [Fields, Fields],
  schema: FieldSchema,
): Dispute[] {
  return disputes.flatMap((dispute) => {
    const path = pathAfter(dispute.path, [before, after], schema);
    if (!path) return [];
    const value = canonical(valueAt(after, path));
    if (!isSimple(dispute) || value === canonical(valueAt(before, dispute.path))) return { ...dispute, path };
    const side = (['mine', 'theirs'] as const).find((one) => canonical(dispute[one]) === value);
    return { ...dispute, path, choice: side ?? 'typed' };
  });
}
