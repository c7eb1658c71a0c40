// The installed CRD may be older or looser than ours, so a spec is checked again, and given its defaults.
import { freeze, type Frozen } from '../core/api/frozen.ts';
import type { Kind } from '../core/api/kind.ts';
import type { KubeObject } from '../core/api/object.ts';
import { describeIssues } from '../core/schema/parse.ts';
import { isResource } from '../core/schema/resource.ts';
import { TerminalError } from '../core/values/errors.ts';
import { isList, isRecord } from '../core/values/json.ts';

/** The condition on an object whose spec fails its resource's schema. */
export const INVALID_SPEC = 'InvalidSpec';

/** An object as a reconciler gets it. */
export interface Validated<T> {
  /** If the spec is invalid, reading `spec` throws `error`. A clean-up that needs only the metadata can still finish. */
  object: Frozen<T>;
  error?: TerminalError;
  /** A stored field that the schema lacks, and that the reconciler therefore does not see. */
  unknownField?: string;
}

export function validate<T extends KubeObject>(kind: Kind<T>, stored: T): Validated<T> {
  if (!isResource(kind)) return { object: freeze(stored) };
  const spec = 'spec' in stored ? stored.spec : undefined;
  const parsed = kind.definition.spec.safeParse(spec);
  if (parsed.success) {
    const path = droppedPath(spec, parsed.data);
    return { object: freeze<T>({ ...stored, spec: parsed.data }), unknownField: path && `spec${path}` };
  }
  const problems = describeIssues(parsed.error, ['spec']);
  const held = stored.metadata.deletionTimestamp ? 'cannot be cleaned up' : 'is not acted on';
  const message = `${kind.kind} ${stored.metadata.name} ${held} until this is corrected: ${problems}`;
  const error = new TerminalError(INVALID_SPEC, message);
  const get = (): never => {
    throw error;
  };
  const object = Object.defineProperty({ ...freeze(stored) }, 'spec', { get, enumerable: true });
  Object.freeze(object);
  return { object, error };
}

function droppedPath(stored: unknown, parsed: unknown): string | undefined {
  if (stored === parsed) return undefined;
  if (isList(stored) && isList(parsed)) {
    const path = stored.map((item, index) => droppedPath(item, parsed[index])).find(Boolean);
    return path && `[]${path}`;
  }
  if (!isRecord(stored) || !isRecord(parsed)) return undefined;
  for (const key in stored) {
    const path = Object.hasOwn(parsed, key) ? droppedPath(stored[key], parsed[key]) : '';
    if (path !== undefined) return `.${key}${path}`;
  }
  return undefined;
}
