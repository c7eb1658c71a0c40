// What a change to a workload does to running pods. No pod reacts in a dry run, so this is read off the specs.
import type { KubeObject } from '../core/api/object.ts';
import { fieldOf, stepsOf } from '../core/values/field-paths.ts';
import { jsonEqual } from '../core/values/json.ts';

/** A verb, and the rest of its line. */
type PodEffect = [verb: 'restart' | 'stop', text: string];

const ROLLING = /^apps\/\w+ (Deployment|StatefulSet|DaemonSet)$/;
const HAS_PODS = /^(apps\/\w+ \w+(Set|ment)|batch\/\w+ Job)$/;

const read = (object: KubeObject, path: string): unknown => fieldOf(object, stepsOf(path));

/** `orphans` says that a deletion leaves the object's pods in place. */
export function podEffectsOf(
  before: KubeObject,
  after: KubeObject | undefined,
  name: string,
  orphans: boolean,
): PodEffect[] {
  const type = `${before.apiVersion} ${before.kind}`;
  const isKept = before.metadata.uid === after?.metadata.uid;
  if (type === 'v1 Pod') return effectsOnPod(before, after, name);
  if (!HAS_PODS.test(type) || read(before, 'spec.replicas') === 0) return [];
  if (!isKept && !orphans)
    return [after ? ['restart', `every pod of ${name}, all at once`] : ['stop', `every pod of ${name}`]];
  if (!after) return [];
  const [old, now] = [Number(read(before, 'spec.replicas')), Number(read(after, 'spec.replicas'))];
  const scaled: PodEffect[] = now < old ? [['stop', `${old - now} of the ${old} pods of ${name}`]] : [];
  const rolls =
    ROLLING.test(type) && now !== 0 && !jsonEqual(read(before, 'spec.template'), read(after, 'spec.template'));
  return rolls ? [...scaled, rolloutOf(after, name)] : scaled;
}

function effectsOnPod(before: KubeObject, after: KubeObject | undefined, name: string): PodEffect[] {
  if (!after && ['Succeeded', 'Failed'].includes(String(read(before, 'status.phase')))) return [];
  if (!after && !before.metadata.ownerReferences?.some(({ controller }) => controller)) return [['stop', name]];
  if (before.metadata.uid !== after?.metadata.uid) return [['restart', name]];
  const isSame = jsonEqual(read(before, 'spec.containers'), read(after, 'spec.containers'));
  return isSame ? [] : [['restart', `the changed containers of ${name}`]];
}

function rolloutOf(after: KubeObject, name: string): PodEffect {
  const strategy = read(after, 'spec.updateStrategy.type') ?? read(after, 'spec.strategy.type');
  const partition = Number(read(after, 'spec.updateStrategy.rollingUpdate.partition') ?? 0);
  if (strategy === 'OnDelete')
    return ['restart', `each pod of ${name}, but only when it is deleted (OnDelete), which the operator may do later`];
  if (read(after, 'spec.paused') === true) return ['restart', `every pod of ${name}, once it is no longer paused`];
  if (partition > 0) return ['restart', `the pods of ${name} from number ${partition} on, in a rolling update`];
  return ['restart', `every pod of ${name}, ${strategy === 'Recreate' ? 'all at once' : 'in a rolling update'}`];
}
