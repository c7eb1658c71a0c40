// The cases of one crash test, in the order in which they run.
import { Discovery, isList } from '@ballast/framework';
import { checkDeletion, checkRestore, checkSilence, type Setting } from './checks.ts';
import { CleanRuns, type PlannedWrite } from './clean-runs.ts';
import { findingsOf, interfere } from './fault-runs.ts';
import { type CrashFault, FAULTS, STALE_ADVICE } from './faults.ts';
import { phaseOf, Player } from './player.ts';
import { CrashTestFailure } from './report.ts';
import type { CrashResult, CrashScenario, CrashStep } from './scenario.ts';
import type { Stage } from './stage.ts';

interface Plan extends Pick<CrashScenario, 'outside' | 'kept' | 'ignore' | 'together' | 'only'> {
  steps: CrashStep[];
  namespace: string;
  /** Whether the operator is webhooks alone, which write nothing. */
  onlyAdmits: boolean;
}

interface Case {
  name: string;
  /** Throws if the operator fails it. Gives false if its fault did not hit. */
  run(name: string): Promise<unknown>;
}

/** How often a run is played for a write that does not come. */
const TRIES = { first: 5, repeat: 2 };

/** Runs every case, and leaves the cluster as it was. */
export async function runCases(stage: Stage, plan: Plan): Promise<CrashResult> {
  try {
    await stage.prepare();
    return await runPrepared(stage, plan);
  } finally {
    await stage.close();
  }
}

async function runPrepared(stage: Stage, plan: Plan): Promise<CrashResult> {
  const { steps, outside, namespace, kept = [], ignore = [], only } = plan;
  const player = new Player(stage, steps, outside, namespace);
  const clean = new CleanRuns(stage, player, { namespace, ignore });
  const setting = { stage, player, clean, kept, lastStep: phaseOf(steps.length - 1) };
  await clean.add(setting.lastStep);
  await clean.add(setting.lastStep);
  const writes = clean.writes();
  if (writes.length === 0 && !plan.onlyAdmits) {
    throw new Error(
      'The operator writes nothing in this scenario, so no fault can hit it. Give it an object that it acts on, in a namespace that it watches.',
    );
  }
  const targetsOf = (fault: CrashFault): PlannedWrite[] => writes.filter(({ write }) => fault.appliesTo(write, plan));
  const single = (fault: CrashFault, write: PlannedWrite): Case =>
    writeCase(setting, fault, write, `write ${writes.indexOf(write) + 1} of ${writes.length}`);
  const oneByOne = writes.flatMap((one) =>
    FAULTS.filter((fault) => fault.appliesTo(one.write, plan)).map((fault) => single(fault, one)),
  );
  const together = FAULTS.filter((fault) => targetsOf(fault).length > 0).map((fault) =>
    everyWriteCase(setting, fault, targetsOf(fault), (write) => single(fault, write)),
  );
  const casesWith = async (atWrites: Case[]): Promise<Case[]> => [
    { name: 'silence', run: (name) => checkSilence(setting, name) },
    { name: 'deletion', run: (name) => checkDeletion(setting, () => outside?.reset(), name) },
    ...atWrites,
    ...(await lateCases(setting, steps)),
    { name: 'restore with no owners', run: (name) => checkRestore(setting, 'no', name) },
    { name: 'restore with stale owners', run: (name) => checkRestore(setting, 'stale', name) },
  ];
  const all = await casesWith(only ? [...oneByOne, ...together] : plan.together ? together : oneByOne);
  const chosen = all.filter(({ name }) => !only || name === only);
  if (chosen.length === 0)
    throw new Error(`There is no case '${only ?? ''}'. There are:\n  ${all.map(({ name }) => name).join('\n  ')}`);
  const result: CrashResult = { writes: writes.map(({ title }) => title), cases: [], missed: [] };
  for (const one of chosen) result[(await one.run(one.name)) === false ? 'missed' : 'cases'].push(one.name);
  if (result.cases.length === 0) throw neverHit(only ?? '');
  return result;
}

function neverHit(name: string): Error {
  return new Error(
    `The fault of '${name}' never hit: the clean runs made that write, and later runs do not. Look for a variable at module level that remembers earlier runs.`,
  );
}

function writeCase(setting: Setting, fault: CrashFault, planned: PlannedWrite, position: string): Case {
  const run = async (name: string): Promise<boolean> => {
    for (let tries = planned.isRepeat ? TRIES.repeat : TRIES.first; tries > 0; tries--) {
      const hits = new Set<string>();
      const findings = await findingsOf(setting, () => ({ interference: interfere(setting, fault, [planned], hits) }));
      if (findings.length > 0 && hits.size === 0)
        throw new CrashTestFailure(
          'A run that no fault hit ends differently from the clean runs:',
          findings,
          'Look for a race, or a variable at module level.',
          name,
        );
      const headline = `The end state differs when ${fault.describe(`${position} (${planned.title})`)}:`;
      if (findings.length > 0) throw new CrashTestFailure(headline, findings, fault.advice, name);
      if (hits.size > 0) return true;
    }
    if (!planned.isRepeat) throw neverHit(name);
    return false;
  };
  return { name: `${fault.name}, ${planned.title}`, run };
}

/** If it fails, it halves the writes until one is left, the earlier half first. */
function everyWriteCase(
  setting: Setting,
  fault: CrashFault,
  planned: PlannedWrite[],
  single: (write: PlannedWrite) => Case,
): Case {
  const hits = new Set<string>();
  const findingsAt = (some: PlannedWrite[]): Promise<string[]> =>
    findingsOf(setting, () => ({ interference: interfere(setting, fault, some, hits) }));
  const run = async (name: string): Promise<void> => {
    const findings = await findingsAt(planned);
    if (findings.length === 0 && hits.size === 0) throw neverHit(name);
    if (findings.length === 0) return;
    let suspects = planned;
    while (suspects.length > 1) {
      const earlier = suspects.slice(0, suspects.length >> 1);
      suspects = (await findingsAt(earlier)).length > 0 ? earlier : suspects.slice(earlier.length);
    }
    for (const last of suspects.map(single))
      await last.run(last.name).catch((error: unknown) => {
        if (error instanceof CrashTestFailure) throw error;
      });
    throw new CrashTestFailure(
      `The end state differs when ${fault.describe('each write')}:`,
      findings,
      fault.advice,
      name,
    );
  };
  return { name: `${fault.name}, every write`, run };
}

/** Where a step applies several kinds, the operator may see any of them after the others. */
async function lateCases(setting: Setting, steps: readonly CrashStep[]): Promise<Case[]> {
  const [discovery, life] = [new Discovery(setting.stage.admin), await setting.stage.life()];
  const cases: Case[] = [];
  for (const [index, step] of steps.entries()) {
    const found = isList(step) ? await Promise.all(step.map((manifest) => discovery.find(manifest))) : [];
    const watched = new Map(
      found.flatMap((kind) => (kind && life.watches(kind.plural) ? [[kind.plural, kind.kind]] : [])),
    );
    for (const [plural, kind] of watched.size > 1 ? watched : []) {
      const phase = phaseOf(index);
      const run = async (name: string): Promise<void> => {
        const findings = await findingsOf(setting, () => ({ late: { phase, plural } }));
        const headline = `The end state differs when the operator sees the ${kind} of ${phase} later than its other objects:`;
        if (findings.length > 0) throw new CrashTestFailure(headline, findings, STALE_ADVICE, name);
      };
      cases.push({ name: `late watch, ${phase}: ${kind}`, run });
    }
  }
  return cases;
}
