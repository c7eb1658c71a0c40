import { fieldsOf, itemsOf } from '@ballast/framework/json';
import type { FieldPath } from './values.ts';

/**
 * Typed text that is no valid value. It takes the value's place in the object, so it moves with its list item and
 * outlives a folded section, and the last valid value cannot be saved in its stead.
 */
export class Invalid {
  readonly text: string;
  readonly problem: string;

  constructor(text: string, problem: string) {
    this.text = text;
    this.problem = problem;
  }

  /** The YAML shows it as text. */
  toJSON(): string {
    return this.text;
  }
}

export function invalidIn(value: unknown, path: FieldPath = []): { path: FieldPath; invalid: Invalid }[] {
  if (value instanceof Invalid) return [{ path, invalid: value }];
  const members: [string | number, unknown][] = [...itemsOf(value).entries(), ...Object.entries(fieldsOf(value))];
  return members.flatMap(([step, member]) => invalidIn(member, [...path, step]));
}
