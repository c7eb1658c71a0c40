// Finds the pods that a cordon concerns, and whether each could start elsewhere. It writes nothing.
import { hasStatus } from '@ballast/framework';
import { Node, PersistentVolumeClaim, Pod, type StatefulSet } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { type DataVolume, listMachines, type Machine, readMachine, readVolume } from '../../context/machines.ts';
import { isEvicted, setOf } from '../../model/live.ts';
import { DATA_VOLUME, nameOf, poolOf } from '../../model/names.ts';
import { hasRoom, isWithinReach, mayRunOn, type Replacement, toleratesCordon } from './scheduling.ts';

export interface Cordon {
  machine: string;
  /**
   * `movable`: it could start on another machine. `stranded`: it could not. `tolerated`: it might come back to this one.
   * `leftToEviction`: it holds neither a shard nor a vote. `waiting`: it does not run, and can start only on this one.
   * `kept`: it could start on another, but a mere cordon is no reason to take it down.
   */
  kind: 'movable' | 'stranded' | 'tolerated' | 'leftToEviction' | 'waiting' | 'kept';
  /** Why it is kept. */
  why?: string;
}

export interface Cordons {
  /** By pod. */
  pods: ReadonlyMap<string, Cordon>;
  /** The pods whose machine is known not to be cordoned. */
  uncordoned: readonly string[];
  /** The pods that an eviction is stopping. This takes no right to read Nodes. */
  evicted: readonly string[];
  /** False if the operator may not read Nodes. */
  canSeeMachines: boolean;
}

export const NO_CORDONS: Cordons = { pods: new Map(), uncordoned: [], evicted: [], canSeeMachines: true };

/** Room is asked of the API server, and so only for this many machines. */
const MAX_TRIED = 10;

export async function readCordons(context: ClusterContext): Promise<Cordons> {
  const { live } = context;
  const [pods, uncordoned] = [new Map<string, Cordon>(), new Array<string>()];
  let canSeeMachines = true;
  for (const pod of live.pods) {
    const set = setOf(live, poolOf(pod));
    if (!set) continue;
    const name = pod.spec?.nodeName;
    const machine = name ? await readMachine(name, context) : undefined;
    if (machine === 'unknown') canSeeMachines = false;
    if (typeof machine === 'string') continue;
    if (machine?.isCordoned === false) uncordoned.push(nameOf(pod));
    else {
      const cordon = machine
        ? { machine: machine.name, kind: await kindOf(pod, set, context) }
        : await awaitedBy(pod, set, context);
      if (cordon) pods.set(nameOf(pod), cordon);
    }
  }
  return { pods, uncordoned, canSeeMachines, evicted: live.pods.filter(isEvicted).map(nameOf) };
}

/** It is `undefined` if a volume cannot be read, and so might be anywhere. */
async function replacementOf(pod: Pod, set: StatefulSet, context: ClusterContext): Promise<Replacement | undefined> {
  const { cluster, cache, live } = context;
  const volumes: DataVolume[] = [];
  for (const { name, persistentVolumeClaim } of pod.spec?.volumes ?? []) {
    // A claim that has been deleted goes with the pod, and the next may be made anywhere.
    if (!persistentVolumeClaim || (name === DATA_VOLUME && live.claimDeleted.includes(nameOf(pod)))) continue;
    const claim = cache.get(PersistentVolumeClaim, {
      namespace: cluster.namespace,
      name: persistentVolumeClaim.claimName,
    });
    const volume = claim?.spec?.volumeName ? await readVolume(claim.spec.volumeName, context) : 'unknown';
    if (typeof volume === 'string') return undefined;
    volumes.push(volume);
  }
  const spec = set.spec?.template.spec;
  return spec && { spec, volumes };
}

function machinesIn({ cache }: ClusterContext): Machine[] {
  const machines = listMachines(cache);
  return machines === 'unknown' ? [] : machines;
}

async function awaitedBy(pod: Pod, set: StatefulSet, context: ClusterContext): Promise<Cordon | undefined> {
  const next = await replacementOf(pod, set, context);
  const reachable = next ? machinesIn(context).filter((machine) => isWithinReach(next, machine)) : [];
  const [first] = reachable;
  return first && reachable.every(({ isCordoned }) => isCordoned)
    ? { machine: first.name, kind: 'waiting' }
    : undefined;
}

async function kindOf(pod: Pod, set: StatefulSet, context: ClusterContext): Promise<Cordon['kind']> {
  if (set.spec?.updateStrategy?.type !== 'OnDelete') return 'leftToEviction';
  const next = await replacementOf(pod, set, context);
  if (!next) return 'stranded';
  if (toleratesCordon(next.spec)) return 'tolerated';
  const around = { machines: machinesIn(context), pods: context.live.pods.filter((other) => other !== pod) };
  let tried = 0;
  for (const machine of around.machines) {
    if (!mayRunOn(machine, next, around)) continue;
    const seen = await lookAt(machine, context);
    const ours = seen?.pods.filter(({ metadata }) => metadata.namespace === context.cluster.namespace) ?? [];
    const others = [...around.pods.filter(({ spec }) => spec?.nodeName !== machine.name), ...ours];
    if (seen && hasRoom(seen.allocatable, seen.pods, next.spec) && mayRunOn(machine, next, { ...around, pods: others }))
      return 'movable';
    if (++tried === MAX_TRIED) break;
  }
  return 'stranded';
}

/** What a machine offers, and every pod that takes some of it. Other people's pods are not cached. */
async function lookAt(
  { name }: Machine,
  { client }: ClusterContext,
): Promise<{ allocatable: Record<string, string>; pods: Pod[] } | undefined> {
  try {
    const fields = { 'spec.nodeName': name, 'status.phase': { not: ['Succeeded', 'Failed'] } };
    const [node, pods] = await Promise.all([client.get(Node, { name }), client.list(Pod, { fields })]);
    return { allocatable: node?.status?.allocatable ?? {}, pods };
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}
