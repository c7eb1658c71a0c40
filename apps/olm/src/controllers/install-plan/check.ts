// Works out a bundle's writes and dry-runs all that could be refused, so that a refusal leaves the operator untouched.
import {
  type CacheReader,
  type Client,
  Discovery,
  isOfKind,
  jsonHash,
  type Manifest,
  manifestOf,
} from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { type BundleObjects, ClusterServiceVersion, COPIED_FROM, Subscription } from '@ballast/olm-api';
import { laterWrites, plannedObjects } from '../../bundle/installed-objects.ts';
import { normalised, type ResolvedObject, resolveKind } from '../../bundle/normalise.ts';
import { failingPlanOnRefusal, planFailure } from '../../bundle/plan-failure.ts';
import { apiServiceConflict, apiServicesOf } from '../../bundle/registration-objects.ts';
import { specRefusal } from '../../bundle/validate-csv.ts';
import { adoptionConflict } from '../../model/adoption.ts';
import { APIService } from '../../model/kinds.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';
import { installModeRefusal, type Membership, scopedUser } from '../../model/membership.ts';
import { CLEANUP_FINALIZER } from '../../model/ownership.ts';
import { apiConflict, apisOwnedBy } from '../../model/provided-apis.ts';
import { checkCrd, type CrdPolicy, type CrdWriter } from './crd-rules.ts';
import { checkReadable } from './rollback-rules.ts';
import type { SchemaChecker } from './schema-checker.ts';
import { type CrdWrite, writeCrd } from './write-crd.ts';
import { dryRunCreate, type WriteContext, writeObject } from './write.ts';

/** What a plan's steps are checked and carried out with. */
export interface PlanContext {
  cache: CacheReader;
  /** With OLM's own rights. */
  client: Client;
  membership: Membership;
  schemaChecker: SchemaChecker;
  warn: (message: string) => void;
  /** Runs one object's check. If that fails, a change to the object retries the plan. */
  checking: <T>(object: Manifest, check: () => Promise<T>) => Promise<T>;
}

/** A CSV's objects, whose every write has passed a dry run. */
export interface CheckedObjects {
  /** As the API server reads the bundle's CSV: with its defaults, and without its unknown fields. */
  parsed: ClusterServiceVersion;
  crds: (ResolvedObject & CrdWrite & { writer: CrdWriter })[];
  rest: ResolvedObject[];
  former: WriteContext['former'];
}

export interface CheckedBundle extends CheckedObjects {
  csv: ResolvedObject;
}

/** In the order of writing: CRDs, so that no operator starts on an old schema; the CSV, which owns the rest; the rest. */
export function stepsOf({ crds, csv, rest }: CheckedBundle): ResolvedObject[] {
  return [...crds, csv, ...rest];
}

/** Throws a `TerminalError` if any write would be refused. */
export async function check(
  bundle: BundleObjects & { subscriptions: Manifest[]; policy: CrdPolicy; former: WriteContext['former'] },
  planContext: PlanContext,
): Promise<CheckedBundle> {
  const { cache, client, membership } = planContext;
  const { namespace } = membership.group.metadata;
  const discovery = new Discovery(client);
  const writer = client.scoped({ impersonate: scopedUser(membership) });
  const others = bundle.others.map((object) => normalised(object, namespace));
  const csv = await resolveKind({ ...bundle.csv, apiVersion: ClusterServiceVersion.apiVersion }, namespace, discovery);
  const { [COPIED_FROM]: copiedFrom, ...labels } = csv.object.metadata.labels ?? {};
  csv.object.metadata = { ...csv.object.metadata, labels, finalizers: [CLEANUP_FINALIZER] };
  const parsed = await read(csv, writer);
  const refusal =
    installModeRefusal(parsed, membership) ??
    specRefusal(parsed) ??
    apiConflict(apisOwnedBy(parsed), membership, cache);
  if (refusal) throw planFailure(refusal.message);
  if (bundle.policy.goesBack) await checkReadable(parsed, others, planContext);
  await mapConcurrent(
    apiServicesOf(parsed, () => undefined),
    (draft) =>
      planContext.checking(manifestOf(APIService, draft), () => {
        const conflict = apiServiceConflict(parsed, cache);
        return conflict ? Promise.reject(planFailure(conflict.message)) : Promise.resolve();
      }),
  );

  const objects = [...plannedObjects(parsed, others), ...bundle.subscriptions];
  const checkingObjects = checkObjects(objects, parsed, { ...bundle, discovery }, planContext);
  const checkingLater = mapConcurrent(laterWrites(parsed, membership, cache), async ({ object, needsDryRun }) => {
    const resolved = await resolveKind(object, object.metadata.namespace, discovery);
    if (needsDryRun) await failingPlanOnRefusal(object, () => dryRunCreate(resolved, writer));
    await planContext.checking(resolved.object, async () => {
      const live = await client.get(resolved.kind, resolved.object.metadata);
      const conflict = live && adoptionConflict(live, parsed, cache);
      if (conflict) throw planFailure(conflict);
    });
  });
  // The first refusal in this order is reported, whichever came first.
  await Promise.allSettled([checkingObjects, checkingLater]);
  const checked = { ...(await checkingObjects), csv };
  await checkingLater;
  return checked;
}

