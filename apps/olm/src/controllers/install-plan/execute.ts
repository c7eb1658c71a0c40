import type { Manifest, Client } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import type { ResolvedObject } from '../../bundle/normalise.ts';
import { failingPlanOnRefusal } from '../../bundle/plan-failure.ts';
import { grantFor, type GrantKey } from '../../model/grant.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';
import { scopedUser } from '../../model/membership.ts';
import type { CheckedBundle, PlanContext } from './check.ts';
import { writeCrd } from './write-crd.ts';
import { createCsv, type Outcome, writeObject } from './write.ts';

/** Carries out checked steps, and gives the outcome of each. It can be run again from the start at any point. */
export async function execute(
  { parsed, crds, csv, rest, former }: CheckedBundle,
  { cache, client: reader, membership, warn }: PlanContext,
  key: GrantKey,
): Promise<Outcome[]> {
  const as = (impersonate: string | undefined, { kind, metadata }: Manifest): Client =>
    reader.scoped({ impersonate, onWarning: (text) => warn(`${kind} ${metadata.name}: ${text}`) });
  const user = scopedUser(membership);
  const outcomes: Outcome[] = [];
  for (const crd of crds) {
    outcomes.push(crd.live ? 'Present' : 'Created');
    const client = as(crd.writer === 'account' ? user : undefined, crd.object);
    if (crd.writer !== 'nobody') await failingPlanOnRefusal(crd.object, () => writeCrd(crd, parsed, { cache, client }));
  }
  const [owner, outcome] = await failingPlanOnRefusal(csv.object, () =>
    createCsv(csv, { client: as(user, csv.object), reader, cache }),
  );
  outcomes.push(outcome);
  const write = (resolved: ResolvedObject): Promise<Outcome> =>
    failingPlanOnRefusal(resolved.object, () =>
      writeObject(resolved, owner, { client: as(user, resolved.object), reader, cache, former }),
    );
  // Bindings need their roles, so they are a second stage.
  const split = rest.findIndex(({ object }) => object.kind.endsWith('Binding'));
  for (const stage of [rest.slice(0, split), rest.slice(split)]) outcomes.push(...(await mapConcurrent(stage, write)));
  // The grant is signed last, so a signature means that every object was written.
  const grant = grantFor(parsed);
  const status = { grant, grantSignature: key.sign(owner.metadata.uid, grant) };
  if (owner.status?.grantSignature !== status.grantSignature || owner.status.grant !== grant) {
    const metadata = { uid: owner.metadata.uid };
    await reader.patch(ClusterServiceVersion, owner.metadata, { metadata, status }, { subresource: 'status' });
  }
  return outcomes;
}
