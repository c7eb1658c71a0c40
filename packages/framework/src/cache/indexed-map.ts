/** Gives the values under which an object is found. Define it once: a new function for each lookup is a full scan. */
export type Index<T> = (object: T) => readonly string[];

type Buckets<T> = Map<string, Set<T>>;

/**
 * Objects by key. An index is built at its second use, and is kept current for as long as something else holds its
 * function, so one that is written inline costs no memory.
 */
export class IndexedMap<T> {
  /** How many objects were gone through for want of a built index. */
  scanned = 0;
  readonly #objects = new Map<string, T>();
  readonly #usedOnce = new WeakSet<Index<T>>();
  readonly #buckets = new WeakMap<Index<T>, Buckets<T>>();
  readonly #indexes = new Set<WeakRef<Index<T>>>();

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  keys(): Iterable<string> {
    return this.#objects.keys();
  }

  values(): Iterable<T> {
    return this.#objects.values();
  }

  /** `undefined` removes the key. */
  set(key: string, object: T | undefined): void {
    const previous = this.#objects.get(key);
    if (object === undefined) this.#objects.delete(key);
    else this.#objects.set(key, object);
    for (const reference of this.#indexes) {
      const index = reference.deref();
      const buckets = index && this.#buckets.get(index);
      if (!buckets) this.#indexes.delete(reference);
      if (buckets && previous !== undefined) remove(buckets, index(previous), previous);
      if (buckets && object !== undefined) add(buckets, index(object), object);
    }
  }

  /** `index` must not throw. */
  lookup(index: Index<T>, value: string): ReadonlySet<T> {
    if (!this.#buckets.has(index)) this.scanned += this.#objects.size;
    if (!this.#usedOnce.has(index)) {
      this.#usedOnce.add(index);
      return new Set(this.#objects.values().filter((object) => index(object).includes(value)));
    }
    return (this.#buckets.get(index) ?? this.#build(index)).get(value) ?? new Set();
  }

  #build(index: Index<T>): Buckets<T> {
    const buckets: Buckets<T> = new Map();
    for (const object of this.#objects.values()) add(buckets, index(object), object);
    this.#buckets.set(index, buckets);
    this.#indexes.add(new WeakRef(index));
    return buckets;
  }
}

function add<T>(buckets: Buckets<T>, values: readonly string[], object: T): void {
  for (const value of values) buckets.set(value, (buckets.get(value) ?? new Set<T>()).add(object));
}

function remove<T>(buckets: Buckets<T>, values: readonly string[], object: T): void {
  for (const value of values) {
    const bucket = buckets.get(value);
    if (bucket?.delete(object) && bucket.size === 0) buckets.delete(value);
  }
}
