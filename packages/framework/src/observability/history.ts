// What `ballast why` shows: each object's last reconciles. It holds only text, so no object stays alive for it.

/** One reconcile, in words that name fields and never give their values. */
interface Story {
  controller: string;
  causes: string[];
  writes: string[];
  outcome: string;
}

/** Asks about one object. `kind` is as in `Widget.example.com`. */
export interface HistoryQuery {
  kind: string;
  key: string;
}

/** What a controller is doing about one object now. */
export interface Activity {
  controller: string;
  /** What woke the reconcile that is under way, and when it began. */
  running?: { at: number; causes: string[] };
  /** What has asked for the next one. */
  waiting?: string[];
}

/** What one process knows of an object. Times are in milliseconds since 1970. */
interface HistoryReply {
  startedAt: number;
  /** Objects whose last reconcile was no later than this may have been dropped whole. */
  droppedUntil?: number;
  /** How many of this object's reconciles came before those in `runs`. */
  dropped: number;
  /** Each `story` is a {@link Story} as JSON. */
  runs: Entry['runs'];
  /** One for each controller that runs here for this object. */
  controllers: Activity[];
}

interface Timing {
  at: number;
  ms: number;
  /** Above 1 for reconciles in a row that were alike and wrote nothing. The times are the last one's. */
  count: number;
}

interface Entry {
  runs: (Timing & { story: string })[];
  dropped: number;
  bytes: number;
}

const MAX_RUNS = 10;
const MAX_BYTES = { eventful: 384 * 1024, routine: 64 * 1024 };
/** About what V8 needs beside the text. */
const OVERHEAD = { entry: 360, run: 110 };

/** Objects' entries, the one with the oldest reconcile first. */
class Shelf {
  droppedUntil = 0;
  readonly entries = new Map<string, Entry>();
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  take(id: string): Entry | undefined {
    const entry = this.entries.get(id);
    if (entry && this.entries.delete(id)) this.#bytes -= entry.bytes;
    return entry;
  }

  put(id: string, entry: Entry): void {
    entry.bytes = entry.runs.reduce((sum, { story }) => sum + story.length + OVERHEAD.run, id.length + OVERHEAD.entry);
    this.entries.set(id, entry);
    this.#bytes += entry.bytes;
    while (this.#bytes > this.#maxBytes) {
      const [oldest = id] = this.entries.keys();
      this.droppedUntil = Math.max(this.droppedUntil, this.take(oldest)?.runs.at(-1)?.at ?? 0);
    }
  }
}

/** One process's last reconciles, in bounded memory. */
export class History {
  /** How many causes the controllers hold for reconciles that have not begun. They share one limit. */
  waitingCauses = 0;
  /** Each controller that is running adds itself. */
  readonly controllers = new Set<(query: HistoryQuery) => Activity | undefined>();
  readonly #startedAt = Date.now();
  readonly #eventful = new Shelf(MAX_BYTES.eventful);
  /** Objects to which nothing has happened. Kept apart, or one resync of them would push out all the others. */
  readonly #routine = new Shelf(MAX_BYTES.routine);

  add(
    { kind, key }: HistoryQuery,
    told: Story,
    { at, ms, isRoutine }: Omit<Timing, 'count'> & { isRoutine: boolean },
  ): void {
    const [id, story] = [`${kind} ${key}`, JSON.stringify(told)];
    const eventful = this.#eventful.take(id);
    const entry = eventful ?? this.#routine.take(id) ?? { runs: [], dropped: 0, bytes: 0 };
    const last = entry.runs.at(-1);
    if (last?.story === story && told.writes.length === 0) Object.assign(last, { at, ms, count: last.count + 1 });
    else entry.runs.push({ story, at, ms, count: 1 });
    if (entry.runs.length > MAX_RUNS) entry.dropped += entry.runs.shift()?.count ?? 0;
    (eventful || !isRoutine ? this.#eventful : this.#routine).put(id, entry);
  }

  about(query: HistoryQuery): HistoryReply {
    const id = `${query.kind} ${query.key}`;
    const { runs = [], dropped = 0 } = this.#eventful.entries.get(id) ?? this.#routine.entries.get(id) ?? {};
    return {
      startedAt: this.#startedAt,
      droppedUntil: Math.max(this.#eventful.droppedUntil, this.#routine.droppedUntil) || undefined,
      dropped,
      runs,
      controllers: [...this.controllers].flatMap((activityOf) => activityOf(query) ?? []),
    };
  }
}
