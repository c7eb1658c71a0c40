import type { Change } from '../cache/store.ts';
import { type KubeObject, refOf } from '../core/api/object.ts';

const WINDOW_MS = 5000;
/** In one window. A rollout or an upgrade makes far fewer. */
const MAX_EDITS = 25;

/** Finds objects whose spec is edited without pause, so that what they wake is reconciled once in a window. */
export class HotObjects {
  /** The generation that each object had before its first edit in this window, by uid. */
  readonly #firstGenerations = new Map<string | undefined, number>();
  /** The keys that were found hot in this window, and in the one before. */
  #hot = [new Set<string>(), new Set<string>()];
  #windowEndsAt = 0;
  /** When each hot key may next run. */
  readonly #nextRuns = new Map<string, number>();

  /** Notes that a change wakes a key. */
  note(key: string, { previous, current }: Change<KubeObject>): void {
    const [before, now] = [previous?.metadata.generation, current?.metadata.generation];
    // An object of one namespace must not slow the keys of another.
    if (!before || !now || before === now || current?.metadata.namespace !== refOf(key).namespace) return;
    this.#turnWindow();
    const first = this.#firstGenerations.get(current?.metadata.uid) ?? before;
    this.#firstGenerations.set(current?.metadata.uid, first);
    if (now - first > MAX_EDITS) this.#hot[0]?.add(key);
  }

  /**
   * How long a key must wait, or 0, which counts as a run. It holds whatever has queued the key: each reconcile acts on
   * the latest edit, and so causes the next event, conflict or requeue.
   */
  admit(key: string): number {
    this.#turnWindow();
    if (!this.#hot.some((keys) => keys.has(key))) return 0;
    const waitMs = Math.max(0, (this.#nextRuns.get(key) ?? 0) - performance.now());
    if (waitMs === 0) this.#nextRuns.set(key, performance.now() + WINDOW_MS);
    return waitMs;
  }

  #turnWindow(): void {
    const now = performance.now();
    if (now < this.#windowEndsAt) return;
    this.#hot = [new Set(), ...this.#hot.slice(0, now < this.#windowEndsAt + WINDOW_MS ? 1 : 0)];
    this.#firstGenerations.clear();
    for (const [key, at] of this.#nextRuns) if (at < now) this.#nextRuns.delete(key);
    this.#windowEndsAt = now + WINDOW_MS;
  }
}
