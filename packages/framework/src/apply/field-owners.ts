// Which fields change owner before an apply.
import type { Kind } from '../core/api/kind.ts';
import type { Draft, KubeObject } from '../core/api/object.ts';
import { fieldOf, type FieldPath, stepsOf } from '../core/values/field-paths.ts';
import { fieldsOf, isList } from '../core/values/json.ts';
import { parseJson } from '../core/values/json-text.ts';
import type { NewOwner } from './managed-fields.ts';
import { filledByOthers, isCore } from './normalise.ts';
import type { AdoptOptions } from './ownership.ts';

/** The options of an apply that concern other writers' fields. Each costs a read before a write. */
export interface OwnershipOptions {
  /**
   * Removes what others have added under these fields, such as `data` or `spec.template.spec.containers`. Injected CA
   * bundles and the server's defaults stay. It also costs a read whenever the object has changed.
   */
  exact?: readonly FieldPath[];
  /** Fields that are sent only to create the object, and keep their live value after that: `spec.replicas` for an HPA. */
  handOver?: readonly FieldPath[];
}

/** The owners that the options ask for. */
export function ownersFor(
  kind: Kind,
  draft: Draft,
  fieldManager: string,
  options: OwnershipOptions & AdoptOptions,
): NewOwner {
  const { exact = [], takeOverFrom = [], handOver = [] } = options;
  const injected = filledByOthers(kind, draft);
  return ({ manager, steps }) => {
    const names = steps.filter((step) => step.startsWith('f:')).map((step) => step.slice(2));
    const covers = (path: FieldPath): boolean => stepsOf(path).every((name, index) => names[index] === name);
    const isOurs = manager === fieldManager || takeOverFrom.includes(manager);
    // A field that loses its last owner is reset, so a placeholder manager owns it until its new writer does.
    if (handOver.some(covers)) return isOurs ? `${fieldManager}-handover` : undefined;
    if (injected.some(covers)) return undefined;
    return takeOverFrom.includes(manager) || exact.some(covers) ? fieldManager : undefined;
  };
}

/** Whether an object has been applied before, and has since lost its owner or has that under an old uid. */
export function isRestored({ metadata }: KubeObject, draft: Draft, hashKey: string): boolean {
  const [had, wanted] = [metadata.ownerReferences ?? [], draft.metadata.ownerReferences ?? []];
  return (
    metadata.annotations?.[hashKey] !== undefined &&
    wanted.length > 0 &&
    had.every(({ name, uid }) => wanted.some((owner) => owner.name === name && owner.uid !== uid))
  );
}

/** A restore tool co-owns every field that it restored. Unless we take ours back, no later apply can remove one. */
export function soleOwner(fieldManager: string): NewOwner {
  const operatorOf = (manager: string): string => manager.replace(/\/.*/, '');
  return ({ manager, isSharedWith }) =>
    operatorOf(manager) !== operatorOf(fieldManager) && isSharedWith(fieldManager) ? fieldManager : undefined;
}

/** Ports are merged by number, so one that someone renumbered would stay beside ours, under the same name. */
export function ownersOfClashingPorts(kind: Kind, draft: Draft, fieldManager: string): NewOwner {
  return ({ steps }, live) => {
    const depth = steps.indexOf('f:ports') + 1;
    if (depth === 0 || steps.length === depth) return undefined;
    const [list, entry] = [steps.slice(0, depth), steps.slice(0, depth + 1)];
    const wanted = resolve(draft, list);
    if (!isList(wanted) || resolve(draft, entry)) return undefined;
    const theirs = fieldOf(resolve(live, entry), ['name']);
    // A Service's port may lack a name only while it is alone.
    const clashes = (ours: unknown): boolean => (ours && theirs ? ours === theirs : isCore(kind, 'Service'));
    return wanted.some((port) => clashes(fieldOf(port, ['name']))) ? fieldManager : undefined;
  };
}

function resolve(object: unknown, steps: readonly string[]): unknown {
  return steps.reduce((parent, step) => {
    if (!step.startsWith('k:')) return fieldOf(parent, [step.slice(2)]);
    const key = parseJson(step.slice(2));
    const hasKey = (item: unknown): boolean =>
      Object.entries(fieldsOf(key)).every(
        ([name, value]) => (fieldOf(item, [name]) ?? (name === 'protocol' ? 'TCP' : undefined)) === value,
      );
    return isList(parent) ? parent.find(hasKey) : undefined;
  }, object);
}
