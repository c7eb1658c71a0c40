import { keyOf, type ObjectRef, refOf } from '@ballast/framework';

interface Named {
  kind: string;
  metadata: ObjectRef;
}

const idOf = ({ kind, metadata }: Named): string => `${kind} ${keyOf(metadata)}`;

/**
 * The objects that each plan's check has failed on, so that a change to one retries those plans and no others. Every
 * unfinished plan is checked after a restart, which fills this again.
 */
export class Obstacles {
  readonly #plans = new Map<string, Set<string>>();
  readonly #objects = new Map<string, Set<string>>();

  /** Runs one object's check. The object counts from the start, since it may change just after it is read. */
  async during<T>(plan: ObjectRef, object: Named, check: () => Promise<T>): Promise<T> {
    const [key, id] = [keyOf(plan), idOf(object)];
    this.#plans.set(id, (this.#plans.get(id) ?? new Set<string>()).add(key));
    this.#objects.set(key, (this.#objects.get(key) ?? new Set<string>()).add(id));
    const result = await check();
    this.#remove(key, id);
    return result;
  }

  plansBlockedBy(object: Named): ObjectRef[] {
    return [...(this.#plans.get(idOf(object)) ?? [])].map(refOf);
  }

  forget(plan: ObjectRef): void {
    for (const id of this.#objects.get(keyOf(plan)) ?? []) this.#remove(keyOf(plan), id);
  }

  #remove(key: string, id: string): void {
    if (this.#plans.get(id)?.delete(key) && this.#plans.get(id)?.size === 0) this.#plans.delete(id);
    if (this.#objects.get(key)?.delete(id) && this.#objects.get(key)?.size === 0) this.#objects.delete(key);
  }
}
