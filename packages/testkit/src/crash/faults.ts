import { ConnectionError, isConflict } from '@ballast/framework';
import type { Stage, Write } from './stage.ts';
import { ignoreRace } from './world.ts';

/** One write as a fault sees it. It calls `hit` once it has happened, and otherwise gets another chance. */
interface Attempt {
  write: Write;
  send: () => Promise<unknown>;
  hit: () => void;
  stage: Stage;
}

export interface CrashFault {
  /** Starts the name of a case. */
  name: string;
  /** Completes "The end state differs when". */
  describe(write: string): string;
  advice: string;
  appliesTo(write: Write, scenario: { outside?: unknown }): boolean;
  inflict(attempt: Attempt): Promise<unknown>;
}

const TOUCHED = 'ballast.dev/crash-test';

export const STALE_ADVICE =
  'The usual cause is taking what the cache lacks for what does not exist. The cache may be late: before you create, ' +
  'default or delete because of a miss, ask `client.get`, or watch the kind so that its arrival puts things right.';

/** Holds back watch events until the operator has done all that it does without them, twice over. */
export async function reconcileWhileStale(stage: Stage, release: () => void): Promise<void> {
  try {
    await stage.idle();
    (await stage.life()).wakeAll();
    await stage.idle();
  } finally {
    release();
  }
}

export const failCall = (): Promise<never> =>
  Promise.reject(new ConnectionError('The crash test has failed this call'));

function fail({ hit }: Attempt): Promise<never> {
  hit();
  return failCall();
}

export const FAILED_READ: CrashFault = {
  name: 'failed read',
  describe: (read) => `${read} fails`,
  advice:
    'The usual cause is catching the error and going on as if nothing were there. `client.get` gives `undefined` ' +
    'for an object that does not exist, so let every error throw: the reconcile then runs again.',
  appliesTo: () => true,
  inflict: fail,
};

/** The player deletes the scenario's objects when it finds the operator down. */
export const DELETED_WHILE_DOWN: CrashFault = {
  name: 'deleted while down',
  describe: (write) => `the operator is killed just before ${write}, and they are deleted while it is down`,
  advice:
    'The usual cause is a `cleanUp` that learns what to remove from the status, which may never have been written. ' +
    "Find it by the object's namespace and name.",
  // A step that waits for the operator would never end.
  appliesTo: ({ phase, isAwaited }) => phase.startsWith('step') && !isAwaited,
  inflict({ write, send, hit, stage }) {
    if (write.isAwaited) return send();
    hit();
    stage.crash({ staysDown: true });
    return Promise.resolve(undefined);
  },
};

export const FAULTS: CrashFault[] = [
  {
    name: 'kill before',
    describe: (write) => `the operator is killed just before ${write}`,
    advice:
      'The usual cause is a call to an outside service whose result only this write records. Make the call safe to ' +
      "repeat: name what it creates after the object's namespace and name, and look for it first.",
    // With no outside state, this is the same as a kill after the write before.
    appliesTo: (_, { outside }) => outside !== undefined,
    inflict({ hit, stage }) {
      hit();
      stage.crash();
      return Promise.resolve(undefined);
    },
  },
  {
    name: 'kill after',
    describe: (write) => `the operator is killed just after ${write}`,
    advice:
      'The usual cause is that the next step depends on something that died with the process: a variable, a status ' +
      'that was not yet written, or being in the branch that made this write. Decide each step from what the cluster ' +
      'holds, give children fixed names, and read a random value back from where it was first stored.',
    appliesTo: () => true,
    async inflict({ send, hit, stage }) {
      await send();
      hit();
      stage.crash();
    },
  },
  {
    name: 'lost reply',
    describe: (write) => `the server carries out ${write}, but its reply is lost`,
    advice:
      'The usual cause is taking an error to mean that nothing was written, or catching it and going on. Let it ' +
      'throw, and make the write safe to repeat: `apply` with a fixed name is.',
    appliesTo: () => true,
    async inflict({ write, send, hit }) {
      await send();
      // The client repeats all but a create, so the server may get the write twice.
      if (!write.verb.startsWith('create')) await send().catch(() => {});
      hit();
      throw new ConnectionError('The crash test has lost the reply');
    },
  },
  {
    name: 'failed write',
    describe: (write) => `${write} fails, and is not carried out`,
    advice:
      'The usual cause is catching the error and going on, or having marked the work as done before it. Let it ' +
      'throw: only then does the reconcile run again.',
    appliesTo: () => true,
    inflict: fail,
  },
  {
    name: 'conflict',
    describe: (write) => `someone else changes the object first, so that ${write} meets a conflict`,
    advice:
      'The usual cause is catching the conflict and going on, or having marked the work as done before it. Let it ' +
      'throw: the reconcile then runs again on the newer object.',
    appliesTo: ({ isConditional }) => isConditional,
    async inflict({ write, send, hit, stage }) {
      for (const value of ['true', null])
        await stage.admin
          .patch(write.kind, write, { metadata: { annotations: { [TOUCHED]: value } } })
          .catch(ignoreRace);
      return send().catch((error: unknown) => {
        if (isConflict(error)) hit();
        throw error;
      });
    },
  },
  {
    name: 'stale cache',
    describe: (write) => `the watches fall behind at ${write}, and the object is reconciled again`,
    advice: STALE_ADVICE,
    appliesTo: () => true,
    inflict({ send, hit, stage }) {
      hit();
      stage.meanwhile(reconcileWhileStale(stage, stage.proxy.holdWatches()));
      return send();
    },
  },
];
