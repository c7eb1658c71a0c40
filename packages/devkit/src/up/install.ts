import {
  type Client,
  findCondition,
  type Manifest,
  manifestOf,
  type OperatorDefinition,
  rolloutOf,
  waitFor,
} from '@ballast/framework';
import { Deployment, Lease } from '@ballast/framework/kinds';
import type { ImageRecipe } from '@ballast/oci';
import {
  CatalogSource,
  ClusterServiceVersion,
  GLOBAL_CATALOG_NAMESPACE,
  Operator,
  OperatorGroup,
  Subscription,
} from '@ballast/olm-api';
import { csvNameOf } from '../packaging/bundle.ts';
import { push } from '../packaging/images.ts';
import { manifestsOf, restrictedNamespace } from '../packaging/manifests.ts';
import type { Program } from '../packaging/program.ts';
import { publishPrograms } from '../packaging/release.ts';
import { entryFor, entryOf, type Inventory } from './inventory.ts';
import { step } from './progress.ts';
import { PULL_SECRET } from './pull-secret.ts';
import type { Target } from './target.ts';
import { withdrawPullLogin } from './withdraw-login.ts';

/** What each part of `up` works with. */
export interface Installation {
  target: Target;
  inventory: Inventory;
  signal: AbortSignal;
}

/** Long enough for a first pull of a large image. */
export const TIMEOUT_MS = 10 * 60_000;
const CATALOG = { name: 'ballast', namespace: GLOBAL_CATALOG_NAMESPACE };

/** Pushes an image, and returns the reference by which the cluster pulls exactly that one. */
export async function publish(
  { target, signal }: Installation,
  name: string,
  recipes: ImageRecipe | ImageRecipe[],
): Promise<string> {
  const { pushAddress, pullAddress } = target.registry;
  return `${pullAddress}/${name}@${await push(`${pushAddress}/${name}`, recipes, signal)}`;
}

/** Puts the registry's login in a namespace that exists, where `down` will find it. */
export async function sharePullLogin(
  { target: { pullLogin }, inventory }: Installation,
  namespace: string,
): Promise<void> {
  if (!pullLogin) return;
  step(`The images are private, so Secret ${namespace}/${PULL_SECRET} gets ${pullLogin.origin}`);
  await inventory.apply(pullLogin.secretIn(namespace));
}

/** A bundle is built before it is known whether the images are private. A pod does not mind a missing pull secret. */
function withPullSecret({ file, definition }: Program): Program {
  // The CLI Manager's server runs from its operator's image.
  const env = definition.program === 'cli-manager' && { OPERAND_IMAGE_PULL_SECRETS: PULL_SECRET };
  return {
    file,
    definition: { ...definition, env: { ...definition.env, ...env }, imagePullSecrets: [{ name: PULL_SECRET }] },
  };
}

/** Builds the images, runs OLM, and has it install the other operators. */
export async function installOperators(
  installation: Installation,
  olm: Program,
  operators: readonly Program[],
): Promise<void> {
  const { target, inventory, signal } = installation;
  const waiting = { signal, timeoutMs: TIMEOUT_MS };
  step('Building three images, two bundles and a catalog');
  const programs = [olm, ...operators].map((program) => (target.pullLogin ? withPullSecret(program) : program));
  const { imagesOf, catalog } = await publishPrograms(programs, await target.bases(), (name, recipes) =>
    publish(installation, name, recipes),
  );
  const image = await publish(installation, `catalog:${olm.definition.version}`, catalog);
  const images = programs
    .map(({ definition }) => imagesOf(definition))
    .flatMap(({ operator, bundle }) => [operator, bundle]);
  const isPrivate = (await target.pullLogin?.isNeededFor([image, ...images.filter(Boolean)], signal)) === true;

  step('Running OLM');
  await inventory.apply(...olm.definition.crds, restrictedNamespace(CATALOG.namespace));
  if (isPrivate) await sharePullLogin(installation, CATALOG.namespace);
  const own = (isPrivate ? withPullSecret(olm) : olm).definition;
  await inventory.apply(...manifestsOf(own, imagesOf(own).operator));
  const spec = { sourceType: 'grpc', image, displayName: 'Ballast', ...(isPrivate && { secrets: [PULL_SECRET] }) };
  await inventory.apply(manifestOf(CatalogSource, { metadata: CATALOG, spec }));
  // Only now has the catalog stopped naming the Secret.
  if (target.refusesLogin) await withdrawPullLogin(target.client, inventory);
  for (const { definition } of operators) await subscribe(installation, definition, isPrivate);
  await waitFor('OLM', () => isRolledOut(target.client, olm.definition), waiting);

  step('OLM is installing the operators, from one CatalogSource and two Subscriptions');
  for (const { definition } of operators) {
    await waitFor(csvNameOf(definition), () => hasSucceeded(target.client, definition), waiting);
    step(`${csvNameOf(definition)} has Succeeded`);
  }
}

/** An operator for all namespaces joins the global group. One for its own gets a namespace and a group. */
function namespaceOf({ watches, namespace }: OperatorDefinition): string {
  return watches === 'all' ? 'operators' : namespace;
}

async function subscribe(
  installation: Installation,
  definition: OperatorDefinition,
  isPrivate: boolean,
): Promise<void> {
  const { inventory } = installation;
  const { program: name, channel, watches, crds, leaseName } = definition;
  const namespace = namespaceOf(definition);
  // OLM leaves the Operator object and the CRDs behind on uninstall, so `down` must know of them.
  await inventory.record(entryFor(Operator, { name: `${name}.${namespace}` }));
  await inventory.record(...crds.map(entryOf));
  const home: Manifest[] = [
    restrictedNamespace(namespace),
    manifestOf(OperatorGroup, { metadata: { name, namespace }, spec: { targetNamespaces: [namespace] } }),
  ];
  if (watches === 'own') await inventory.apply(...home);
  if (isPrivate) await sharePullLogin(installation, namespace);
  const csv = entryFor(ClusterServiceVersion, { name: csvNameOf(definition), namespace });
  await inventory.record(entryFor(Lease, { name: leaseName, namespace }), csv);
  const spec = { name, channel, source: CATALOG.name, sourceNamespace: CATALOG.namespace };
  await inventory.apply(manifestOf(Subscription, { metadata: { name, namespace }, spec }));
}

async function isRolledOut(client: Client, { name, namespace }: OperatorDefinition): Promise<true> {
  const deployment = await client.get(Deployment, { name, namespace });
  const rollout = deployment && rolloutOf(deployment);
  if (rollout?.state !== 'complete')
    throw new Error(`${rollout?.message ?? 'it has no Deployment'} in namespace ${namespace}`);
  return true;
}

async function hasSucceeded(client: Client, definition: OperatorDefinition): Promise<true> {
  const namespace = namespaceOf(definition);
  const status = (await client.get(ClusterServiceVersion, { namespace, name: csvNameOf(definition) }))?.status;
  if (status?.phase === 'Succeeded') return true;
  const subscription = await client.get(Subscription, { namespace, name: definition.program });
  const conditions = ['ResolutionFailed', 'InstallPlanFailed', 'InstallPlanPending'].map((type) =>
    findCondition(subscription, type),
  );
  throw new Error(
    conditions.find((condition) => condition?.message)?.message ?? status?.message ?? 'OLM has reported nothing',
  );
}
