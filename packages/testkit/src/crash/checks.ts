// The checks that need no fault at a write: silence, deletion and restores.
import { keyOf, messageOf } from '@ballast/framework';
import type { CleanRuns } from './clean-runs.ts';
import { Expectation } from './expectation.ts';
import { labelOf, OUTSIDE, stateOf } from './fields.ts';
import { DELETION, type Player } from './player.ts';
import { CrashTestFailure } from './report.ts';
import { counts, harmOfRestore, type Owners } from './restore.ts';
import type { Stage } from './stage.ts';

/** What the cases of one crash test share. */
export interface Setting {
  stage: Stage;
  player: Player;
  clean: CleanRuns;
  lastStep: string;
  kept: readonly string[];
}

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
    await disturb();
    await stage.rest();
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

/** Deleting the scenario's objects leaves nothing but what is kept on purpose. */
export async function checkDeletion(setting: Setting, resetOutside: () => unknown, only: string): Promise<void> {
  const { stage, player, clean } = setting;
  const kept = [...HOLDS_DATA, ...setting.kept];
  let left: string[] = [];
  let outside: unknown;
  await player.play({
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
    await resetOutside();
    if (!kept.includes(OUTSIDE))
      left.push(...outsideChanges(setting, await player.readOutside(), outside, 'at the start'));
  });
  if (left.length === 0) return;
  throw new CrashTestFailure(
    "Deleting the scenario's objects does not remove everything:",
    left,
    "Make children with `apply`, which has them deleted with their parent, and remove anything else in a finalizer's `cleanUp`. List what stays on purpose in the scenario's `kept`.",
    only,
  );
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
