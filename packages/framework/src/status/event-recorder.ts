import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { ApiError, isConflict, isNotFound } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { Event } from '../core/api/kinds.ts';
import type { KubeObject } from '../core/api/object.ts';
import { messageOf } from '../core/values/errors.ts';
import { timestamp } from '../core/values/time.ts';
import { pause } from '../process/wait.ts';
import { EventLimiter } from './event-limiter.ts';

/** What happened to an object. */
export interface EventInfo {
  type: 'Normal' | 'Warning';
  /** A CamelCase word. */
  reason: string;
  message: string;
}

/** Identical notes about one object, which share one Event. */
interface Series {
  note: EventInfo;
  involvedObject: { apiVersion: string; kind: string; name: string; namespace?: string; uid: string };
  name: string;
  count: number;
  firstTimestamp: string;
  created: boolean;
}

const MAX_QUEUED = 1000;
const MAX_REMEMBERED = 4096;
const MAX_MESSAGE_LENGTH = 1024;
const TRIES = 12;

/** Sends events in the background. Recording never blocks or fails; past 1000 unsent events, new ones are dropped. */
export class EventRecorder {
  readonly #client: Client;
  readonly #component: string;
  readonly #log: Logger;
  readonly #stop = new AbortController();
  readonly #series = new Map<string, Series>();
  readonly #queued = new Set<Series>();
  readonly #limiter = new EventLimiter();
  #sending: Promise<void> | undefined;

  constructor(client: Client, component: string, log: Logger) {
    this.#client = client.scoped({ signal: this.#stop.signal });
    this.#component = component;
    this.#log = log;
  }

  /** A repeat of an earlier note raises the count of its Event. Past its object's allowance, a note is not sent. */
  record({ apiVersion, kind, metadata }: KubeObject, note: EventInfo): void {
    if (this.#queued.size >= MAX_QUEUED) return;
    const id = JSON.stringify([metadata.uid, note.type, note.reason, note.message]);
    const series = this.#series.get(id) ?? {
      note: { ...note, message: note.message.slice(0, MAX_MESSAGE_LENGTH) },
      involvedObject: { apiVersion, kind, name: metadata.name, namespace: metadata.namespace, uid: metadata.uid },
      name: `${metadata.name.slice(0, 200)}.${randomBytes(8).toString('hex')}`,
      count: 0,
      firstTimestamp: timestamp(),
      created: false,
    };
    series.count++;
    this.#series.delete(id);
    this.#series.set(id, series);
    if (this.#series.size > MAX_REMEMBERED) this.#series.delete(this.#series.keys().next().value ?? '');
    // By type too, so that chatter cannot silence a Warning.
    if (this.#queued.has(series) || !this.#limiter.allows(`${metadata.uid} ${note.type}`)) return;
    this.#queued.add(series);
    this.#sending ??= this.#sendAll();
  }

  /** Gives unsent events up to `graceMs`, and then stops for good. */
  async close(graceMs = 1000): Promise<void> {
    await Promise.race([this.#sending, pause(graceMs, this.#stop.signal)]);
    this.#stop.abort();
    await this.#sending;
  }

  async #sendAll(): Promise<void> {
    for (const series of this.#queued) {
      this.#queued.delete(series);
      await this.#sendWithRetries(series);
    }
    this.#sending = undefined;
  }

  async #sendWithRetries(series: Series): Promise<void> {
    for (let attempt = 1; !this.#stop.signal.aborted; attempt++) {
      try {
        await this.#send(series);
        return;
      } catch (error) {
        // The Event expired, or an earlier create worked and its reply was lost.
        const mistaken = series.created ? isNotFound(error) : isConflict(error);
        if (mistaken) series.created = !series.created;
        if (attempt === TRIES || (!mistaken && error instanceof ApiError && error.status < 500)) {
          this.#log.debug({ reason: series.note.reason, error: messageOf(error) }, 'Dropped an event');
          return;
        }
        if (!mistaken) await pause(1000 * attempt, this.#stop.signal);
      }
    }
  }

  async #send(series: Series): Promise<void> {
    const { note, involvedObject, name, count, firstTimestamp } = series;
    const metadata = { name, namespace: involvedObject.namespace ?? 'default' };
    const progress = { count, lastTimestamp: timestamp() };
    const source = { component: this.#component };
    if (series.created) await this.#client.patch(Event, metadata, progress);
    else await this.#client.create(Event, { metadata, involvedObject, source, firstTimestamp, ...note, ...progress });
    series.created = true;
  }
}
