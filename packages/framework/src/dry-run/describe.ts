// Puts what a dry run recorded into words.
import { keyOf } from '../core/api/object.ts';
import { diffOf } from './diff.ts';
import { lostClaimsOf } from './lost-claims.ts';
import { podEffectsOf } from './pod-effects.ts';
import type { SecretValues } from './secret-values.ts';
import type { RecordedChange } from './write-recorder.ts';

/** One thing that would happen. */
export interface Step {
  verb: 'create' | 'change' | 'replace' | 'delete' | 'restart' | 'stop' | 'evict' | 'send';
  text: string;
  details?: string[];
}

/** What is needed beside the changes themselves. */
interface Knowledge {
  secrets: SecretValues;
  /** The uids of the objects that were deleted without their dependents. */
  orphaning: ReadonlySet<string>;
}

const EVICTION = /^POST \/api\/v1\/namespaces\/([^/]+)\/pods\/([^/]+)\/eviction\b/;
const ALONG_WITH_CLAIM = ', and perhaps the data on its volume';
const TAKES_ALONG: Record<string, string> = {
  PersistentVolumeClaim: ALONG_WITH_CLAIM,
  Namespace: ', and all that is in it',
  CustomResourceDefinition: ', and every object of its kind',
};

/** None if only status or bookkeeping changes. Objects in namespace `home` are named without it. */
export function stepsOf({ before, after }: RecordedChange, { secrets, orphaning }: Knowledge, home?: string): Step[] {
  const { kind = '', metadata = { name: '', namespace: undefined } } = after ?? before ?? {};
  const text = `${kind} ${metadata.namespace === home ? metadata.name : keyOf(metadata)}`;
  const details = after ? diffOf(before, after, secrets) : [];
  if (!before) return [{ verb: 'create', text, details }];
  const orphans = orphaning.has(before.metadata.uid);
  const effects = [
    ...podEffectsOf(before, after, text, orphans).map(([verb, rest]): Step => ({ verb, text: rest })),
    ...lostClaimsOf(before, after, orphans).map(({ names, policy }): Step => ({
      verb: 'delete',
      text: `PersistentVolumeClaim ${names}${ALONG_WITH_CLAIM}, as ${text} has ${policy}: Delete`,
    })),
  ];
  if (before.metadata.uid === after?.metadata.uid)
    return details.length > 0 ? [{ verb: 'change', text, details }, ...effects] : [];
  const rest = orphans ? ', keeping its pods and whatever else it owns' : (TAKES_ALONG[kind] ?? '');
  return [{ verb: after ? 'replace' : 'delete', text: text + rest, details }, ...effects];
}

/** For a call that was recorded and not made. */
export function stepOfCall(call: string, { secrets }: Knowledge): Step {
  const [, namespace, name] = EVICTION.exec(call) ?? [];
  return name
    ? { verb: 'evict', text: `Pod ${keyOf({ namespace, name })}` }
    : { verb: 'send', text: secrets.hide(call) };
}

/** Objects hold users' text, which must neither steer the terminal nor pass for a line of ours. */
export function printable(line: string): string {
  return line.replace(/[^\P{Cc}\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function linesOf({ verb, text, details = [] }: Omit<Step, 'verb'> & { verb: string }): string[] {
  return [`${verb.padEnd(8)} ${text}`, ...details.map((line) => `    ${line}`)].map(printable);
}
