import type { Manifest, Client } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import type { ResolvedObject } from '../../bundle/normalise.ts';
import { failingPlanOnRefusal } from '../../bundle/plan-failure.ts';
import { grantFor, type GrantKey } from '../../model/grant.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';
import { scopedUser } from '../../model/membership.ts';
import { type CheckedBundle, type CheckedObjects, type PlanContext, stageOf } from './check.ts';
import { writeCrd } from './write-crd.ts';
import { createCsv, type Outcome, writeObject } from './write.ts';

/** Carries out checked steps, and gives the outcome of each. It can be run again from the start at any point. */
export async function execute(bundle: CheckedBundle, context: PlanContext, key: GrantKey): Promise<Outcome[]> {
  const { parsed, csv } = bundle;
  const { cache, client: reader } = context;
  const crds = await writeCrds(bundle, context);
  const [owner, outcome] = await failingPlanOnRefusal(csv.object, () =>
    createCsv(csv, { client: writerOf(csv.object, context), reader, cache }),
  );
  const rest = await writeRest(bundle, owner, context);
  // The grant is signed last, so a signature means that every object was written.
  const grant = grantFor(parsed);
  const status = { grant, grantSignature: key.sign(owner.metadata.uid, grant) };
  if (owner.status?.grantSignature !== status.grantSignature || owner.status.grant !== grant) {
    const metadata = { uid: owner.metadata.uid };
    await reader.patch(ClusterServiceVersion, owner.metadata, { metadata, status }, { subresource: 'status' });
  }
  return [...crds, outcome, ...rest];
}

/** The same for objects that are added to an existing CSV. It signs nothing, since anyone may have written that CSV. */
export async function executeObjects(objects: CheckedObjects, context: PlanContext): Promise<Outcome[]> {
  return [...(await writeCrds(objects, context)), ...(await writeRest(objects, objects.parsed, context))];
}

/** A client that reports the API server's warnings. It has the rights of the group's scoped account, or else OLM's. */
export function writerOf(
  { kind, metadata }: Manifest,
  { client, membership, warn }: PlanContext,
  rights: 'account' | 'olm' = 'account',
): Client {
  return client.scoped({
    impersonate: rights === 'account' ? scopedUser(membership) : undefined,
    onWarning: (text) => warn(`${kind} ${metadata.name}: ${text}`),
  });
}

async function writeCrds({ crds, parsed }: CheckedObjects, context: PlanContext): Promise<Outcome[]> {
  for (const crd of crds) {
    if (crd.writer === 'nobody') continue;
    const client = writerOf(crd.object, context, crd.writer);
    await failingPlanOnRefusal(crd.object, () => writeCrd(crd, parsed, { cache: context.cache, client }));
  }
  return crds.map(({ live }) => (live ? 'Present' : 'Created'));
}

async function writeRest(
  { rest, former }: CheckedObjects,
  owner: ClusterServiceVersion,
  context: PlanContext,
): Promise<Outcome[]> {
  const { cache, client: reader } = context;
  const write = (resolved: ResolvedObject): Promise<Outcome> =>
    failingPlanOnRefusal(resolved.object, () =>
      writeObject(resolved, owner, { client: writerOf(resolved.object, context), reader, cache, former }),
    );
  const outcomes: Outcome[] = [];
  for (const stage of Map.groupBy(rest, ({ object }) => stageOf(object)).values())
    outcomes.push(...(await mapConcurrent(stage, write)));
  return outcomes;
}
