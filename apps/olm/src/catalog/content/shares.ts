// What each namespace's catalogs may take of the memory, disk and time that all share. docs/olm/limits.md states it.
import { getHeapStatistics } from 'node:v8';
import { GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import { CatalogLimitError } from './limit-error.ts';
import { ByteBudget, mebibytes, type Pool } from './memory.ts';
import { MAIN_THREAD } from './time-slices.ts';

export interface Share {
  memory: Pool;
  disk: Pool;
  /** Await it before each step of the reading. */
  pace: () => Promise<void> | undefined;
}

/** Parts of what all tenants may have. Past `large`, the rest is kept for namespaces that hold no more than `small`. */
const PARTS = { namespace: 1 / 2, large: 3 / 4, small: 1 / 256 };

/** The part of a pool that tenants may have. However much some of them want, a small catalog still fits. */
export class TenantsPool {
  readonly #parent: Pool;
  readonly #limit: number;
  readonly #what: string;
  readonly #held = new Map<string, number>();
  #total = 0;

  constructor(parent: Pool, limit: number, what: 'memory' | 'disk space') {
    [this.#parent, this.#limit, this.#what] = [parent, limit, what];
  }

  of(namespace: string): Pool {
    return {
      reserve: (bytes) => {
        this.#check(namespace, bytes);
        this.#parent.reserve(bytes);
        this.#count(namespace, bytes);
      },
      release: (bytes) => {
        this.#parent.release(bytes);
        this.#count(namespace, -bytes);
      },
    };
  }

  #check(namespace: string, bytes: number): void {
    const [own, total] = [(this.#held.get(namespace) ?? 0) + bytes, this.#total + bytes];
    const refuse = (who: string, part: number, remedy: string): never => {
      const limit = `the limit of ${mebibytes(part * this.#limit)} of ${this.#what}`;
      throw new CatalogLimitError(
        `The catalogs of ${who} together pass ${limit}. ${remedy}, or ask for it to be put in namespace ${GLOBAL_CATALOG_NAMESPACE}.`,
      );
    };
    if (own > PARTS.namespace * this.#limit)
      refuse(`namespace ${namespace}`, PARTS.namespace, 'Remove one, make this one smaller');
    const part = own > PARTS.small * this.#limit ? PARTS.large : 1;
    if (total > part * this.#limit) refuse('all tenants', part, 'Make this one smaller');
  }

  #count(namespace: string, bytes: number): void {
    const own = (this.#held.get(namespace) ?? 0) + bytes;
    this.#total += bytes;
    if (own > 0) this.#held.set(namespace, own);
    else this.#held.delete(namespace);
  }
}

const HEAP_BYTES = getHeapStatistics().heap_size_limit;
/** The other half is for parsing, and for the rest of OLM. */
const MEMORY = new ByteBudget(undefined, {
  bytes: HEAP_BYTES / 2,
  refusal: `All catalogs together pass the limit of ${mebibytes(HEAP_BYTES / 2)} of memory. Remove one, make it smaller, or give OLM more memory.`,
});
/** For catalogs and unpacked images. It is below the volume's size, since a full volume evicts the pod. */
const DISK = new ByteBudget(undefined, {
  bytes: 5 * 2 ** 30,
  refusal: 'All catalogs together pass the limit of 5 GiB. Remove one, or make it smaller.',
});
const TENANTS_MEMORY = new TenantsPool(MEMORY, HEAP_BYTES / 3, 'memory');
const TENANTS_DISK = new TenantsPool(DISK, 3 * 2 ** 30, 'disk space');

/** For a command, which has nothing else to do. */
export const EVERYTHING: Share = { memory: MEMORY, disk: DISK, pace: () => undefined };

/** The reading ends when `signal` aborts. */
export function shareOf(namespace: string, signal?: AbortSignal): Share {
  const pace: Share['pace'] = () => {
    // Any other error would count as a fault of one file, and the catalog would be served without the rest.
    if (signal?.aborted) throw new CatalogLimitError('Reading it has taken too long, or OLM is stopping.');
    return MAIN_THREAD.turnFor(namespace);
  };
  if (namespace === GLOBAL_CATALOG_NAMESPACE) return { ...EVERYTHING, pace };
  return { memory: TENANTS_MEMORY.of(namespace), disk: TENANTS_DISK.of(namespace), pace };
}
