import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { isConflict, isNotFound } from '../../client/api-error.ts';
import type { Client } from '../../client/client.ts';
import { Lease } from '../../core/api/kinds.ts';
import { messageOf } from '../../core/values/errors.ts';
import { pause } from '../../process/wait.ts';
import { LeaseTerm, microTime, monotonicMs } from './lease-term.ts';
import { StandbyRenewer } from './standby-renewer.ts';

/** Which Lease, and how often. The defaults are those of Kubernetes' own components. */
export interface LeaseOptions {
  name: string;
  namespace: string;
  /** How long others wait for a silent holder. Default: 15 s. */
  durationMs?: number;
  /** How long a holder goes on without a renewal. Default: 10 s. */
  renewDeadlineMs?: number;
  /** How often the holder renews, and the longest that others wait between looks. Default: 2 s. */
  retryMs?: number;
  /** How long renewals go on while the main thread is blocked. Past that it counts as hung. Default: 60 s. */
  maxBlockedMs?: number;
  /** Labels and annotations that are put on the Lease on taking it. */
  marks?: Partial<Record<'labels' | 'annotations', Record<string, string>>>;
}

/** Another process may now be the leader. Each write throws it from then on, and so does `Manager.run`. */
export class LeaseLostError extends Error {
  override readonly name = 'LeaseLostError';
}

/** Whether a lease may be taken. Its `renewTime` is ignored: a clock offset would give two leaders. */
export function isLeaseFree({ spec }: Lease, identity: string, unchangedMs: number): boolean {
  const { holderIdentity, leaseDurationSeconds = 0 } = spec ?? {};
  return !holderIdentity || holderIdentity === identity || unchangedMs > leaseDurationSeconds * 1000;
}

/** Holds a Lease for one process at a time. It trusts only its own monotonic clock, so clock offsets do no harm. */
export class LeaderElector {
  readonly identity = `${hostname()}_${randomUUID()}`;
  readonly #client: Client;
  readonly #options: Required<LeaseOptions>;
  readonly #log: Logger;
  /** The Lease as we last saw it, and when we first saw that version. */
  #seen: { lease: Lease; since: number } | undefined;
  readonly #term = new LeaseTerm();

  constructor(client: Client, options: LeaseOptions, log: Logger) {
    const { name, namespace, maxBlockedMs = 60_000, marks = {} } = options;
    const { durationMs = 15_000, renewDeadlineMs = 10_000, retryMs = 2000 } = options;
    if (!(durationMs > renewDeadlineMs && renewDeadlineMs > 1.2 * retryMs && retryMs > 0)) {
      throw new Error('Leader election needs durationMs > renewDeadlineMs > 1.2 x retryMs > 0');
    }
    this.#client = client;
    this.#options = { name, namespace, durationMs, renewDeadlineMs, retryMs, maxBlockedMs, marks };
    this.#log = log;
  }

  /** Read from the clock each time, so that a process which was frozen knows at once on waking. */
  get isLeader(): boolean {
    return this.#term.remainingMs > 0;
  }

