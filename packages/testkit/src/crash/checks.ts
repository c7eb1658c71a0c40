// The checks that need no clean run to compare with: silence, reads at rest, deletion and restores.
import { keyOf, messageOf } from '@ballast/framework';
import type { CleanRuns } from './clean-runs.ts';
import { withClockAhead } from './clock.ts';
import { Expectation } from './expectation.ts';
import { failCall, FAILED_READ } from './faults.ts';
import { type Checkpoint, labelOf, OUTSIDE, stateOf } from './fields.ts';
import { DELETION, type Player } from './player.ts';
import { CrashTestFailure, ignoring } from './report.ts';
import { counts, harmOfRestore, type Owners } from './restore.ts';
import type { Interference, Stage } from './stage.ts';

/** What the cases of one crash test share. */
export interface Setting {
  stage: Stage;
  player: Player;
  clean: CleanRuns;
  lastStep: string;
  kept: readonly string[];
}

/** Kubernetes keeps times to the second, so within one a time that is written again looks the same. */
const TICK_MS = 1000;
const HOLDS_DATA = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'CustomResourceDefinition'];

function outsideChanges({ clean }: Setting, before: unknown, after: unknown, since: string): string[] {
  const stateWith = (outside: unknown): ReturnType<typeof stateOf> =>
    stateOf({ phase: '', objects: [], outside }, { ...clean.lens, uids: new Set() });
  const differences = new Expectation([''], [[stateWith(before)]]).differences([stateWith(after)]);
  return differences.map((text) => text.replace('after a clean run', since));
}

/** After each step: a further reconcile writes nothing, and nor does a restart. */
export async function checkSilence(setting: Setting, only: string): Promise<void> {
  const { stage, player, clean } = setting;
  const expectSilence = async (when: string, advice: string, disturb: () => Promise<unknown>): Promise<void> => {
    const [writes, events, outside] = [stage.writes.length, stage.events.length, await player.readOutside()];
    await withClockAhead(TICK_MS, async () => {
      await disturb();
      await stage.rest();
    });
    const noise = [
      ...new Set([...stage.writes.slice(writes).map((write) => clean.describe(write)), ...stage.events.slice(events)]),
      ...outsideChanges(setting, outside, await player.readOutside(), 'before that'),
    ];
    if (noise.length > 0)
      throw new CrashTestFailure(
        `At rest after ${stage.phase}, the operator writes when ${when}:`,
        noise,
        advice,
        only,
      );
  };
  const atRest = async (): Promise<boolean> => {
    await expectSilence(
      'it reconciles again',
      'The usual cause is a write through `client` that does not compare first, or a time or a random value in what is written. `apply` and `status` send nothing when nothing has changed.',
      async () => (await stage.life()).wakeAll(),
    );
    await expectSilence(
      'it restarts',
      'The usual cause is that only a variable remembers what was written or generated. Read it back from the cluster.',
      () => stage.restart(),
    );
    return stage.phase === setting.lastStep;
  };
  await player.play({ atRest });
}

/** A password that one step generates is still there after the next. */
export function checkPasswords({ clean }: Setting, only: string): void {
  const regenerated = clean.regenerated();
  if (regenerated.length === 0) return;
  throw new CrashTestFailure(
    'With no fault at all, a step replaces a random value in a Secret:',
    regenerated,
    `Whatever holds the old value is locked out. Read it back from the Secret, and generate it only if it is missing. If it is meant to change, add to the scenario: ${ignoring(regenerated)}`,
    only,
  );
}

