import { messageOf, pause } from '@ballast/framework';
import type { Setting } from './checks.ts';
import type { PlannedWrite } from './clean-runs.ts';
import type { CrashFault } from './faults.ts';
import type { Checkpoint } from './fields.ts';
import type { Variation } from './player.ts';
import { CrashTestFailure, ignoring } from './report.ts';
import type { Interference } from './stage.ts';

/** How long a difference must last. Work in the background, which no queue shows, may yet remove it. */
const LASTING_MS = 3000;
/** A difference counts once so many clean runs have not shown it. A few can agree on a random choice by chance. */
const WITNESSES = { runs: 14, withinMs: 60_000 };
/** How often a difference must come back for the fault to be blamed. */
const REPLAYS = 3;

/** Plays the scenario with a variation, and says how it first ends a phase differently from the clean runs. */
export async function findingsOf(
  { stage, player, clean, lastStep }: Setting,
  vary: () => Variation,
  lastingMs = LASTING_MS,
): Promise<string[]> {
  const atRest = async (checkpoints: Checkpoint[]): Promise<boolean> => {
    const deadline = performance.now() + lastingMs;
    while (clean.differences(checkpoints).length > 0) {
      if (performance.now() >= deadline) return true;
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
    const deadline = performance.now() + WITNESSES.withinMs;
    const isDoubtful = (): boolean => clean.count < WITNESSES.runs && clean.differences(checkpoints).length > 0;
    while (isDoubtful() && performance.now() < deadline) await clean.add(lastStep);
    const differences = clean.differences(checkpoints).map((text) => `After ${phase}: ${text}`);
    if (differences.length > 0) return [...differences, ...errors];
  }
}

/** Blames a variation for its findings, if playing it again shows a difference each time. */
export async function verdictOn(
  setting: Setting,
  vary: () => Variation,
  { when, findings, advice, only }: { when: string; findings: string[]; advice: string; only: string },
): Promise<CrashTestFailure> {
  // A step that throws may have waited for minutes.
  const replays = findings[0]?.startsWith('After ') ? REPLAYS : 0;
  for (let replay = 0; replay < replays; replay++) {
    if ((await findingsOf(setting, vary, 0)).length > 0) continue;
    return new CrashTestFailure(
      `The end state differs in only some of the runs in which ${when}:`,
      findings,
      `So the fault may not be the cause. Look for a race. If the value is chosen at random, add to the scenario: ${ignoring(findings)}`,
      only,
    );
  }
  return new CrashTestFailure(`The end state differs when ${when}:`, findings, advice, only);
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
