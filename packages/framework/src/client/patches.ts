// The three kinds of patch that `client.patch` sends.
import type { Kind } from '../core/api/kind.ts';
import { keyOf, type ObjectRef } from '../core/api/object.ts';
import { isList } from '../core/values/json.ts';
import { causesOf, hasStatus } from './api-error.ts';

export const APPLY_PATCH = 'application/apply-patch+yaml';
export const JSON_PATCH = 'application/json-patch+json';
export const STRATEGIC_PATCH = 'application/strategic-merge-patch+json';

/** One step of a JSON patch (RFC 6902). In a key within `path`, write `~` as `~0` and `/` as `~1`. */
type JsonPatchStep =
  | { op: 'add' | 'replace' | 'test'; path: string; value: unknown }
  | { op: 'move' | 'copy'; path: string; from: string }
  | { op: 'remove'; path: string };

/** A list is a JSON patch. Anything else is a merge patch. */
export type Patch = readonly JsonPatchStep[] | object;

export function patchTypeOf(patch: Patch, strategic = false): string {
  if (!isList(patch)) return strategic ? STRATEGIC_PATCH : 'application/merge-patch+json';
  if (strategic) throw new TypeError('A list of steps is a JSON patch, and cannot be strategic');
  return JSON_PATCH;
}

/** For `catch`: explains the two refusals in which the server names neither the object nor the cause. */
export function explainingPatch({ kind }: Kind, ref: ObjectRef, type: string): (error: unknown) => never {
  return (error) => {
    if (type === STRATEGIC_PATCH && hasStatus(error, 415))
      error.message = `${kind} ${keyOf(ref)} takes no strategic patch, since only built-in kinds do. Use a merge patch, a JSON patch or apply.`;
    if (type === JSON_PATCH && hasStatus(error, 422) && causesOf(error).length === 0)
      error.message += ` (in a JSON patch of ${kind} ${keyOf(ref)}, a test may have failed, or a path may not exist)`;
    throw error;
  };
}
