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
import { grantFor, livingTargets } from '../grants/grant.ts';
import type { GrantKey } from '../grants/grant-key.ts';
import { CLEANUP_FINALIZER } from '../../model/ownership.ts';
import { specRefusal } from '../csv/phases.ts';
import { objectionTo } from '../../model/standing.ts';
import { APIService, COPIED_FROM } from '../../model/kinds.ts';
import { installModeRefusal, type Membership, scopedUser } from '../../model/membership.ts';
import { apiConflict, apisOwnedBy } from '../../model/provided-apis.ts';
import { endpointObjectsOf } from '../../bundle/endpoint-objects.ts';
import { admissionWebhooksOf, apiServicesOf } from '../../bundle/registration-objects.ts';
import { apiServiceConflict } from '../csv/serving/registrations.ts';
import { together } from '../../model/map-concurrent.ts';
import { checkCrd, type CrdPolicy, type CrdWriter } from './crd-rules.ts';
import type { Judge } from './judge.ts';
import { modernised, place } from '../../bundle/normalise.ts';
import { explained, refuse } from '../../bundle/refuse.ts';
import { createCsv, type Outcome, type Placed, rehearseCreate, writeObject, type Writing } from './write.ts';
import { type CrdWrite, writeCrd } from './write-crd.ts';

/** What a plan's steps are checked and carried out with. */
export interface Site {
  cache: CacheReader;
  /** With OLM's own rights. */
  client: Client;
  membership: Membership;
  judge: Judge;
  warn: (message: string) => void;
}

/** A bundle whose every write has passed a dry run. */
export interface Checked {
  /** As the API server reads the bundle's CSV: with its defaults, and without its unknown fields. */
  reading: ClusterServiceVersion;
  crds: (Placed & CrdWrite & { writer: CrdWriter })[];
  csv: Placed;
  rest: Placed[];
  former: Writing['former'];
}

/** In the order of writing: CRDs, so that no operator starts on an old schema; the CSV, which owns the rest; the rest. */
export function stepsOf({ crds, csv, rest }: Checked): Placed[] {
  return [...crds, csv, ...rest];
}

/** Throws a `TerminalError` if any write would be refused. */
export async function check(
  bundle: BundleObjects & { subscription?: Manifest; policy: CrdPolicy; former: Writing['former'] },
  site: Site,
): Promise<Checked> {
  const { cache, client, membership } = site;
  const { former } = bundle;
  const { namespace } = membership.group.metadata;
  const [discovery, user] = [new Discovery(client), scopedUser(membership)];
  const writer = client.scoped({ impersonate: user });
  const others = bundle.others.map((object) => modernised(object, namespace));
  const csv = await place({ ...bundle.csv, apiVersion: ClusterServiceVersion.apiVersion }, namespace, discovery);
  const { [COPIED_FROM]: copiedFrom, ...labels } = csv.object.metadata.labels ?? {};
  csv.object.metadata = { ...csv.object.metadata, labels, finalizers: [CLEANUP_FINALIZER] };
  const reading = await read(csv, writer);
  const refusal =
    installModeRefusal(reading, membership) ??
    specRefusal(reading) ??
    apiConflict(apisOwnedBy(reading), membership, cache) ??
    apiServiceConflict(reading, cache);
  if (refusal) throw refuse(refusal.message);

  const isListed = (name: string): boolean =>
    name === 'default' || others.some(({ kind, metadata }) => kind === ServiceAccount.kind && metadata.name === name);
  const accounts = accountsOf(reading)
    .filter((name) => !isListed(name))
    .map((name) => manifestOf(ServiceAccount, { metadata: { name } }));
  const generated = permissionsOf(reading, []).flatMap(({ manifests }) => manifests);
  // A binding's writer is checked against its role, which must therefore exist.
  const all = [...others, ...accounts, ...generated].sort(
    (a, b) => Number(a.kind.endsWith('Binding')) - Number(b.kind.endsWith('Binding')),
  );
  const objects = [...all, ...(bundle.subscription ? [bundle.subscription] : [])];
  const isCrd = ({ kind }: Manifest): boolean => kind === CustomResourceDefinition.kind;
  const checkingCrds = together(objects.filter(isCrd), async (object) => {
    const placed = await place(object, namespace, discovery);
    const terms = { ...site, writer, csv: reading, scoped: user !== undefined, policy: bundle.policy };
    const write = await checkCrd(placed.object, terms);
    if (write.writer === 'account')
      await explained(object, () => writeCrd(write, reading, { cache, client: writer, dryRun: true }));
    return { ...placed, ...write };
  });
  const checkingRest = together(
    objects.filter((object) => !isCrd(object)),
    async (object) => {
      const placed = await place(object, namespace, discovery);
      await explained(object, () =>
        writeObject(placed, reading, { client: writer, reader: client, cache, former, dryRun: true }),
      );
      return placed;
    },
  );
  const checkingLater = together(laterWrites(reading, site), async ({ object, isRehearsed }) => {
    const placed = await place(object, object.metadata.namespace, discovery);
    if (isRehearsed) await explained(object, () => rehearseCreate(placed, writer));
    const live = await client.get(placed.kind, placed.object.metadata);
    const objection = live && objectionTo(live, reading, cache);
    if (objection) throw refuse(objection);
  });
  // The first refusal in this order is reported, whichever came first.
  await Promise.allSettled([checkingCrds, checkingRest, checkingLater]);
  const checked = { reading, csv, former, crds: await checkingCrds, rest: await checkingRest };
  await checkingLater;
  return checked;
}

