// Server-side apply removes only what its own manager owned. To remove or keep anything else, we first edit the owners.
import { isConflict } from '../client/api-error.ts';
import { getManaged, type ManagedObject } from '../client/managed-object.ts';
import type { KubeObject } from '../core/api/object.ts';
import { fieldsOf } from '../core/values/json.ts';
import type { Target } from '../status/patch-latest.ts';
import { staleRead } from './apply-errors.ts';

/** One field that one manager owns. */
interface OwnedField {
  manager: string;
  /** Whether the manager wrote it by server-side apply. */
  applied: boolean;
  /** As the server writes them: `f:NAME` for a field, `k:JSON` for a list's entry and `v:JSON` for a set's. */
  steps: readonly string[];
  /** Whether that manager owns it too. */
  isSharedWith: (manager: string) => boolean;
}

/** Names the applier that should own a field in place of its present owner, if any. */
export type NewOwner = (field: OwnedField, live: KubeObject) => string | undefined;

type Fields = Record<string, unknown>;

const ATTEMPTS = 4;

/** Reads an object again, and gives its fields to new owners. Returns it as it was read. */
export async function reassignFields<T extends KubeObject>(
  { client, kind, object: live }: Target<T>,
  hashKey: string,
  newOwner: NewOwner,
): Promise<{ object: T; moved: boolean }> {
  for (let attempt = 1; ; attempt++) {
    const found = await getManaged(client, kind, live.metadata);
    if (found?.object.metadata.uid !== live.metadata.uid) throw staleRead(kind, live);
    const [{ object }, managedFields] = [found, reassigned(found, newOwner)];
    if (!managedFields) return { object, moved: false };
    // The hash is removed in the same write. Otherwise a crash here would have the apply that must follow skipped.
    const { resourceVersion } = object.metadata;
    const metadata = { resourceVersion, managedFields, annotations: { [hashKey]: null } };
    try {
      await client.patch(kind, live.metadata, { metadata });
      return { object, moved: true };
    } catch (error) {
      if (!isConflict(error) || attempt === ATTEMPTS) throw error;
    }
  }
}

/** The object's new `managedFields`, if they differ. What was written through `status` or `scale` never moves. */
function reassigned(
  { object, managedFields: entries }: ManagedObject<KubeObject>,
  newOwner: NewOwner,
): Fields[] | undefined {
  const owned = new Map(entries.map((entry) => [entry, new Set(flatten(entry.fieldsV1))]));
  const fieldsOf = (manager: string): Set<string[]> => {
    for (const [entry, fields] of owned) {
      if (entry.manager === manager && entry.operation === 'Apply' && !entry.subresource) return fields;
    }
    const fields = new Set<string[]>();
    owned.set({ manager, operation: 'Apply', apiVersion: object.apiVersion, fieldsType: 'FieldsV1' }, fields);
    return fields;
  };

  const idOf = (manager: unknown, steps: string[]): string => [manager, ...steps].join('\n');
  const before = new Set([...owned].flatMap(([{ manager }, fields]) => [...fields].map((one) => idOf(manager, one))));

  let moved = false;
  for (const [{ manager, operation, subresource }, fields] of [...owned]) {
    const holder = { manager: String(manager), applied: operation === 'Apply' };
    for (const steps of subresource ? [] : [...fields]) {
      const owner = newOwner({ ...holder, steps, isSharedWith: (other) => before.has(idOf(other, steps)) }, object);
      if (owner === undefined || (holder.applied && owner === manager)) continue;
      fields.delete(steps);
      fieldsOf(owner).add(steps);
      moved = true;
    }
  }
  if (!moved) return undefined;
  return [...owned].filter(([, fields]) => fields.size > 0).map(([entry, all]) => ({ ...entry, fieldsV1: nest(all) }));
}

/** In the server's tree, a field is owned if it is a leaf or has the member `.`. */
function flatten(tree: unknown, steps: string[] = []): string[][] {
  const members = Object.entries(fieldsOf(tree));
  if (members.length === 0) return steps.length > 0 ? [steps] : [];
  return members.flatMap(([step, subtree]) => (step === '.' ? [steps] : flatten(subtree, [...steps, step])));
}

function nest(fields: Iterable<string[]>): object {
  interface Tree {
    [step: string]: Tree;
  }
  const root: Tree = {};
  for (const steps of fields) [...steps, '.'].reduce((tree, step) => (tree[step] ??= {}), root);
  return root;
}
