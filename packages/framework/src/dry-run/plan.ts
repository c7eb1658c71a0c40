// `ballast plan`, inside the operator's own program.
import { contains } from '../apply/contains.ts';
import { hasStatus, ignoreStatus } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { Discovery } from '../client/discovery.ts';
import { isSameKind } from '../core/api/kind.ts';
import { CustomResourceDefinition, Namespace } from '../core/api/kinds.ts';
import { groupOf, keyOf, type Manifest } from '../core/api/object.ts';
import { crdOf } from '../core/schema/resource.ts';
import { messageOf } from '../core/values/errors.ts';
import { fieldsOf, itemsOf } from '../core/values/json.ts';
import { createLogger } from '../observability/logger.ts';
import type { Operator } from '../operator/operator.ts';
import type { GivenSettings } from '../process/settings.ts';
import { Cascade } from './cascade.ts';
import { applyManifest, type ApplyMode } from './kubectl-apply.ts';
import { readManifests } from './manifests.ts';
import { Rehearsal } from './rehearsal.ts';
import { type Report, reportOf } from './report.ts';

interface PlanOptions extends ApplyMode {
  client: Client;
  /** With none, every live object is reconciled. */
  files: readonly string[];
  /** Of the live objects, or of those in the files that name none. */
  namespace?: string;
  /** The namespaces that the operator watches. Empty for all. */
  watched: readonly string[];
  settings?: GivenSettings;
  /** For one reconcile. */
  timeoutMs: number;
}

/** Runs an operator's controllers against the live cluster, stores nothing, and says what they would do. */
export async function plan(operator: Operator, options: PlanOptions): Promise<Report> {
  const { client, files, namespace, watched, timeoutMs, settings } = options;
  const manifests: Manifest[][] = [];
  for (const file of files) manifests.push(await readManifests(file));
  // A reconciler's log lines may hold anything, so they are left out.
  const [log, { controllers }] = [createLogger('silent'), operator];
  const rehearsal = new Rehearsal(operator, { client, log, controllers, namespaces: watched, timeoutMs, settings });
  const work = async (): Promise<Report> => {
    const cautions = [...(await checkNamespaces(options)), ...(await crdCautions(operator, client))];
    await warmUp(rehearsal);
    const cascade = new Cascade(rehearsal);
    const stage = { rehearsal, cascade, discovery: new Discovery(client), cautions };
    for (const manifest of manifests.flat()) rehearsal.secrets.learn(manifest);
    for (const manifest of manifests.flat()) await applyOne(manifest, stage, options);
    const edits = rehearsal.recorder.changes;
    for (const actor of files.length === 0 ? rehearsal.actors : []) {
      const { kind, filter } = actor.controller;
      const refs = rehearsal.cache.list(kind, filter).map(({ metadata }) => metadata);
      const chosen = refs.filter((ref) => !namespace || ref.namespace === namespace);
      for (const ref of chosen.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))) cascade.wake(actor, ref);
    }
    await cascade.settle();
    return reportOf(rehearsal, cascade, { cautions, edits, hasWebhooks: operator.webhooks !== undefined });
  };
  return rehearsal.run(work).catch((cause: unknown) => {
    const remedy = hasStatus(cause, 403) ? ' To read only some namespaces, pass --watch-namespace.' : '';
    throw new Error(rehearsal.secrets.hide(messageOf(cause)) + remedy, { cause });
  });
}

/** What the plan does not read would look as if nothing came of it. */
function checkWatched(namespace: string | undefined, watched: readonly string[]): void {
  if (namespace && watched.length > 0 && !watched.includes(namespace))
    throw new Error(`Namespace ${namespace} is not watched (${watched.join(', ')}). Add it to --watch-namespace.`);
}

/** Throws if a plan for live objects would find none for a misspelt namespace. Returns cautions. */
async function checkNamespaces({ client, files, namespace, watched }: PlanOptions): Promise<string[]> {
  const missing: string[] = [];
  for (const name of new Set(namespace ? [namespace, ...watched] : watched)) {
    const isMissing = await client.get(Namespace, { name }).then((found) => !found, ignoreStatus(403));
    if (isMissing) missing.push(name);
  }
  const cautions = missing.map((name) => `Namespace ${name} does not exist. \`kubectl get namespaces\` lists them.`);
  if (files.length > 0) return cautions;
  const planned = namespace ? [namespace] : watched;
  if (planned.length > 0 && planned.every((name) => missing.includes(name))) throw new Error(cautions.join(' '));
  checkWatched(namespace, watched);
  return cautions;
}

