import type { Write } from '../client/client.ts';
import { groupKindOf } from '../core/api/group-kind.ts';
import { keyOf, type ObjectRef } from '../core/api/object.ts';
import type { EventInfo } from '../status/event-recorder.ts';
import { type Actor, MAX_RECONCILES, type Rehearsal } from './rehearsal.ts';

/** An object that was applied or reconciled, and what came of that. */
export interface Subject {
  kind: { kind: string; group: string };
  ref: ObjectRef;
  calls: Set<string>;
  events: Map<string, EventInfo>;
  /** How each controller's last reconcile ended. A file's own refusal has no controller. */
  endings: Map<Actor | undefined, { failure?: { error: unknown }; requeueMs?: number; isRestless?: boolean }>;
}

export const idOf = (kind: Subject['kind'], ref: ObjectRef): string => `${groupKindOf(kind)} ${keyOf(ref)}`;

/** Reconciles objects in a dry run, and then those that their writes would wake, until all are at rest. */
export class Cascade {
  readonly subjects = new Map<string, Subject>();
  /** For each object that a reconcile wrote, the subject for which that first happened. */
  readonly authors = new Map<string, Subject>();
  readonly #rehearsal: Rehearsal;
  readonly #queue = new Map<string, { actor: Actor; ref: ObjectRef }>();
  readonly #counts = new Map<string, number>();
  /** The last state of each object that was written. */
  readonly #versions = new Map<string, string>();

  constructor(rehearsal: Rehearsal) {
    this.#rehearsal = rehearsal;
    for (const actor of rehearsal.actors) actor.runner.follow((ref) => this.wake(actor, ref));
  }

  subjectFor(kind: Subject['kind'], { name, namespace }: ObjectRef): Subject {
    const ref = { name, namespace };
    const blank: Subject = { kind, ref, calls: new Set(), events: new Map(), endings: new Map() };
    const subject = this.subjects.get(idOf(kind, ref)) ?? blank;
    this.subjects.set(idOf(kind, ref), subject);
    return subject;
  }

  wake(actor: Actor, ref: ObjectRef): void {
    this.#queue.set(`${this.#rehearsal.actors.indexOf(actor)} ${keyOf(ref)}`, { actor, ref });
  }

  /** Takes in a write that the cache has observed. A file's has no `author`. Returns whether it left a new state. */
  wrote(write: Write, author?: Subject): boolean {
    const id = idOf(write.kind, 'ref' in write ? write.ref : write.object.metadata);
    const version = 'ref' in write ? 'deleted' : write.object.metadata.resourceVersion;
    const isNew = this.#versions.get(id) !== version;
    this.#versions.set(id, version);
    if (author && !this.authors.has(id)) this.authors.set(id, author);
    this.#rehearsal.cache.announce(write);
    return isNew;
  }

  async settle(): Promise<void> {
    // A Map's iterator also sees the entries that are added meanwhile.
    for (const [job, { actor, ref }] of this.#queue) {
      this.#queue.delete(job);
      const subject = this.subjectFor(actor.controller.kind, ref);
      const count = this.#counts.get(job) ?? 0;
      this.#counts.set(job, count + 1);
      if (count < MAX_RECONCILES) await this.#reconcile(actor, subject);
      else subject.endings.set(actor, { ...subject.endings.get(actor), isRestless: true });
    }
  }

  async #reconcile(actor: Actor, subject: Subject): Promise<void> {
    const { writes, calls, events, failure, requeueMs } = await this.#rehearsal.reconcile(actor, subject.ref);
    for (const call of calls) subject.calls.add(call);
    // A failure that a retry has cured is no warning, and one that stays is shown as such.
    if (!failure) for (const event of events) subject.events.set(event.reason + event.message, event);
    subject.endings.set(actor, { failure, requeueMs });
    const hasProgressed = writes.filter((write) => this.wrote(write, subject)).length > 0;
    // With nothing changed, the next reconcile would only do the same.
    if (hasProgressed && (failure || requeueMs !== undefined)) this.wake(actor, subject.ref);
  }
}