/** It is read under another name, so that a CSV which someone has put there first cannot stand in for the bundle's. */
async function read({ kind, object }: Placed, writer: Client): Promise<ClusterServiceVersion> {
  const { name } = object.metadata;
  if (!/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name))
    throw refuse(`The CSV's name ${name} may have only lower-case letters, digits, dots and dashes.`);
  const metadata = { ...object.metadata, name: `check-${jsonHash(name).slice(0, 16)}` };
  const stored = await explained(object, () => writer.create(kind, { ...object, metadata }, { dryRun: true }));
  if (!isOfKind(ClusterServiceVersion, stored)) throw refuse(`${name} is not a ClusterServiceVersion.`);
  return { ...stored, metadata: { ...stored.metadata, name } };
}

/** What the CSV's controller will write. With OLM's own rights, only the bundle's own content can be at fault. */
function laterWrites(
  csv: ClusterServiceVersion,
  { cache, membership }: Site,
): { object: Manifest; isRehearsed: boolean }[] {
  const noBundle = (): undefined => undefined;
  const served = endpointObjectsOf(csv, cache);
  // A container may mount the certificate's volume by name, so the rehearsal needs that volume too.
  const authorities = new Map(served.map(({ deployment }) => [deployment, 'not issued yet']));
  const content = [
    ...deploymentsOf(csv, configFor(csv, cache), authorities).map((draft) => manifestOf(Deployment, draft)),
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
  const writes = (objects: Manifest[], isRehearsed: boolean): ReturnType<typeof laterWrites> =>
    objects.map((object) => ({ object, isRehearsed }));
  if (!scopedUser(membership)) return [...writes(content, true), ...writes(endpoints, false)];
  const own = new Set(permissionsOf(csv, []).flatMap(({ manifests }) => manifests.map((one) => jsonHash(one))));
  const mirrors = permissionsOf(csv, livingTargets(membership.targets, cache)).flatMap(({ manifests }) => manifests);
  return writes([...content, ...endpoints, ...mirrors.filter((one) => !own.has(jsonHash(one)))], true);
}

/** Carries out checked steps, and gives the outcome of each. It can be run again from the start at any point. */
export async function execute(
  { reading, crds, csv, rest, former }: Checked,
  { cache, client: reader, membership, warn }: Site,
  key: GrantKey,
): Promise<Outcome[]> {
  const as = (impersonate: string | undefined, { kind, metadata }: Manifest): Client =>
    reader.scoped({ impersonate, onWarning: (text) => warn(`${kind} ${metadata.name}: ${text}`) });
  const user = scopedUser(membership);
  const outcomes: Outcome[] = [];
  for (const crd of crds) {
    outcomes.push(crd.live ? 'Present' : 'Created');
    const client = as(crd.writer === 'account' ? user : undefined, crd.object);
    if (crd.writer !== 'nobody') await explained(crd.object, () => writeCrd(crd, reading, { cache, client }));
  }
  const [owner, outcome] = await explained(csv.object, () =>
    createCsv(csv, { client: as(user, csv.object), reader, cache }),
  );
  outcomes.push(outcome);
  const write = (placed: Placed): Promise<Outcome> =>
    explained(placed.object, () =>
      writeObject(placed, owner, { client: as(user, placed.object), reader, cache, former }),
    );
  // What comes after the first binding may depend on what comes before it.
  const split = rest.findIndex(({ object }) => object.kind.endsWith('Binding'));
  for (const stage of [rest.slice(0, split), rest.slice(split)]) outcomes.push(...(await together(stage, write)));
  const grant = grantFor(reading);
  const status = { grant, grantSignature: key.sign(owner.metadata.uid, grant) };
  if (owner.status?.grantSignature !== status.grantSignature || owner.status.grant !== grant) {
    const metadata = { uid: owner.metadata.uid };
    await reader.patch(ClusterServiceVersion, owner.metadata, { metadata, status }, { subresource: 'status' });
  }
  return outcomes;
}