/** What runs on every replica fills memory that other controllers read. As on a follower, it writes nothing yet. */
async function warmUp(rehearsal: Rehearsal): Promise<void> {
  rehearsal.isLeader = false;
  for (const actor of rehearsal.actors.filter(({ controller }) => controller.everyReplica)) {
    const { kind, filter } = actor.controller;
    for (const { metadata } of rehearsal.cache.list(kind, filter)) await rehearsal.reconcile(actor, metadata);
  }
  rehearsal.isLeader = true;
}

interface Stage {
  rehearsal: Rehearsal;
  cascade: Cascade;
  discovery: Discovery;
  cautions: string[];
}

/** A refusal is kept with the object, so that it does not hide the others. */
async function applyOne(manifest: Manifest, stage: Stage, options: PlanOptions): Promise<void> {
  const { namespace: given, watched } = options;
  const { rehearsal, cascade, discovery, cautions } = stage;
  const { apiVersion, metadata } = manifest;
  const kind = await discovery.find(manifest);
  const home = metadata.namespace || (given ?? rehearsal.client.connection.context.namespace);
  const ref = { name: metadata.name, namespace: kind?.namespaced === false ? undefined : home };
  const subject = cascade.subjectFor({ kind: manifest.kind, group: groupOf(apiVersion) }, ref);
  try {
    if (!kind) throw new Error(`The cluster does not serve ${manifest.kind} in ${apiVersion}. Install its CRD first.`);
    if (given && ref.namespace && ref.namespace !== given)
      throw new Error(`Its namespace is not ${given}, which --namespace names. Change one of the two.`);
    if (rehearsal.cache.caches(kind)) checkWatched(ref.namespace, watched);
    const actors = rehearsal.actors.filter(({ controller }) => isSameKind(controller.kind, kind));
    const other = actors.find(({ controller }) => controller.kind.version !== kind.version)?.controller.kind;
    if (other)
      throw new Error(`A dry run cannot convert it. Write it as ${other.apiVersion}, which the operator reads.`);
    const name = `${kind.kind} ${keyOf(ref)}`;
    const warn = (text: string): void => void cautions.push(`${name}: ${text}`);
    const client = rehearsal.client.scoped({ onWarning: warn });
    const placed = { ...manifest, metadata: { ...metadata, ...ref } };
    const object = await applyManifest(client, kind, placed, { ...options, warn });
    const write = { kind, object, origin: undefined };
    await rehearsal.cache.observe(write);
    cascade.wrote(write);
    for (const actor of actors) cascade.wake(actor, ref);
  } catch (error) {
    subject.endings.set(undefined, { failure: { error } });
  }
}

/** The server checks and defaults by the CRDs that are installed, whatever this build has. */
async function crdCautions({ resources }: Operator, client: Client): Promise<string[]> {
  const cautions = await Promise.all(
    resources.map(async (resource) => {
      const ours = crdOf(resource);
      const schemaIn = (crd: unknown): unknown =>
        itemsOf(fieldsOf(fieldsOf(crd).spec).versions)
          .map(fieldsOf)
          .find(({ name }) => name === resource.version)?.schema;
      const live = await client
        .get(CustomResourceDefinition, ours.metadata)
        .then((found) => ({ found }), ignoreStatus(403));
      const what = `CRD ${ours.metadata.name}`;
      if (!live) return `You may not read CRDs, so this build's were not compared with the installed ones.`;
      if (!live.found) return `${what} is not installed, so it has no objects to plan for.`;
      const [installed, built, rules] = [schemaIn(live.found), schemaIn(ours), { builtIn: true }];
      if (contains(installed, built, rules) && contains(built, installed, rules)) return [];
      return `${what} differs from this build's. The installed one checked, defaulted and pruned these objects.`;
    }),
  );
  return [...new Set(cautions.flat())];
}