/** After each step, each read of a further reconcile fails in turn. There is now something to lose, and nothing may change. */
export async function checkReadsAtRest({ stage, player, clean, lastStep }: Setting, only: string): Promise<void> {
  const reconcile = async (interference?: Interference): Promise<Checkpoint> => {
    [stage.interference, stage.reads] = [interference, []];
    (await stage.life()).wakeAll();
    const objects = await stage.rest();
    stage.interference = undefined;
    return player.checkpoint(objects);
  };
  const changes = (before: Checkpoint, after: Checkpoint): string[] => [
    ...before.objects
      .filter(({ metadata }) => !after.objects.some((one) => one.metadata.uid === metadata.uid))
      .map(({ kind, metadata }) => `${labelOf(clean.lens, kind, metadata)} was deleted`),
    ...new Expectation([''], [[stateOf(before, clean.lens)]])
      .differences([stateOf(after, clean.lens)])
      .map((text) => text.replace('after a clean run', 'before that')),
  ];
  const atRest = async (): Promise<boolean> => {
    const before = await reconcile();
    const titles = stage.reads.map((read, index) => clean.titleOf(read, stage.reads.slice(0, index)));
    for (const title of titles) {
      const failOne: Interference = (call, send) =>
        clean.titleOf(call, stage.reads.slice(0, -1)) === title ? failCall() : send();
      const harm = changes(before, await reconcile(failOne));
      if (harm.length > 0)
        throw new CrashTestFailure(
          `At rest, the operator does harm when a read fails (${title}):`,
          harm,
          FAILED_READ.advice,
          only,
        );
    }
    return stage.phase === lastStep;
  };
  await player.play({ atRest });
}

/** Deleting the scenario's objects leaves nothing but what is kept on purpose. */
export async function checkDeletion(setting: Setting, only: string): Promise<void> {
  const left = await leftAfterDeletion(setting);
  if (left.length === 0) return;
  throw new CrashTestFailure(
    "Deleting the scenario's objects does not remove everything:",
    left,
    "Make children with `apply`, which has them deleted with their parent, and remove anything else in a finalizer's `cleanUp`. List what stays on purpose in the scenario's `kept`.",
    only,
  );
}

/** Plays the scenario, and names what its deletion leaves that is not kept on purpose. */
export async function leftAfterDeletion(setting: Setting, interference?: Interference): Promise<string[]> {
  const { stage, player, clean } = setting;
  const kept = [...HOLDS_DATA, ...setting.kept];
  let left: string[] = [];
  let outside: unknown;
  await player.play({
    interference,
    async atRest(checkpoints, objects) {
      if (stage.phase !== DELETION) return false;
      outside = checkpoints.at(-1)?.outside;
      const failing = new Map(await stage.failing());
      left = objects
        .filter((found) => counts(found) && !found.original)
        .map(({ kind: { kind }, object: { metadata } }) => ({
          kind,
          metadata,
          label: labelOf(clean.lens, kind, metadata),
        }))
        .filter(
          ({ kind, label, metadata }) => metadata.deletionTimestamp ?? !(kept.includes(kind) || kept.includes(label)),
        )
        .map(({ kind, label, metadata }) => {
          if (!metadata.deletionTimestamp) return `${label} is left`;
          const error = failing.get(`${kind} ${keyOf(metadata)}`);
          return `${label} is held by ${metadata.finalizers?.join(', ') ?? 'its contents'}${error ? `: ${messageOf(error)}` : ''}`;
        });
      return true;
    },
  });
  await stage.whileDown(async () => {
    await stage.world.reset();
    await player.resetOutside();
    if (!kept.includes(OUTSIDE))
      left.push(...outsideChanges(setting, await player.readOutside(), outside, 'at the start'));
  });
  return left;
}

export async function checkRestore(setting: Setting, owners: Owners, only: string): Promise<void> {
  const { stage, player } = setting;
  await player.play({
    async atRest(checkpoints, objects) {
      if (stage.phase !== setting.lastStep) return false;
      const harm = await harmOfRestore(stage, objects, owners);
      harm.push(
        ...outsideChanges(setting, checkpoints.at(-1)?.outside, await player.readOutside(), 'before the restore'),
      );
      if (harm.length === 0) return true;
      throw new CrashTestFailure(
        `The operator does harm after a restore from a backup, with new uids, no status and ${owners} owner references:`,
        harm,
        'The usual cause is taking an empty status for a new object, or knowing what is yours by its uid. Find it by name, and keep what exists.',
        only,
      );
    },
  });
}