/** Dry-runs the objects that are to belong to a CSV. It throws a `TerminalError` if any would be refused. */
export async function checkObjects(
  given: readonly Manifest[],
  parsed: ClusterServiceVersion,
  { policy, former, discovery }: { policy: CrdPolicy; former: WriteContext['former']; discovery: Discovery },
  planContext: PlanContext,
): Promise<CheckedObjects> {
  const { cache, client, membership } = planContext;
  const { namespace } = membership.group.metadata;
  const user = scopedUser(membership);
  const writer = client.scoped({ impersonate: user });
  const objects = given.toSorted((a, b) => stageOf(a) - stageOf(b));
  const isCrd = ({ kind }: Manifest): boolean => kind === CustomResourceDefinition.kind;
  const checkingCrds = mapConcurrent(objects.filter(isCrd), async (object) => {
    const resolved = await resolveKind(object, namespace, discovery);
    const terms = { ...planContext, writer, csv: parsed, scoped: user !== undefined, policy };
    const write = await planContext.checking(resolved.object, () => checkCrd(resolved.object, terms));
    if (write.writer === 'account')
      await failingPlanOnRefusal(object, () => writeCrd(write, parsed, { cache, client: writer, dryRun: true }));
    return { ...resolved, ...write };
  });
  const checkingRest = mapConcurrent(
    objects.filter((object) => !isCrd(object)),
    async (object) => {
      const resolved = await resolveKind(object, namespace, discovery);
      const writing = { client: writer, reader: client, cache, former, dryRun: true };
      await planContext.checking(resolved.object, () =>
        failingPlanOnRefusal(object, () => writeObject(resolved, parsed, writing)),
      );
      return resolved;
    },
  );
  await Promise.allSettled([checkingCrds, checkingRest]);
  return { parsed, former, crds: await checkingCrds, rest: await checkingRest };
}

/** Bindings come after the rest: the API server checks their writer against the role, which must exist by then. */
export function stageOf({ kind }: Manifest): number {
  return kind === Subscription.kind ? 2 : Number(kind.endsWith('Binding'));
}

/**
 * Has the API server parse the CSV, in a dry run under another name. Rights come from the result, so a CSV that someone
 * planted under the real name must not be read instead.
 */
async function read({ kind, object }: ResolvedObject, writer: Client): Promise<ClusterServiceVersion> {
  const { name } = object.metadata;
  if (!/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name))
    throw planFailure(`The CSV's name ${name} may have only lower-case letters, digits, dots and dashes.`);
  const metadata = { ...object.metadata, name: `check-${jsonHash(name).slice(0, 16)}` };
  const stored = await failingPlanOnRefusal(object, () =>
    writer.create(kind, { ...object, metadata }, { dryRun: true }),
  );
  if (!isOfKind(ClusterServiceVersion, stored)) throw planFailure(`${name} is not a ClusterServiceVersion.`);
  return { ...stored, metadata: { ...stored.metadata, name } };
}
