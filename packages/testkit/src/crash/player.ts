import { Discovery, isList, type Manifest, waitFor } from '@ballast/framework';
import { reconcileWhileStale } from './faults.ts';
import type { Checkpoint } from './fields.ts';
import { counts } from './restore.ts';
import type { CrashScenario, CrashStep } from './scenario.ts';
import type { Interference, Stage, Write } from './stage.ts';
import type { Found } from './world.ts';

export const DELETION = 'deletion';

export interface Run {
  checkpoints: Checkpoint[];
  writes: Write[];
  reads: Write[];
}

export interface Variation {
  interference?: Interference;
  /** The watch of one kind delivers nothing of one step, until the operator has acted on the rest. */
  late?: { phase: string; plural: string };
  /** Called at rest after each phase. The run ends if it returns true. */
  atRest?(checkpoints: Checkpoint[], objects: Found[]): Promise<boolean>;
}

export const phaseOf = (index: number): string => `step ${index + 1}`;

/** Plays a scenario's steps, and then deletes what they made. */
export class Player {
  readonly #stage: Stage;
  readonly #steps: readonly CrashStep[];
  readonly #outside: CrashScenario['outside'];
  readonly #namespace: string;
  readonly #discovery: Discovery;
  /** The phase in which each uid of this run was first seen. It shows an object that was deleted and made again. */
  readonly #madeIn = new Map<string, string>();

  constructor(stage: Stage, steps: readonly CrashStep[], outside: CrashScenario['outside'], namespace: string) {
    this.#stage = stage;
    this.#steps = steps;
    this.#outside = outside;
    this.#namespace = namespace;
    this.#discovery = new Discovery(stage.admin);
  }

  async play(variation: Variation = {}): Promise<Run> {
    const stage = this.#stage;
    await stage.begin(() => this.resetOutside(), variation.interference);
    await stage.idle();
    this.#madeIn.clear();
    const checkpoints: Checkpoint[] = [];
    const result = (): Run => ({ checkpoints, writes: [...stage.writes], reads: [...stage.reads] });
    const endsHere = async (objects: Found[]): Promise<boolean | undefined> => {
      checkpoints.push(await this.checkpoint(objects));
      return variation.atRest?.(checkpoints, objects);
    };
    for (const [index, step] of this.#steps.entries()) {
      stage.phase = phaseOf(index);
      await this.#perform(step, variation.late?.phase === stage.phase ? variation.late.plural : undefined);
      if (await endsHere(await stage.rest())) return result();
      if ((await stage.life()).isPassive) break;
    }
    stage.phase = DELETION;
    await endsHere(await this.#deleteAll());
    return result();
  }

  async checkpoint(objects: readonly Found[]): Promise<Checkpoint> {
    const lost = (await this.#stage.world.lost()).map(({ object: { apiVersion, kind, metadata } }) => ({
      apiVersion,
      kind,
      metadata,
      deleted: true,
    }));
    const dated = ({ object, original }: Found): Checkpoint['objects'][number] => {
      const { uid } = object.metadata;
      const madeIn = this.#madeIn.get(uid) ?? (uid === original?.metadata.uid ? 'start' : this.#stage.phase);
      this.#madeIn.set(uid, madeIn);
      return { ...object, 'time of creation': madeIn };
    };
    return {
      phase: this.#stage.phase,
      objects: [...objects.filter(counts).map(dated), ...lost],
      outside: await this.readOutside(),
    };
  }

  resetOutside(): unknown {
    return this.#outside?.reset();
  }

  async readOutside(): Promise<unknown> {
    return structuredClone(await this.#outside?.read());
  }

  async #perform(step: CrashStep, late: string | undefined): Promise<void> {
    const [stage, namespace] = [this.#stage, this.#namespace];
    if (typeof step === 'function') {
      stage.isAwaited = true;
      try {
        await step({ client: stage.client, namespace });
      } finally {
        stage.isAwaited = false;
      }
      return;
    }
    const release = late && stage.proxy.holdWatches(({ path }) => path.endsWith(`/${late}`));
    try {
      for (const manifest of isList(step) ? step : [step]) await this.#apply(manifest);
      if (!release) return;
      const life = await stage.life();
      await waitFor('the other watches', () => life.hasSeenAll(stage.stagehand, late), { intervalMs: 5 });
      await reconcileWhileStale(stage, release);
    } finally {
      if (release) release();
    }
  }

  async #apply(manifest: Manifest): Promise<void> {
    const what = `${manifest.kind} of ${manifest.apiVersion} to be served. Install its CRD before the crash test`;
    const kind = await waitFor(what, () => this.#discovery.find(manifest), { timeoutMs: 10_000 });
    const namespace = kind.namespaced ? (manifest.metadata.namespace ?? this.#namespace) : undefined;
    await this.#stage.client.apply(
      kind,
      { ...manifest, metadata: { ...manifest.metadata, namespace } },
      { fieldManager: 'test' },
    );
  }

  /**
   * Last first and one at a time, so that a clean-up still finds what its object refers to. An operator that is down
   * starts once an object waits for it.
   */
  async #deleteAll(): Promise<Found[]> {
    const stage = this.#stage;
    let objects = await stage.world.read();
    const made = stage.authored.filter(({ verb }) => verb === 'create' || verb === 'apply');
    const isOne = (a: (typeof made)[number], b: { name: string; namespace?: string }, kind: string): boolean =>
      a.kind.kind === kind && a.name === b.name && a.namespace === b.namespace;
    const distinct = made.filter((one, index) => made.findIndex((other) => isOne(other, one, one.kind.kind)) === index);
    for (const one of distinct.reverse()) {
      const found = objects.find(({ kind, object, original }) => !original && isOne(one, object.metadata, kind.kind));
      if (!found) continue;
      await stage.stagehand.delete(found.kind, found.object.metadata);
      objects = await stage.rest();
      if (objects.some(({ object }) => object.metadata.deletionTimestamp)) objects = await this.#revive(objects);
    }
    return this.#revive(objects);
  }

  async #revive(objects: Found[]): Promise<Found[]> {
    if (!(await this.#stage.life()).isPassive) return objects;
    await this.#stage.restart();
    return this.#stage.rest();
  }
}
