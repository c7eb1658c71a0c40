// Works out a bundle's writes, checks all of them, and carries them out.
import {
  type CacheReader,
  type Client,
  Discovery,
  isOfKind,
  jsonHash,
  type Manifest,
  manifestOf,
} from '@ballast/framework';
import {
  ClusterRoleBinding,
  CustomResourceDefinition,
  Deployment,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { type BundleObjects, ClusterServiceVersion } from '@ballast/olm-api';
import { configFor } from '../../bundle/config.ts';
import { deploymentsOf } from '../../bundle/deployments.ts';
import { accountsOf, permissionsOf } from '../../model/generated-rbac.ts';
import { grantFor, activeTargets } from '../../model/grant.ts';
import type { GrantKey } from '../services/grant-key.ts';
import { CLEANUP_FINALIZER } from '../../model/ownership.ts';
import { specRefusal } from '../csv/phases.ts';
import { adoptionConflict } from '../../model/adoption.ts';
import { APIService, COPIED_FROM } from '../../model/kinds.ts';
import { installModeRefusal, type Membership, scopedUser } from '../../model/membership.ts';
import { apiConflict, apisOwnedBy } from '../../model/provided-apis.ts';
import { endpointObjectsOf } from '../../bundle/endpoint-objects.ts';
import { admissionWebhooksOf, apiServicesOf } from '../../bundle/registration-objects.ts';
import { apiServiceConflict } from '../csv/registrations.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';
import { checkCrd, type CrdPolicy, type CrdWriter } from './crd-rules.ts';
import type { SchemaChecker } from './schema-checker.ts';
import { normalised, resolveKind } from '../../bundle/normalise.ts';
import { failingPlanOnRefusal, planFailure } from '../../bundle/plan-failure.ts';
import { createCsv, type Outcome, type ResolvedObject, dryRunCreate, writeObject, type WriteContext } from './write.ts';
import { type CrdWrite, writeCrd } from './write-crd.ts';

/** What a plan's steps are checked and carried out with. */
export interface PlanContext {
  cache: CacheReader;
  /** With OLM's own rights. */
  client: Client;
  membership: Membership;
  schemaChecker: SchemaChecker;
  warn: (message: string) => void;
}

/** A bundle whose every write has passed a dry run. */
export interface CheckedBundle {
  /** As the API server reads the bundle's CSV: with its defaults, and without its unknown fields. */
  parsed: ClusterServiceVersion;
  crds: (ResolvedObject & CrdWrite & { writer: CrdWriter })[];
  csv: ResolvedObject;
  rest: ResolvedObject[];
  former: WriteContext['former'];
}

/** In the order of writing: CRDs, so that no operator starts on an old schema; the CSV, which owns the rest; the rest. */
export function stepsOf({ crds, csv, rest }: CheckedBundle): ResolvedObject[] {
  return [...crds, csv, ...rest];
}

/** Throws a `TerminalError` if any write would be refused. */
export async function check(
  bundle: BundleObjects & { subscription?: Manifest; policy: CrdPolicy; former: WriteContext['former'] },
  planContext: PlanContext,
): Promise<CheckedBundle> {
  const { cache, client, membership } = planContext;
  const { former } = bundle;
  const { namespace } = membership.group.metadata;
  const [discovery, user] = [new Discovery(client), scopedUser(membership)];
  const writer = client.scoped({ impersonate: user });
  const others = bundle.others.map((object) => normalised(object, namespace));
  const csv = await resolveKind({ ...bundle.csv, apiVersion: ClusterServiceVersion.apiVersion }, namespace, discovery);
  const { [COPIED_FROM]: copiedFrom, ...labels } = csv.object.metadata.labels ?? {};
  csv.object.metadata = { ...csv.object.metadata, labels, finalizers: [CLEANUP_FINALIZER] };
  const parsed = await read(csv, writer);
  const refusal =
    installModeRefusal(parsed, membership) ??
    specRefusal(parsed) ??
    apiConflict(apisOwnedBy(parsed), membership, cache) ??
    apiServiceConflict(parsed, cache);
  if (refusal) throw planFailure(refusal.message);

  const isListed = (name: string): boolean =>
    name === 'default' || others.some(({ kind, metadata }) => kind === ServiceAccount.kind && metadata.name === name);
  const accounts = accountsOf(parsed)
    .filter((name) => !isListed(name))
    .map((name) => manifestOf(ServiceAccount, { metadata: { name } }));
  const generated = permissionsOf(parsed, []).flatMap(({ manifests }) => manifests);
  // A binding's writer is checked against its role, which must therefore exist.
  const all = [...others, ...accounts, ...generated].sort(
    (a, b) => Number(a.kind.endsWith('Binding')) - Number(b.kind.endsWith('Binding')),
  );
  const objects = [...all, ...(bundle.subscription ? [bundle.subscription] : [])];
  const isCrd = ({ kind }: Manifest): boolean => kind === CustomResourceDefinition.kind;
  const checkingCrds = mapConcurrent(objects.filter(isCrd), async (object) => {
    const resolved = await resolveKind(object, namespace, discovery);
    const terms = { ...planContext, writer, csv: parsed, scoped: user !== undefined, policy: bundle.policy };
    const write = await checkCrd(resolved.object, terms);
    if (write.writer === 'account')
      await failingPlanOnRefusal(object, () => writeCrd(write, parsed, { cache, client: writer, dryRun: true }));
    return { ...resolved, ...write };
  });
  const checkingRest = mapConcurrent(
    objects.filter((object) => !isCrd(object)),
    async (object) => {
      const resolved = await resolveKind(object, namespace, discovery);
      await failingPlanOnRefusal(object, () =>
        writeObject(resolved, parsed, { client: writer, reader: client, cache, former, dryRun: true }),
      );
      return resolved;
    },
  );
  const checkingLater = mapConcurrent(laterWrites(parsed, planContext), async ({ object, needsDryRun }) => {
    const resolved = await resolveKind(object, object.metadata.namespace, discovery);
    if (needsDryRun) await failingPlanOnRefusal(object, () => dryRunCreate(resolved, writer));
    const live = await client.get(resolved.kind, resolved.object.metadata);
    const objection = live && adoptionConflict(live, parsed, cache);
    if (objection) throw planFailure(objection);
  });
  // The first refusal in this order is reported, whichever came first.
  await Promise.allSettled([checkingCrds, checkingRest, checkingLater]);
  const checked = { parsed, csv, former, crds: await checkingCrds, rest: await checkingRest };
  await checkingLater;
  return checked;
}

/** It is read under another name, so that a CSV which someone has put there first cannot stand in for the bundle's. */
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

/** What the CSV's controller will write. With OLM's own rights, only the bundle's own content can be at fault. */
function laterWrites(
  csv: ClusterServiceVersion,
  { cache, membership }: PlanContext,
): { object: Manifest; needsDryRun: boolean }[] {
  const noBundle = (): undefined => undefined;
  const served = endpointObjectsOf(csv, cache);
  // A container may mount the certificate's volume by name, so the rehearsal needs that volume too.
  const caCerts = new Map(served.map(({ deployment }) => [deployment, 'not issued yet']));
  const content = [
    ...deploymentsOf(csv, configFor(csv, cache), caCerts).map((draft) => manifestOf(Deployment, draft)),
    ...admissionWebhooksOf(csv, membership, noBundle).map(({ kind, draft }) => manifestOf(kind, draft)),
    ...apiServicesOf(csv, noBundle).map((draft) => manifestOf(APIService, draft)),
  ];
  const endpoints = served.flatMap(({ service, role, bindings, delegation }) => [
    manifestOf(Service, service),
    manifestOf(Secret, { metadata: role.metadata }),
    manifestOf(Role, role),
    ...bindings.map((binding) => manifestOf(RoleBinding, binding)),
    manifestOf(ClusterRoleBinding, delegation),
  ]);
  const writes = (objects: Manifest[], needsDryRun: boolean): ReturnType<typeof laterWrites> =>
    objects.map((object) => ({ object, needsDryRun }));
  if (!scopedUser(membership)) return [...writes(content, true), ...writes(endpoints, false)];
  const own = new Set(permissionsOf(csv, []).flatMap(({ manifests }) => manifests.map((one) => jsonHash(one))));
  const mirrors = permissionsOf(csv, activeTargets(membership.targets, cache)).flatMap(({ manifests }) => manifests);
  return writes([...content, ...endpoints, ...mirrors.filter((one) => !own.has(jsonHash(one)))], true);
}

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
  // What comes after the first binding may depend on what comes before it.
  const split = rest.findIndex(({ object }) => object.kind.endsWith('Binding'));
  for (const stage of [rest.slice(0, split), rest.slice(split)]) outcomes.push(...(await mapConcurrent(stage, write)));
  const grant = grantFor(parsed);
  const status = { grant, grantSignature: key.sign(owner.metadata.uid, grant) };
  if (owner.status?.grantSignature !== status.grantSignature || owner.status.grant !== grant) {
    const metadata = { uid: owner.metadata.uid };
    await reader.patch(ClusterServiceVersion, owner.metadata, { metadata, status }, { subresource: 'status' });
  }
  return outcomes;
}
