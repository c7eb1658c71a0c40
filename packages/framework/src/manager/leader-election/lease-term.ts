/** Where each time stands in {@link LeaseTerm.times}. */
const SLOTS = { heldUntil: 0, aliveAt: 1 };

/** Unlike `performance.now()`, this clock reads the same in every thread. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/** The time now, as a Lease holds it. MicroTime needs six decimals. */
export function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

/** How long this process may still act as the leader, in memory that the standby renewer's thread shares. */
export class LeaseTerm {
  readonly times: BigInt64Array;

  /** Given another thread's `times`, it is that same term. */
  constructor(times: BigInt64Array = new BigInt64Array(new SharedArrayBuffer(2 * BigInt64Array.BYTES_PER_ELEMENT))) {
    this.times = times;
  }

  get endsAt(): number {
    return Number(Atomics.load(this.times, SLOTS.heldUntil));
  }

  /** Zero or less once the term is over. */
  get remainingMs(): number {
    return this.endsAt - monotonicMs();
  }

  /** The time since the main thread's last {@link beat}. */
  get silentMs(): number {
    return monotonicMs() - Number(Atomics.load(this.times, SLOTS.aliveAt));
  }

  /** Never shortens the term: a reply that was read late may be older than the other thread's renewal. */
  extendTo(time: number): void {
    const until = BigInt(Math.floor(time));
    for (let known = 0n; known < until;) {
      const found = Atomics.compareExchange(this.times, SLOTS.heldUntil, known, until);
      if (found === known) return;
      known = found;
    }
  }

  /** Does nothing if the other thread has moved the end meanwhile, since it may have ended the term. */
  moveEnd(from: number, to: number): void {
    Atomics.compareExchange(this.times, SLOTS.heldUntil, BigInt(from), BigInt(Math.floor(to)));
  }

  end(): void {
    Atomics.store(this.times, SLOTS.heldUntil, 0n);
  }

  /** Shows that the main thread is not hung. */
  beat(): void {
    Atomics.store(this.times, SLOTS.aliveAt, BigInt(monotonicMs()));
  }
}
