import { setImmediate as nextTurn } from 'node:timers/promises';
import { withRejectionHandler } from '../process/unhandled-rejections.ts';
import { MAX_DELAY_MS } from '../process/wait.ts';

/** What a {@link ReconcileCall} reports, beside its result. */
interface CallOptions {
  timeoutMs: number;
  /** It has lasted a minute, and its timeout is still ahead. */
  onSlow(): void;
  /** It did not return after its timeout, and is no longer waited for. */
  onStuck(): void;
  /** Work that it left behind has failed after its end. */
  onLateFailure(error: unknown): void;
}

/** The reason of a signal that a controller's `timeoutMs` aborted. */
export class ReconcileTimeout extends Error {
  override readonly name = 'ReconcileTimeout';
}

const SLOW_MS = 60_000;
/** How long a reconciler gets to return once its timeout has aborted its signal. */
const GRACE_MS = 1000;

/** A promise that knows whether anyone has waited for it. */
class Tracked<T> extends Promise<T> {
  isAwaited = false;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  override then<A = T, B = never>(
    fulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.isAwaited = true;
    return super.then(fulfilled, rejected);
  }
}

/** One call of an author's reconciler: its timeout, and the promises that it forgot to await. */
export class ReconcileCall {
  readonly #options: CallOptions;
  readonly #abort = new AbortController();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #rejected: { promise: { isAwaited: boolean }; error: unknown }[] = [];
  #timer: NodeJS.Timeout | undefined;
  #working: Promise<void> | undefined;
  #hasEnded = false;

  constructor(options: CallOptions) {
    this.#options = options;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Set while the reconciler has not returned, which can outlast {@link perform}. */
  get working(): Promise<void> | undefined {
    return this.#working;
  }

  abort(reason: unknown): void {
    this.#abort.abort(reason);
  }

  /** Calls the reconciler, and waits for all that it has begun. It stops waiting soon after the timeout. */
  perform(work: () => Promise<void> | void): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<undefined>();
    this.#startClock(reject);
    const end = (): void => {
      clearTimeout(this.#timer);
      [this.#working, this.#hasEnded] = [undefined, true];
    };
    this.#working = withRejectionHandler(this.fail, () => this.#finish(work).finally(end)).then(
      () => resolve(undefined),
      reject,
    );
    return promise;
  }

  /** Has the run wait for a call of the context, and fail with it if the reconciler does not await it. */
  track<T>(call: Promise<T>): Promise<T> {
    if (this.#hasEnded) return call;
    const promise = new Tracked<T>((resolve) => resolve(call));
    const settled: Promise<unknown> = promise
      .catch((error: unknown) => void this.#rejected.push({ promise, error }))
      .then(() => this.#pending.delete(settled));
    this.#pending.add(settled);
    promise.isAwaited = false;
    return promise;
  }

  /** Has the run wait for a request, so that its failure is not too late to count. */
  readonly waitFor = (request: Promise<unknown>): void => {
    const drop = (): boolean => this.#pending.delete(settled);
    const settled: Promise<unknown> = request.then(drop, drop);
    this.#pending.add(settled);
  };

  /** Fails the run with a rejection that nothing has handled. */
  readonly fail = (error: unknown): void => {
    if (this.#hasEnded) this.#options.onLateFailure(error);
    else this.#rejected.push({ promise: { isAwaited: false }, error });
  };

  async #finish(work: () => Promise<void> | void): Promise<void> {
    try {
      await work();
    } finally {
      while (this.#pending.size > 0) {
        await Promise.all(this.#pending);
        // Node reports an unhandled rejection only at the end of a turn.
        await nextTurn();
      }
    }
    const lost = this.#rejected.find(({ promise }) => !promise.isAwaited);
    if (lost) throw unawaitedError(lost.error);
  }

  #startClock(giveUp: (reason: unknown) => void): void {
    const { timeoutMs } = this.#options;
    const after = (ms: number, next: () => void): void => {
      if (ms <= MAX_DELAY_MS) this.#timer = setTimeout(next, ms);
    };
    const stuck = (): void => {
      this.#options.onStuck();
      giveUp(this.signal.reason);
    };
    const timeOut = (): void => {
      this.abort(new ReconcileTimeout(`The reconcile took more than ${timeoutMs} ms`));
      after(GRACE_MS, stuck);
    };
    const slow = (): void => {
      this.#options.onSlow();
      after(timeoutMs - SLOW_MS, timeOut);
    };
    after(Math.min(timeoutMs, SLOW_MS), timeoutMs > SLOW_MS ? slow : timeOut);
  }
}

/** The error for a failure that the reconciler never saw. */
export function unawaitedError(cause: unknown): Error {
  return new Error('A call that the reconciler did not await has failed', { cause });
}
