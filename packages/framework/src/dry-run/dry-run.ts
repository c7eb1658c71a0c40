import type { Logger } from 'pino';
import type { Client } from '../client/client.ts';
import { isSameKind, type Kind } from '../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';
import { jsonEqual } from '../core/values/json.ts';
import { createLogger } from '../observability/logger.ts';
import type { Operator } from '../operator/operator.ts';
import type { GivenSettings } from '../process/settings.ts';
import type { EventInfo } from '../status/event-recorder.ts';
import { linesOf, stepOfCall, stepsOf } from './describe.ts';
import { MAX_RECONCILES, Rehearsal } from './rehearsal.ts';
import type { RecordedChange } from './write-recorder.ts';

interface DryRunOptions<T extends KubeObject> {
  /** It needs the rights to read what the controllers cache, and to make the writes that are checked. */
  client: Client;
  kind: Kind<T>;
  ref: ObjectRef;
  /** Gives the object as if it had been edited. The server checks the edit. Default: as it is stored. */
  edit?: (stored: T) => T;
  /** The operator's own settings, by name. Default: their defaults. */
  settings?: GivenSettings;
  /** Default: errors go to standard error. */
  log?: Logger;
}

/** What reconciling one object would do. */
export interface DryRunResult<T> {
  /** With the status that it would get. */
  object: T | undefined;
  /** To other objects. They hold Secrets' values, so take care what you print. */
  changes: RecordedChange[];
  /** What reconcilers gave to `context.dryRun.record`, and the API calls that have no dry run. */
  calls: string[];
  events: EventInfo[];
  /** The changes and calls as `ballast plan` prints them, with Secrets' values hidden. */
  lines: string[];
}

/**
 * Runs an operator's real controllers for one object, and stores nothing. It reconciles until nothing more changes, at
 * most ten times. Nothing else reacts meanwhile, so steps that wait for a pod or another controller are not reached. It
 * throws what a reconciler throws. A reconciler that calls another system must check `context.dryRun` itself.
 *
 * For a client alone, use `client.scoped({ intercept: new WriteRecorder().intercept })`.
 */
export async function dryRun<T extends KubeObject>(
  operator: Operator,
  { client: real, kind, ref, edit, settings, log = createLogger('error', process.stderr) }: DryRunOptions<T>,
): Promise<DryRunResult<T>> {
  const controllers = operator.controllers.filter((controller) => isSameKind(controller.kind, kind));
  if (controllers.length === 0) throw new Error(`Operator ${operator.name} has no controller for ${kind.kind}`);
  const namespaces = ref.namespace ? [ref.namespace] : [];
  const rehearsal = new Rehearsal(operator, { client: real, log, controllers, namespaces, settings });
  const { client, recorder, actors } = rehearsal;
  const stored = await client.get(kind, ref);
  if (!stored) throw new Error(`${kind.kind} ${keyOf(ref)} does not exist`);

  const [calls, events] = [new Set<string>(), new Map<string, EventInfo>()];
  const others = (): RecordedChange[] =>
    recorder.changes.filter(({ before }) => before?.metadata.uid !== stored.metadata.uid);
  await rehearsal.run(async () => {
    if (edit) await client.update(kind, edit((await client.get(kind, ref)) ?? stored));
    for (let count = 0, earlier; count < MAX_RECONCILES && !jsonEqual(earlier, others()); count++) {
      earlier = others();
      for (const actor of actors) {
        const done = await rehearsal.reconcile(actor, ref);
        if (done.failure) throw done.failure.error;
        done.calls.forEach((call) => calls.add(call));
        done.events.forEach((event) => events.set(event.reason + event.message, event));
      }
    }
  });
  const changes = others();
  const steps = [
    ...changes.flatMap((change) => stepsOf(change, rehearsal, ref.namespace)),
    ...[...calls].map((call) => stepOfCall(call, rehearsal)),
  ];
  const object = await client.get(kind, ref);
  return { object, changes, calls: [...calls], events: [...events.values()], lines: steps.flatMap(linesOf) };
}
