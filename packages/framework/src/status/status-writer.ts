import { hasStatus } from '../client/api-error.ts';
import { type Condition, conditionsOf, type ConditionUpdate, withCondition } from '../core/api/conditions.ts';
import type { KubeObject } from '../core/api/object.ts';
import { type Union, unionOf } from '../core/api/union.ts';
import { fieldsOf, jsonEqual, mergePatch } from '../core/values/json.ts';
import { patchLatest, type Target } from './patch-latest.ts';
import { rejectedFields, type StatusField, withStoredField } from './rejected-fields.ts';

/** The type of an object's status. */
export type StatusOf<T> = T extends { status?: infer Status } ? NonNullable<Status> : never;

type Fields = Record<string, unknown>;
type Edit = (status: Fields, stored: Fields) => Fields;

/** Collects changes to one object's status, and writes them together if they change anything. */
export class StatusWriter<T extends KubeObject> {
  readonly #target: Target<T>;
  readonly #generation: number | undefined;
  readonly #mayWrite: () => boolean;
  #edits: Edit[] = [];
  readonly #tentative = new WeakSet<Edit>();
  #stamps: Fields = {};
  readonly #mentioned: string[] = [];
  #staleInMs: number | undefined;

  constructor(target: Target<T>, mayWrite: () => boolean = () => true) {
    this.#target = { ...target };
    this.#generation = target.object.metadata.generation;
    this.#mayWrite = mayWrite;
  }

  /** Replaces the given fields and keeps the others. `undefined` removes a field. */
  set(fields: Partial<StatusOf<T>>): void {
    this.#edits.push((status) => ({ ...status, ...fields }));
  }

  /** Like {@link set}, but only if the status changes in some other way. For a "last updated" time. */
  setOnChange(fields: Partial<StatusOf<T>>): void {
    this.#stamps = { ...this.#stamps, ...fields };
  }

  /** Sets a condition, stamped with the generation that is being reconciled. */
  condition(update: ConditionUpdate): void {
    this.#mentioned.push(update.type);
    this.#edits.push((status, stored) => this.#withCondition(status, stored, update));
  }

  /** Sets a condition that sums up the others, other writers' too. A controller's `unions` option calls it. */
  union(union: Union): void {
    this.#edits.push((status, stored) => {
      const { condition, changesInMs } = unionOf(union, conditionsOf(status));
      if (changesInMs !== undefined) this.#staleInMs = Math.min(changesInMs, this.#staleInMs ?? Infinity);
      return this.#withCondition(status, stored, condition);
    });
  }

  /** After a save: how soon a union's inertia runs out, if it is hiding a bad condition. */
  get staleInMs(): number | undefined {
    return this.#staleInMs;
  }

  /** Whether this writer has set or removed a condition of this type. */
  mentions(type: string): boolean {
    return this.#mentioned.includes(type);
  }

  /** A condition as it would be saved now. */
  conditionOf(type: string): Condition | undefined {
    return conditionsOf(edited(statusOf(this.#target.object), this.#edits)).find((one) => one.type === type);
  }

  /** For a condition that is there only while something is amiss: True with `problem`, and removed without one. */
  flag(type: string, problem: { reason: string; message?: string } | undefined): void {
    if (problem) this.condition({ type, status: true, ...problem });
    else this.removeCondition(type);
  }

  removeCondition(type: string): void {
    this.#mentioned.push(type);
    this.#edits.push((status) => {
      const conditions = conditionsOf(status);
      const kept = conditions.filter((condition) => condition.type !== type);
      return kept.length === conditions.length ? status : { ...status, conditions: kept };
    });
  }

  /** Makes changes that claim success, and so are left out if the server refuses any other part of the status. */
  unlessRefused(change: () => void): void {
    const start = this.#edits.length;
    change();
    for (const edit of this.#edits.slice(start)) this.#tentative.add(edit);
  }

  /** Records that this generation has been handled. */
  observeGeneration(): void {
    this.#edits.push((status) => ({ ...status, observedGeneration: this.#generation }));
  }

  /**
   * Writes the changes so far. A controller calls it after each reconcile; call it yourself when a fact must be
   * stored before the next step. After a conflict the changes are made again on the newer status. If the server
   * refuses a field or a condition, the rest is stored, and then this throws.
   */
  async save(): Promise<void> {
    if (this.#edits.length === 0 || !this.#mayWrite()) return;
    const edits = this.#edits.splice(0);
    try {
      await this.#write(edits, []);
    } catch (error) {
      // What the server has refused would only be refused again.
      if (!hasStatus(error, 400, 422) && !(error instanceof StatusRejected)) this.#edits.unshift(...edits);
      throw error;
    }
  }

  async #write(edits: readonly Edit[], refused: readonly StatusField[]): Promise<void> {
    let sent: Fields = {};
    const patchFor = (latest: T): { status: unknown } | undefined => {
      const before = statusOf(latest);
      const accepted = (status: Fields): Fields =>
        refused.reduce((rest, part) => withStoredField(rest, before, part), status);
      const after = accepted(edited(before, edits));
      if (jsonEqual(before, after)) return undefined;
      sent = accepted({ ...after, ...this.#stamps });
      return { status: mergePatch(before, sent) };
    };
    try {
      this.#target.object =
        (await patchLatest(this.#target, patchFor, { subresource: 'status' })) ?? this.#target.object;
    } catch (cause) {
      const parts = rejectedFields(cause, sent).filter((part) => !refused.some((known) => jsonEqual(known, part)));
      if (parts.length === 0) throw cause;
      const rest = edits.filter((edit) => !this.#tentative.has(edit));
      await this.#write(rest, [...refused, ...parts, { field: 'observedGeneration' }]);
      const fields = [...new Set(parts.map(({ field }) => `status.${field}`))].join(', ');
      throw new StatusRejected(`The status was stored without the change to ${fields}. Correct its value`, { cause });
    }
  }

  /** `lastTransitionTime` follows the stored condition. Otherwise one that flips twice in a run would write each run. */
  #withCondition(status: Fields, stored: Fields, update: ConditionUpdate): Fields {
    const old = conditionsOf(stored).find(({ type }) => type === update.type);
    const current = conditionsOf(status).map((condition) => (condition.type === old?.type ? old : condition));
    return { ...status, conditions: withCondition(current, { observedGeneration: this.#generation, ...update }) };
  }
}

class StatusRejected extends Error {
  override readonly name = 'StatusRejected';
}

function statusOf(object: KubeObject): Fields {
  return fieldsOf(fieldsOf(object).status);
}

function edited(stored: Fields, edits: readonly Edit[]): Fields {
  return edits.reduce((status, edit) => edit(status, stored), stored);
}
