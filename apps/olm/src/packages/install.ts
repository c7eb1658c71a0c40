import { type Client, keyOf, type ObjectRef, z } from '@ballast/framework';
import { Namespace } from '@ballast/framework/kinds';
import { CatalogSource, GLOBAL_CATALOG_NAMESPACE, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { GENERATED_BY } from '../model/plan-target.ts';
import { listOf } from '../model/text.ts';
import { parseRange } from '../model/version-range.ts';
import { faultOfNamespaces } from './contract.ts';
import { PACKAGES, PACKAGES_VERSION } from './manifests.ts';
import { unlessStatus } from './status-error.ts';

export interface InstallFlags {
  source?: string;
  channel?: string;
  startingCsv?: string;
  versionRange?: string;
  manual?: boolean;
  targets?: string;
}

/** Is told each step, as a sentence. */
export type Reporter = (message: string) => void;

const catalogRefSchema = z.object({
  status: z.object({ catalogSource: z.string(), catalogSourceNamespace: z.string() }),
});

/** Creates the Subscription, and its namespace and OperatorGroup if missing. It changes no setting that exists. */
export async function subscribe(
  client: Client,
  { namespace, name }: Required<ObjectRef>,
  flags: InstallFlags,
  report: Reporter = () => {},
): Promise<Subscription> {
  const { channel, startingCsv: startingCSV, versionRange, manual, targets } = flags;
  if (versionRange) parseRange(versionRange);
  if (!/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name))
    throw new Error(`"${name}" is not a package's name. See \`kubectl get packagemanifests\`.`);
  const existing = (await client.list(Subscription, { namespace })).find(({ spec }) => spec.name === name);
  if (existing?.metadata.deletionTimestamp)
    throw new Error(`Subscription ${keyOf(existing.metadata)} is being deleted. Wait until it has gone.`);
  if (existing) {
    // The user now wants this dependency for itself. Any write of a user's keeps it from going with its dependant.
    if (existing.metadata.annotations?.[GENERATED_BY] && !existing.spec.deletionPolicy)
      await client.patch(Subscription, existing.metadata, { spec: { deletionPolicy: 'Keep' } });
    report(`Subscription ${keyOf(existing.metadata)} already follows ${name}, and is left as it is.`);
    return existing;
  }
  const source = await sourceFor(client, { namespace, name }, flags.source);
  await ensureGroup(client, { namespace, targets }, report);
  const installPlanApproval = manual ? 'Manual' : 'Automatic';
  const from = { source: source.name, sourceNamespace: source.namespace };
  const spec = { name, ...from, channel, startingCSV, versionRange, installPlanApproval };
  const created = await client.create(Subscription, { metadata: { namespace, name }, spec });
  report(`Subscribed to ${name}, from catalog ${keyOf(source)}.`);
  return created;
}

/** Reads `--targets`. All namespaces are `undefined`. */
export function targetsFor(targets: string | undefined, namespace: string): string[] | undefined {
  if (targets === 'all') return undefined;
  const names = targets?.split(/[\s,]+/).filter(Boolean) ?? [namespace];
  const fault = targets && faultOfNamespaces(names);
  if (fault) throw new Error(`--targets: ${fault}`);
  return names;
}

/** Creates the namespace and its OperatorGroup, if missing. */
export async function ensureGroup(
  client: Client,
  { namespace, targets, labels }: { namespace: string; targets?: string; labels?: Record<string, string> },
  report: Reporter,
): Promise<void> {
  const [group] = await client.list(OperatorGroup, { namespace });
  // A second OperatorGroup would fail every CSV in the namespace, and new targets would move its other operators.
  if (group && targets && !hasTargets(group, targetsFor(targets, namespace)))
    throw new Error(
      `Namespace ${namespace} has the OperatorGroup ${group.metadata.name}, which has other targets. Leave out --targets.`,
    );
  if (group) return;
  const targetNamespaces = targetsFor(targets, namespace);
  if (!(await client.get(Namespace, { name: namespace })))
    await client.create(Namespace, { metadata: { name: namespace } });
  await client.create(OperatorGroup, { metadata: { namespace, name: namespace, labels }, spec: { targetNamespaces } });
  report(`Made an OperatorGroup for ${targetNamespaces ? listOf(targetNamespaces) : 'all namespaces'}.`);
  for (const name of targetNamespaces ?? []) {
    // Only a warning is at stake, so a failed read does not stop the install.
    const isMissing = !(await client.get(Namespace, { name }).catch(() => true));
    if (isMissing) report(`Warning: there is no namespace ${name}.`);
  }
}

/** By its spec, since a group that was just made has no status. What a selector matches may change. */
function hasTargets({ spec }: OperatorGroup, wanted: readonly string[] = []): boolean {
  const listed = new Set(spec.targetNamespaces);
  const { matchLabels = {}, matchExpressions = [] } = spec.selector ?? {};
  if (listed.size === 0 && Object.keys(matchLabels).length + matchExpressions.length > 0) return false;
  return listed.symmetricDifference(new Set(wanted)).size === 0;
}

async function sourceFor(
  client: Client,
  { namespace, name }: Required<ObjectRef>,
  named: string | undefined,
): Promise<Required<ObjectRef>> {
  if (named?.includes('/')) return { namespace: named.replace(/\/.*/, ''), name: named.replace(/.*\//, '') };
  const path = `/apis/${PACKAGES_VERSION}/namespaces/${encodeURIComponent(namespace)}/${PACKAGES.plural}/${name}`;
  const preferred = named
    ? undefined
    : catalogRefSchema.safeParse(await client.request({ method: 'GET', path }).catch(unlessStatus(404, 503))).data
        ?.status;
  if (preferred) return { namespace: preferred.catalogSourceNamespace, name: preferred.catalogSource };
  const lists = [...new Set([namespace, GLOBAL_CATALOG_NAMESPACE])].map((home) =>
    client.list(CatalogSource, { namespace: home }).catch(unlessStatus(403)),
  );
  const visible = (await Promise.all(lists)).flatMap((list) => list ?? []).map(({ metadata }) => metadata);
  const matching = visible.filter((source) => !named || source.name === named);
  if (matching[0] && (named || matching.length === 1)) return matching[0];
  if (visible.length === 0)
    throw new Error(`Namespace ${namespace} sees no catalog. Create a CatalogSource, or pass --source NAMESPACE/NAME.`);
  throw new Error(`Say which catalog has ${name}: --source ${listOf(visible.map(keyOf), 'or')}.`);
}

/** The UID is a precondition: a plan of the same name that was made later may install something else. */
export async function approvePlan(client: Client, ref: ObjectRef, uid: string): Promise<void> {
  await client.patch(InstallPlan, ref, { metadata: { uid }, spec: { approved: true } });
}
