import { messageOf, pause } from '@ballast/framework';
import type { Setting } from './checks.ts';
import type { PlannedWrite } from './clean-runs.ts';
import type { CrashFault } from './faults.ts';
import type { Checkpoint } from './fields.ts';
import type { Variation } from './player.ts';
import type { Interference } from './stage.ts';

/** How long a difference must last. Work in the background, which no queue shows, may yet remove it. */
const LASTING_MS = 3000;

/** Plays the scenario with a variation, and says how it first ends a phase differently from the clean runs. */
export async function findingsOf(
  { stage, player, clean, lastStep }: Setting,
  vary: () => Variation,
): Promise<string[]> {
  const atRest = async (checkpoints: Checkpoint[]): Promise<boolean> => {
    const deadline = performance.now() + LASTING_MS;
    while (clean.differences(checkpoints).length > 0) {
      if (performance.now() > deadline) return true;
      await pause(100);
      checkpoints.splice(-1, 1, await player.checkpoint(await stage.rest()));
    }
    return false;
  };
  for (;;) {
    let checkpoints: Checkpoint[];
    try {
      ({ checkpoints } = await player.play({ ...vary(), atRest }));
    } catch (error) {
      return [`In ${stage.phase}: ${messageOf(error)}`];
    }
    if (clean.differences(checkpoints).length === 0) return [];
    const { phase } = stage;
    const errors = (await stage.failing()).map(
      ([object, error]) => `The reconcile of ${object} fails: ${messageOf(error)}`,
    );
    // Two clean runs may have agreed by chance.
    await clean.add(lastStep);
    const differences = clean.differences(checkpoints).map((text) => `After ${phase}: ${text}`);
    if (differences.length > 0) return [...differences, ...errors];
  }
}

/** Inflicts a fault on each of these writes, once. `hits` gets their titles. */
export function interfere(
  { stage, clean }: Setting,
  fault: CrashFault,
  planned: readonly PlannedWrite[],
  hits: Set<string>,
): Interference {
  const pending = new Set(planned.map(({ title }) => title));
  return async (write, send) => {
    const title = clean.titleOf(write, stage.writes);
    if (!pending.has(title)) return send();
    const hit = (): void => {
      pending.delete(title);
      hits.add(title);
    };
    return fault.inflict({ write, send, hit, stage });
  };
}