  /**
   * Waits for the lease, and runs `work` while renewing it. The signal given to `work` aborts when `signal` does or
   * the lease is lost. The lease is released only after `work` has returned. Throws if the lease was lost.
   */
  async lead(work: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { name, renewDeadlineMs } = this.#options;
    while (!signal.aborted && !(await this.#acquire(renewDeadlineMs))) await pause(this.#nextTryInMs(), signal);
    if (!this.isLeader) return;
    this.#log.info({ lease: name }, 'Became the leader');

    const [lost, finished] = [new AbortController(), new AbortController()];
    const held = { ...this.#options, identity: this.identity };
    const standby = new StandbyRenewer(this.#client.connection, held, this.#term, this.#log);
    const renewing = this.#renew(standby, finished.signal).then(() => {
      if (!finished.signal.aborted) lost.abort(new LeaseLostError(`Could not renew the lease ${name} in time`));
    });
    try {
      await standby.refresh();
      await work(AbortSignal.any([signal, lost.signal]));
    } finally {
      finished.abort();
      await Promise.all([renewing, standby.stop()]);
      await this.#release();
    }
    lost.signal.throwIfAborted();
  }

  /** A silent holder's lease is tried the moment that it ends, and not at the next look after that. */
  #nextTryInMs(): number {
    const { lease, since = 0 } = this.#seen ?? {};
    const leftMs = since + (lease?.spec?.leaseDurationSeconds ?? 0) * 1000 - performance.now();
    return Math.min(this.#options.retryMs * (0.5 + Math.random() / 2), leftMs > 0 ? leftMs + 1 : Infinity);
  }

  async #renew(standby: StandbyRenewer, finished: AbortSignal): Promise<void> {
    const { retryMs, renewDeadlineMs } = this.#options;
    for (let began = monotonicMs(); ;) {
      await pause(Math.max(0, Math.min(began + retryMs - monotonicMs(), this.#term.remainingMs)), finished);
      if (finished.aborted || !this.isLeader) return;
      began = monotonicMs();
      // A request that is never answered must leave time for another.
      if (await this.#acquire(Math.min(this.#term.remainingMs, renewDeadlineMs / 2))) void standby.refresh();
    }
  }

  /** Takes or renews the lease, if it may. The deadline counts from before the request was sent. */
  async #acquire(timeoutMs: number): Promise<boolean> {
    const { name, renewDeadlineMs } = this.#options;
    const client = this.#client.scoped({ signal: AbortSignal.timeout(Math.max(1, Math.ceil(timeoutMs))) });
    const began = monotonicMs();
    try {
      const written = (await this.#renewUnread(client)) ?? (await this.#readAndTake(client));
      if (!written) {
        this.#term.end();
        return false;
      }
      this.#seen = { lease: written, since: performance.now() };
      this.#term.extendTo(began + renewDeadlineMs);
      return this.isLeader;
    } catch (error) {
      if (!isConflict(error)) this.#log.warn({ lease: name, error: messageOf(error) }, 'Could not acquire the lease');
      return false;
    }
  }

  /** One request in place of two, which counts when the server is slow. It is refused if the Lease has changed. */
  async #renewUnread(client: Client): Promise<Lease | undefined> {
    const lease = this.#seen?.lease;
    if (lease?.spec?.holderIdentity !== this.identity) return undefined;
    try {
      return await client.update(Lease, { ...lease, spec: this.#nextSpec(lease) });
    } catch (error) {
      if (isConflict(error) || isNotFound(error)) return undefined;
      throw error;
    }
  }

  /** Gives nothing if another holds it. */
  async #readAndTake(client: Client): Promise<Lease | undefined> {
    const { name, namespace, marks } = this.#options;
    const lease = await client.get(Lease, { name, namespace });
    const spec = this.#nextSpec(lease);
    if (!lease) return client.create(Lease, { metadata: { name, namespace, ...marks }, spec });
    const labels = { ...lease.metadata.labels, ...marks.labels };
    const annotations = { ...lease.metadata.annotations, ...marks.annotations };
    const metadata = { ...lease.metadata, labels, annotations };
    return this.#mayTake(lease) ? client.update(Lease, { ...lease, metadata, spec }) : undefined;
  }

  #mayTake(lease: Lease): boolean {
    const now = performance.now();
    if (this.#seen?.lease.metadata.resourceVersion !== lease.metadata.resourceVersion)
      this.#seen = { lease, since: now };
    return isLeaseFree(lease, this.identity, now - this.#seen.since);
  }

  #nextSpec(lease: Lease | undefined): Lease['spec'] {
    const now = microTime();
    const ours = lease?.spec?.holderIdentity === this.identity;
    return {
      holderIdentity: this.identity,
      leaseDurationSeconds: Math.ceil(this.#options.durationMs / 1000),
      acquireTime: ours ? lease.spec?.acquireTime : now,
      renewTime: now,
      leaseTransitions: (lease?.spec?.leaseTransitions ?? 0) + (lease && !ours ? 1 : 0),
    };
  }

  async #release(): Promise<void> {
    const held = this.isLeader;
    this.#term.end();
    if (!held) return;
    const client = this.#client.scoped({ signal: AbortSignal.timeout(this.#options.renewDeadlineMs / 2) });
    try {
      // The last renewal may have been the standby's, or one whose reply was lost.
      const lease = await client.get(Lease, this.#options);
      if (lease?.spec?.holderIdentity !== this.identity) return;
      await client.update(Lease, { ...lease, spec: { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 } });
    } catch (error) {
      this.#log.warn({ error: messageOf(error) }, 'Could not release the lease');
    }
  }
}
