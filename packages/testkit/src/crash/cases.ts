// The cases of one crash test, in the order in which they run.
import { Discovery, isList } from '@ballast/framework';
import {
  checkDeletion,
  checkPasswords,
  checkReadsAtRest,
  checkRestore,
  checkSilence,
  leftAfterDeletion,
  type Setting,
} from './checks.ts';
import { CleanRuns, type PlannedWrite } from './clean-runs.ts';
import { findingsOf, interfere, verdictOn } from './fault-runs.ts';
import { type CrashFault, DELETED_WHILE_DOWN, FAILED_READ, FAULTS, STALE_ADVICE } from './faults.ts';
import { DELETION, phaseOf, Player, type Variation } from './player.ts';
import { CrashTestFailure } from './report.ts';
import type { CrashResult, CrashScenario, CrashStep } from './scenario.ts';
import type { Stage } from './stage.ts';
import { isRead } from './writes.ts';

interface Plan extends Pick<CrashScenario, 'outside' | 'kept' | 'ignore' | 'together' | 'only'> {
  steps: CrashStep[];
  namespace: string;
  /** Whether the operator is webhooks alone, which write nothing. */
  onlyAdmits: boolean;
}

interface Case {
  name: string;
  /** Throws if the operator fails it. Gives false if its fault did not hit. */
  run(name: string): unknown;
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
  const all: Case[] = [
    { name: 'silence', run: (name) => checkSilence(setting, name) },
    { name: 'passwords', run: (name) => checkPasswords(setting, name) },
    { name: 'deletion', run: (name) => checkDeletion(setting, name) },
    ...faultCases(setting, plan),
    { name: 'failed read at rest', run: (name) => checkReadsAtRest(setting, name) },
    ...downCases(setting, plan),
    ...(await lateCases(setting, steps)),
    { name: 'restore with no owners', run: (name) => checkRestore(setting, 'no', name) },
    { name: 'restore with stale owners', run: (name) => checkRestore(setting, 'stale', name) },
  ];
  const chosen = all.filter(({ name }) => !only || name === only);
  if (chosen.length === 0)
    throw new Error(`There is no case '${only ?? ''}'. There are:\n  ${all.map(({ name }) => name).join('\n  ')}`);
  const result: CrashResult = { writes: writes.map(({ title }) => title), cases: [], missed: [] };
  for (const one of chosen) result[(await one.run(one.name)) === false ? 'missed' : 'cases'].push(one.name);
  if (result.cases.length === 0) throw neverHit(only ?? '');
  return result;
}

function positionOf(planned: PlannedWrite, all: readonly PlannedWrite[]): string {
  return `${nounOf(planned)} ${all.indexOf(planned) + 1} of ${all.length} (${planned.title})`;
}

const nounOf = (planned: PlannedWrite | undefined): string => (planned && isRead(planned.write) ? 'read' : 'write');

/** Each fault at each write, and then a failure of each read. */
function faultCases(setting: Setting, plan: Plan): Case[] {
  const groups: [CrashFault[], PlannedWrite[]][] = [
    [FAULTS, setting.clean.writes()],
    [[FAILED_READ], setting.clean.reads()],
  ];
  return groups.flatMap(([faults, calls]) => {
    const single = (fault: CrashFault, call: PlannedWrite): Case =>
      writeCase(setting, fault, call, positionOf(call, calls));
    const oneByOne = calls.flatMap((one) =>
      faults.filter((fault) => fault.appliesTo(one.write, plan)).map((fault) => single(fault, one)),
    );
    const together = faults.flatMap((fault) => {
      const targets = calls.filter(({ write }) => fault.appliesTo(write, plan));
      return targets.length > 0 ? [everyWriteCase(setting, fault, targets, (call) => single(fault, call))] : [];
    });
    return plan.only ? [...oneByOne, ...together] : plan.together ? together : oneByOne;
  });
}

/** Only an operator that cleans up has these. Each ends its run, so `together` keeps just the first writes of a status. */
function downCases(setting: Setting, plan: Plan): Case[] {
  const [fault, writes] = [DELETED_WHILE_DOWN, setting.clean.writes()];
  if (!writes.some(({ write }) => write.phase === DELETION)) return [];
  const isChosen = ({ write, mayMiss }: PlannedWrite): boolean =>
    fault.appliesTo(write, plan) && (!plan.together || (!mayMiss && write.verb.includes('status')));
  return writes.filter(isChosen).map((planned) => ({
    name: `${fault.name}, ${planned.title}`,
    async run(name) {
      const hits = new Set<string>();
      const left = await leftAfterDeletion(setting, interfere(setting, fault, [planned], hits));
      if (hits.size === 0) return false;
      if (left.length === 0) return true;
      const headline = `Deleting the scenario's objects leaves something when ${fault.describe(positionOf(planned, writes))}:`;
      throw new CrashTestFailure(headline, left, fault.advice, name);
    },
  }));
}

function neverHit(name: string): Error {
  return new Error(
    `The fault of '${name}' never hit: the clean runs made that write, and later runs do not. Look for a variable at module level that remembers earlier runs.`,
  );
}

function writeCase(setting: Setting, fault: CrashFault, planned: PlannedWrite, position: string): Case {
  const run = async (name: string): Promise<boolean> => {
    for (let tries = planned.mayMiss ? TRIES.repeat : TRIES.first; tries > 0; tries--) {
      const hits = new Set<string>();
      const vary = (): Variation => ({ interference: interfere(setting, fault, [planned], hits) });
      const findings = await findingsOf(setting, vary);
      if (findings.length > 0 && hits.size === 0)
        throw new CrashTestFailure(
          'A run that no fault hit ends differently from the clean runs:',
          findings,
          'Look for a race, or a variable at module level.',
          name,
        );
      if (findings.length > 0)
        throw await verdictOn(setting, vary, {
          when: fault.describe(position),
          findings,
          advice: fault.advice,
          only: name,
        });
      if (hits.size > 0) return true;
    }
    if (!planned.mayMiss) throw neverHit(name);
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
  const at = (some: PlannedWrite[]) => (): Variation => ({ interference: interfere(setting, fault, some, hits) });
  const findingsAt = (some: PlannedWrite[]): Promise<string[]> => findingsOf(setting, at(some));
  const noun = nounOf(planned[0]);
  const run = async (name: string): Promise<boolean> => {
    const findings = await findingsAt(planned);
    if (findings.length === 0 && hits.size === 0 && !planned.every(({ mayMiss }) => mayMiss)) throw neverHit(name);
    if (findings.length === 0) return hits.size > 0;
    let suspects = planned;
    while (suspects.length > 1) {
      const earlier = suspects.slice(0, suspects.length >> 1);
      suspects = (await findingsAt(earlier)).length > 0 ? earlier : suspects.slice(earlier.length);
    }
    for (const last of suspects.map(single))
      await Promise.resolve(last.run(last.name)).catch((error: unknown) => {
        if (error instanceof CrashTestFailure) throw error;
      });
    throw await verdictOn(setting, at(planned), {
      when: fault.describe(`each ${noun}`),
      findings,
      advice: fault.advice,
      only: name,
    });
  };
  return { name: `${fault.name}, every ${noun}`, run };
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
        const vary = (): Variation => ({ late: { phase, plural } });
        const findings = await findingsOf(setting, vary);
        const when = `the operator sees the ${kind} of ${phase} later than its other objects`;
        if (findings.length > 0)
          throw await verdictOn(setting, vary, { when, findings, advice: STALE_ADVICE, only: name });
      };
      cases.push({ name: `late watch, ${phase}: ${kind}`, run });
    }
  }
  return cases;
}
