// Classifies the API server's errors for an apply.
import { ApiError, causesOf, isConflict } from '../client/api-error.ts';
import type { Kind } from '../core/api/kind.ts';
import { type Draft, keyOf, type KubeObject } from '../core/api/object.ts';
import { fieldOf } from '../core/values/field-paths.ts';
import { isRecord } from '../core/values/json.ts';
import { isCore } from './normalise.ts';

/** The server has no code for an immutable field, and each kind words it in its own way. */
const IMMUTABLE = /immutable|cannot change roleRef|may not (be )?change|updates to .* are forbidden/i;

const HOLDS_DATA = new Set([
  '/PersistentVolumeClaim',
  '/PersistentVolume',
  '/Namespace',
  'apiextensions.k8s.io/CustomResourceDefinition',
]);

/** Whether deleting an object of this kind destroys users' data. */
export function holdsData({ group, kind }: Kind): boolean {
  return HOLDS_DATA.has(`${group}/${kind}`);
}

/** Whether Kubernetes would delete a StatefulSet's claims along with it. */
export function takesClaimsAlong({ kind }: Kind, live: KubeObject): boolean {
  const policy = fieldOf(live, ['spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted']);
  return kind === 'StatefulSet' && policy === 'Delete';
}

/** Whether a write was refused because the object is not the one that was read. */
export function isStale(error: unknown): boolean {
  return isConflict(error) || causesOf(error).some(({ field }) => field === 'metadata.uid');
}

/** The error that has an apply read its object again. */
export function staleRead({ kind }: Kind, { metadata }: KubeObject): ApiError {
  return new ApiError(409, { reason: 'Conflict', message: `${kind} ${keyOf(metadata)} has changed since it was read` });
}

/** The patch that drops an adopted object's earlier controller, if it was refused for having two. */
export function ownersPatchFor(error: unknown, { metadata }: KubeObject): object | undefined {
  const { resourceVersion, ownerReferences: all = [] } = metadata;
  const ownerReferences = all.filter(({ controller }) => !controller);
  const hasTwo = causesOf(error).some(({ field }) => field === 'metadata.ownerReferences');
  return hasTwo && ownerReferences.length < all.length ? { metadata: { resourceVersion, ownerReferences } } : undefined;
}

/** The fields that a write was refused for changing. */
export function immutableFieldsOf(error: unknown): string[] {
  // Quoted text is the user's own value.
  const causes = causesOf(error).filter(({ message }) => IMMUTABLE.test(message.replace(/"(\\.|[^"\\])*"/g, '')));
  return [...new Set(causes.map(({ field }) => field))];
}

/** Whether a write was refused because of an entry in a list of ports. */
export function isAboutPorts(error: unknown): boolean {
  return causesOf(error).some(({ field }) => field.includes('ports['));
}

/** The patch that lets a workload stop rolling, if it was refused for the rolling settings that the server filled in. */
export function strategyPatchFor(error: unknown, draft: Draft): object | undefined {
  const [field] = causesOf(error).flatMap((cause) => /^spec\.(\w+)\.rollingUpdate$/.exec(cause.field)?.[1] ?? []);
  const strategy = field && fieldOf(draft, ['spec', field]);
  if (!field || !isRecord(strategy) || strategy.rollingUpdate) return undefined;
  return { spec: { [field]: { type: strategy.type, rollingUpdate: null } } };
}

/** Whether a draft asks a headless Service for a cluster IP. The server accepts that, and silently stays headless. */
export function staysHeadless(kind: Kind, live: KubeObject | undefined, draft: Draft): boolean {
  return (
    isCore(kind, 'Service') &&
    fieldOf(live, ['spec', 'clusterIP']) === 'None' &&
    fieldOf(draft, ['spec', 'clusterIP']) === undefined &&
    fieldOf(draft, ['spec', 'clusterIPs']) === undefined &&
    fieldOf(draft, ['spec', 'type']) !== 'ExternalName'
  );
}

/** Leaves out the server's own message, which can quote a whole pod template. */
export function immutableError(kind: Kind, live: KubeObject, fields: string[]): ApiError {
  const { metadata } = live;
  const remedy = holdsData(kind)
    ? 'Undo the change. It is never recreated, since its data would be lost.'
    : takesClaimsAlong(kind, live)
      ? "Undo the change, or delete it with --cascade=orphan, as recreate: 'orphan' does. Any other deletion takes its claims along."
      : `Undo the change, or delete the ${kind.kind} to have it recreated.`;
  const message = `${kind.kind} ${keyOf(metadata)}: the change to ${fields.join(', ')} cannot be made in place. ${remedy}`;
  return new ApiError(422, { reason: 'ImmutableField', message });
}
