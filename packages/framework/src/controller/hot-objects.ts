import type { Change } from '../cache/store.ts';
import { type KubeObject, refOf } from '../core/api/object.ts';

/** An object may be edited this many times at once, and once a second beyond that. Rollouts and upgrades need far fewer. */
const BURST = 20;
const EDIT_MS = 1000;
const INTERVAL_MS = 5000;

/** Finds objects whose spec is edited without pause, so that what they wake is reconciled only at an interval. */
export class HotObjects {
  /** By uid: the last edit that was counted, and when the object will have its whole burst again. */
  readonly #edits = new Map<string | undefined, { generation: number; refilledAt: number }>();
  readonly #hotKeys = new Map<string, { until: number; nextRunAt: number }>();
  #sweptAt = 0;

  /** Notes that a change wakes a key. */
  note(key: string, { previous, current, origin }: Change<KubeObject>): void {
    const { uid, namespace, generation } = current?.metadata ?? {};
    if (origin || !previous || !generation || generation === previous.metadata.generation) return;
    // An object of one namespace must not slow the keys of another.
    if (namespace !== refOf(key).namespace) return;
    const now = performance.now();
    this.#sweep(now);
    const known = this.#edits.get(uid);
    const owedMs = Math.max(0, (known?.refilledAt ?? 0) - now) + (known?.generation === generation ? 0 : EDIT_MS);
    this.#edits.set(uid, { generation, refilledAt: now + Math.min(owedMs, BURST * EDIT_MS + INTERVAL_MS) });
    if (owedMs > BURST * EDIT_MS)
      this.#hotKeys.set(key, { nextRunAt: 0, ...this.#hotKeys.get(key), until: now + INTERVAL_MS });
  }

  /**
   * How long a key must wait, or 0, which counts as a run. It holds whatever has queued the key: each reconcile acts on
   * the latest edit, and so causes the next event, conflict or requeue.
   */
  admit(key: string): number {
    const [hot, now] = [this.#hotKeys.get(key), performance.now()];
    if (!hot || now >= hot.until) return 0;
    if (now < hot.nextRunAt) return hot.nextRunAt - now;
    hot.nextRunAt = now + INTERVAL_MS;
    return 0;
  }

  #sweep(now: number): void {
    if (now < this.#sweptAt + INTERVAL_MS) return;
    this.#sweptAt = now;
    for (const [uid, { refilledAt }] of this.#edits) if (refilledAt < now) this.#edits.delete(uid);
    for (const [key, { until }] of this.#hotKeys) if (until < now) this.#hotKeys.delete(key);
  }
}
