/** How long a low key waits before it stops giving way to every other. */
const AGE_MS = 1000;

/** `low` is for work that is probably nothing, such as the backlog at start-up. */
export type Priority = 'normal' | 'low';

/** Keys in first-in order, with the time at which each began to wait. */
class Lane {
  readonly since = new Map<string, number>();
  /** A Map's iterator sees later additions, and spares each take a scan over the deleted front. */
  readonly #cursor = this.since.keys();
  #front: string | undefined;

  get front(): string | undefined {
    if (this.#front === undefined && this.since.size > 0) this.#front = this.#cursor.next().value;
    return this.#front;
  }

  add(key: string): void {
    if (!this.since.has(key)) this.since.set(key, Math.floor(performance.now()));
  }

  remove(key: string): void {
    this.since.delete(key);
    if (key === this.#front) this.#front = undefined;
  }
}

/**
 * Keys in first-in order, normal ones before low ones. A low key that has aged takes turns with the normal ones, so
 * nothing starves, and a fresh change still waits behind at most one low key.
 */
export class Backlog {
  readonly #lanes = { normal: new Lane(), low: new Lane() };
  #lastTaken: Priority = 'low';

  /** That of its most urgent key, if it has any. */
  get priority(): Priority | undefined {
    const { normal, low } = this.#lanes;
    return normal.since.size > 0 ? 'normal' : low.since.size > 0 ? 'low' : undefined;
  }

  /** Adding a key again can raise its priority, and never lowers it. */
  add(key: string, priority: Priority): void {
    const { normal, low } = this.#lanes;
    if (priority === 'normal') {
      low.remove(key);
      normal.add(key);
    } else if (!normal.since.has(key)) low.add(key);
  }

  take(): string | undefined {
    const priority = this.#nextPriority();
    const key = this.#lanes[priority].front;
    if (key === undefined) return undefined;
    this.#lastTaken = priority;
    this.#lanes[priority].remove(key);
    return key;
  }

  #nextPriority(): Priority {
    const { normal, low } = this.#lanes;
    if (normal.since.size === 0) return 'low';
    const since = low.front === undefined ? undefined : low.since.get(low.front);
    return this.#lastTaken === 'normal' && since !== undefined && performance.now() - since >= AGE_MS
      ? 'low'
      : 'normal';
  }
}
