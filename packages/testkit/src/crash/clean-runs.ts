import { messageOf } from '@ballast/framework';
import { Expectation } from './expectation.ts';
import { type Checkpoint, labelOf, type Lens, stateOf } from './fields.ts';
import { type Named, Names } from './names.ts';
import { DELETION, type Player, type Run } from './player.ts';
import { CrashTestFailure } from './report.ts';
import type { Stage, Write } from './stage.ts';

/** A write or a read that every clean run makes. */
export interface PlannedWrite {
  write: Write;
  /** Such as `step 1: apply ConfigMap small`, with `(2)` after it for a repeat. */
  title: string;
  /** Whether it may not come in another run, since that depends on timing. */
  mayMiss: boolean;
}

/** The runs with no fault, and what they teach. */
export class CleanRuns {
  lens: Lens;
  readonly #stage: Stage;
  readonly #player: Player;
  readonly #runs: Run[] = [];
  #authored: Stage['authored'] = [];
  #expectation = new Expectation([], []);

  constructor(stage: Stage, player: Player, lens: Pick<Lens, 'namespace' | 'ignore'>) {
    this.#stage = stage;
    this.#player = player;
    this.lens = { ...lens, names: new Names(stage.world.generated, []), uids: stage.world.uids };
  }

  get count(): number {
    return this.#runs.length;
  }

  /** Plays one more. It throws if the scenario ends in a failure, or if the runs leave different objects. */
  async add(lastStep: string): Promise<void> {
    const atRest = async (): Promise<boolean> => {
      const failing = this.#stage.phase === lastStep ? await this.#stage.failing() : [];
      if (failing.length === 0) return false;
      throw new CrashTestFailure(
        'With no fault at all, the scenario ends with a reconcile that fails:',
        failing.map(([object, error]) => `${object}: ${messageOf(error)}`),
        'Add what it needs to the steps, or to the rights of its controller.',
      );
    };
    this.#runs.push(await this.#player.play({ atRest }));
    this.#authored = [...this.#stage.authored];
    this.lens = { ...this.lens, names: new Names(this.#stage.world.generated, this.#runs.map(namesIn)) };
    const states = this.#runs.map(({ checkpoints }) => checkpoints.map((one) => stateOf(one, this.lens)));
    this.#expectation = new Expectation(this.#runs[0]?.checkpoints.map(({ phase }) => phase) ?? [DELETION], states);
    const unsteady = this.#expectation.unsteady();
    if (unsteady.length === 0) return;
    throw new CrashTestFailure(
      'Runs with no fault end differently, so there is nothing to compare with:',
      unsteady,
      'The usual cause is a variable at module level that remembers the last run, or work in the background that no step waits for.',
    );
  }

  /** How the last checkpoint of a run differs from theirs. */
  differences(checkpoints: readonly Checkpoint[]): string[] {
    return this.#expectation.differences(checkpoints.map((one) => stateOf(one, this.lens)));
  }

  /** The random values that the operator replaces in a later step. A Secret that the steps write is theirs. */
  regenerated(): string[] {
    const theirs = this.#authored.map((one) => labelOf(this.lens, one.kind.kind, one));
    return this.#expectation.regenerated((label) => theirs.includes(label));
  }

  describe({ verb, kind, name, namespace }: Write): string {
    return `${verb} ${labelOf(this.lens, kind.kind, { name, namespace })}`;
  }

  /** The title that a write has after these earlier ones. */
  titleOf(write: Write, earlier: readonly Write[]): string {
    const text = this.describe(write);
    const before = earlier.filter((other) => other.phase === write.phase && this.describe(other) === text).length;
    return `${write.phase}: ${text}${before > 0 ? ` (${before + 1})` : ''}`;
  }

  /** The first read of each object or list in each phase. Whether it is needed can depend on the cache. */
  reads(): PlannedWrite[] {
    const [first = new Map<string, Write[]>(), ...others] = this.#runs.map(({ reads }) =>
      Map.groupBy(reads, (read) => this.titleOf(read, [])),
    );
    return [...first].flatMap(([title, [write]]) =>
      write && others.every((run) => run.has(title)) ? [{ write, title, mayMiss: true }] : [],
    );
  }

  /** In the order of the first run. */
  writes(): PlannedWrite[] {
    const [first = [], ...others] = this.#runs.map(({ writes }) =>
      writes.map((write, index) => {
        const title = this.titleOf(write, writes.slice(0, index));
        return { write, title, mayMiss: title !== this.titleOf(write, []) };
      }),
    );
    return first.flatMap((one) => {
      const twins = others.flatMap((run) => run.find(({ title }) => title === one.title)?.write ?? []);
      const isAwaited = [one.write, ...twins].some((write) => write.isAwaited);
      return twins.length === others.length ? [{ ...one, write: { ...one.write, isAwaited } }] : [];
    });
  }
}

function namesIn({ checkpoints, writes }: Run): Named[] {
  return [
    ...checkpoints.flatMap(({ objects }) => objects.map(({ kind, metadata }): Named => [kind, metadata.name])),
    ...writes.map(({ kind, name }): Named => [kind.kind, name]),
  ];
}
