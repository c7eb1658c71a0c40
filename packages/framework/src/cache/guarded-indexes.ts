import type { Logger } from 'pino';
import type { Frozen } from '../core/api/frozen.ts';
import { keyOf, type KubeObject } from '../core/api/object.ts';
import { errorFields } from '../core/values/errors.ts';
import type { Index } from './indexed-map.ts';

/** Authors' index functions, made safe to call while a watch event is being stored. */
export class GuardedIndexes {
  readonly #log: Logger;
  readonly #guarded = new WeakMap<object, Index<KubeObject>>();
  readonly #reported = new WeakSet<KubeObject>();

  constructor(log: Logger) {
    this.#log = log;
  }

  /** The same function each time. An object for which `index` throws is left out of that index alone. */
  of<T extends KubeObject>(index: Index<Frozen<T>>): Index<KubeObject>;
  of(index: Index<KubeObject>): Index<KubeObject> {
    const guarded = this.#guarded.get(index) ?? ((object: KubeObject) => this.#valuesOf(index, object));
    this.#guarded.set(index, guarded);
    return guarded;
  }

  #valuesOf(index: Index<KubeObject>, object: KubeObject): readonly string[] {
    try {
      const values = index(object);
      if (!(values instanceof Array)) throw new TypeError('It must return a list of strings');
      return values;
    } catch (error) {
      const about = { kind: object.kind, object: keyOf(object.metadata), index: index.name, ...errorFields(error) };
      if (!this.#reported.has(object))
        this.#log.error(about, 'An index function failed, so lookups miss this object. Have it return [] instead.');
      this.#reported.add(object);
      return [];
    }
  }
}
