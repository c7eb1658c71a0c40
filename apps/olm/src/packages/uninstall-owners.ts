// An operator may make its own Deployment, CSV or role the owner of a custom resource, or of a CRD. The garbage
// collector would then delete users' data with the operator.
import {
  ApiError,
  type Client,
  groupOf,
  keyOf,
  type Kind,
  type KubeObject,
  metadataOnly,
  type OwnerReference,
} from '@ballast/framework';
import { CustomResourceDefinition, Deployment, Pod, ReplicaSet, Role } from '@ballast/framework/kinds';
import { InstallPlan, OperatorCondition } from '@ballast/olm-api';
import { BUNDLE_KINDS } from '../bundle/kinds.ts';
import { sharesIn } from '../bundle/shares.ts';
import { installIdOf } from '../model/adoption.ts';
import { REGISTRATIONS } from '../model/kinds.ts';
import { csvOwnersOf } from '../model/ownership.ts';
import { unlessStatus } from './status-error.ts';
import type { CrdObjects } from './uninstall-objects.ts';
import type { Operator } from './uninstall-operators.ts';

/** The kinds that may go with a CSV or a Subscription. */
const PARTS: Kind[] = [
  ...BUNDLE_KINDS.filter(({ namespaced, group }) => namespaced || group === Role.group),
  ...REGISTRATIONS,
  ReplicaSet,
  Deployment,
  Pod,
  InstallPlan,
  OperatorCondition,
];

/** Undefined for an owner that no object is freed from. */
export const partKindOf = ({ apiVersion, kind }: Pick<OwnerReference, 'apiVersion' | 'kind'>): Kind | undefined =>
  PARTS.find((one) => one.kind === kind && one.group === groupOf(apiVersion));

/** How long a released object is given to show that its running operator does not take it back. */
export const SETTLE_MS = 3000;
export const TAKEN_BACK =
  'The operator keeps making one of its own parts the owner of a custom resource, which would be deleted with it. ' +
  'Pause its Subscription, scale its Deployments to 0, and go ahead despite the pause.';

/** The API server would not let an object be saved from the garbage collector. */
export class ReleaseError extends Error {}

/**
 * Takes every reference to a part of these operators out of the objects and their CRDs, as an orphaning delete would.
 * Where `client` may not, it tries as each of `users`. Returns whether there was any.
 */
export async function releaseObjects(
  client: Client,
  operators: Operator[],
  all: CrdObjects[],
  users: readonly string[] = [],
): Promise<boolean> {
  const goesNow = partTest(client, operators, isSharedOnlyBy);
  // A shared role goes with its last install, whose uninstall may have no right to free what these have left.
  const goesSomeDay = partTest(client, operators, isSharedBy);
  const writers = [client, ...users.map((impersonate) => client.scoped({ impersonate }))];
  let hasReleased = false;
  const release = async (kind: Kind, { metadata }: KubeObject, goes: PartTest): Promise<void> => {
    const { ownerReferences: before = [], resourceVersion, namespace } = metadata;
    const ownerReferences: OwnerReference[] = [];
    for (const owner of before) if (!(await goes(owner, namespace))) ownerReferences.push(owner);
    if (ownerReferences.length === before.length) return;
    hasReleased = true;
    const patch = { metadata: { resourceVersion, ownerReferences } };
    const refusal = await refusalOf(writers, (writer) => writer.patch(kind, metadata, patch));
    if (!refusal) return;
    // Another namespace's names are not for whoever reads this one's Subscription.
    const isOwn = namespace === operators[0]?.namespace || kind === CustomResourceDefinition;
    throw new ReleaseError(
      `${isOwn ? `${kind.kind} ${metadata.name}` : `One ${kind.kind} outside this namespace`} would be deleted with its owner, ` +
        'which is a part of the operator. Take that out of its ownerReferences, or delete the object. ' +
        `The API server refused to: ${isOwn ? refusal.message : `status ${refusal.status}`}`,
    );
  };
  for (const { kind, crd, objects = [], strays } of all) {
    if (crd) await release(CustomResourceDefinition, crd, goesNow);
    for (const object of objects) await release(kind, object, kind.namespaced ? goesSomeDay : goesNow);
    for (const object of strays) await release(kind, object, goesNow);
  }
  return hasReleased;
}

/** Writes with the first client that has the right to. A conflict is thrown, so that the object is read again. */
async function refusalOf(
  writers: Client[],
  write: (writer: Client) => Promise<unknown>,
): Promise<ApiError | undefined> {
  let refusal: ApiError | undefined;
  for (const writer of writers) {
    try {
      await write(writer).catch(unlessStatus(404));
      return undefined;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 409) throw error;
      refusal = error;
      if (error.status !== 403) break;
    }
  }
  return refusal;
}

/** Cluster RBAC that several installs have shared has no owner labels. It goes with the last of them. */
export function isSharedOnlyBy(object: KubeObject, operators: readonly Operator[]): boolean {
  const [users, leaving] = [Object.keys(sharesIn(object)), operators.flatMap(({ csvs }) => csvs.map(installIdOf))];
  return users.length > 0 && users.every((id) => leaving.includes(id));
}

function isSharedBy(object: KubeObject, operators: readonly Operator[]): boolean {
  return operators.some(({ csvs }) => csvs.some((csv) => installIdOf(csv) in sharesIn(object)));
}

type PartTest = (owner: OwnerReference, namespace: string | undefined) => Promise<boolean>;

/** Whether an owner goes with these operators, by its labels or through its own owners. Each is read once. */
function partTest(client: Client, operators: Operator[], isShared: typeof isSharedBy): PartTest {
  const csvs = new Set(operators.flatMap((one) => one.csvs.map(({ metadata }) => keyOf(metadata))));
  const roots = operators.flatMap((one) => [...one.csvs, ...one.subscriptions]);
  const known = new Map(roots.map(({ metadata }) => [metadata.uid, true]));
  const isOwn = (part: KubeObject): boolean =>
    csvOwnersOf(part).some((csv) => csvs.has(keyOf(csv))) || isShared(part, operators);
  const goes: PartTest = async ({ apiVersion, kind: name, uid, ...owner }, home) => {
    if (known.has(uid)) return known.get(uid) === true;
    known.set(uid, false);
    const kind = partKindOf({ apiVersion, kind: name });
    // Only RBAC reaches into other namespaces.
    if (!kind || (kind.namespaced && (!home || (home !== operators[0]?.namespace && kind.group !== Role.group))))
      return false;
    const namespace = kind.namespaced ? home : undefined;
    const list = client.list(metadataOnly(kind), { namespace, name: owner.name });
    // One that the user may not read may well be the operator's.
    const found = await list.catch(unlessStatus(403, 404));
    const part = found?.find(({ metadata }) => metadata.uid === uid);
    let isPart = !found || (part !== undefined && isOwn(part));
    for (const next of part?.metadata.ownerReferences ?? []) isPart ||= await goes(next, namespace);
    known.set(uid, isPart);
    return isPart;
  };
  return goes;
}
