/** Decides how long a key waits before it is tried again. */
export interface RateLimiter {
  /** Counts one more failure, and returns the delay in milliseconds. */
  delayFor(key: string): number;
  /** Clears the key's failures. */
  forget(key: string): void;
}

/** Doubles each key's delay from `baseMs` up to `maxMs`. It remembers a key until `forget`. */
export function exponentialBackoff(baseMs: number, maxMs: number): RateLimiter {
  const failures = new Map<string, number>();
  return {
    delayFor(key) {
      const earlier = failures.get(key) ?? 0;
      failures.set(key, earlier + 1);
      return Math.min(baseMs * 2 ** earlier, maxMs);
    },
    forget: (key) => void failures.delete(key),
  };
}

/** Lets `burst` through at once and then `perSecond`, over all keys together. */
export function tokenBucket(perSecond: number, burst: number): RateLimiter {
  let tokens = burst;
  let refilledAt = performance.now();
  return {
    delayFor() {
      const now = performance.now();
      tokens = Math.min(burst, tokens + ((now - refilledAt) / 1000) * perSecond) - 1;
      refilledAt = now;
      return tokens >= 0 ? 0 : (-tokens / perSecond) * 1000;
    },
    forget: () => {},
  };
}

/** 5 ms, doubling to 1000 s. */
export function keyBackoff(): RateLimiter {
  return exponentialBackoff(5, 1_000_000);
}

/** client-go's default: the slower of {@link keyBackoff}, and 10 a second after a burst of 100. */
export function defaultRateLimiter(): RateLimiter {
  const [perKey, overall] = [keyBackoff(), tokenBucket(10, 100)];
  return { ...perKey, delayFor: (key) => Math.max(perKey.delayFor(key), overall.delayFor(key)) };
}
