import { type Client, hasStatus, keyOf, type ObjectRef, z } from '@ballast/framework';
import { Namespace } from '@ballast/framework/kinds';
import { CatalogSource, GLOBAL_CATALOG_NAMESPACE, OperatorGroup, Subscription } from '@ballast/olm-api';
import { parseRange } from '../model/version-range.ts';
import { PACKAGES, PACKAGES_VERSION } from './manifests.ts';
import { listOf } from '../model/text.ts';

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

/** Makes the Subscription, and the namespace and its group if they are missing. One that exists is left as it is. */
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
  if (existing) {
    report(`Subscription ${keyOf(existing.metadata)} already follows ${name}, and is left as it is.`);
    return existing;
  }
  const source = await sourceFor(client, { namespace, name }, flags.source);
  const [group] = await client.list(OperatorGroup, { namespace });
  if (group && targets)
    throw new Error(
      `Namespace ${namespace} has the OperatorGroup ${group.metadata.name}, which decides the targets. Leave out --targets.`,
    );
  if (!group) {
    if (!(await client.get(Namespace, { name: namespace })))
      await client.create(Namespace, { metadata: { name: namespace } });
    const targetNamespaces = targets === 'all' ? undefined : (targets?.split(/[\s,]+/).filter(Boolean) ?? [namespace]);
    await client.create(OperatorGroup, { metadata: { namespace, name: namespace }, spec: { targetNamespaces } });
    report(`Made an OperatorGroup for ${targetNamespaces ? listOf(targetNamespaces) : 'all namespaces'}.`);
  }
  const installPlanApproval = manual ? 'Manual' : 'Automatic';
  const spec = {
    name,
    source: source.name,
    sourceNamespace: source.namespace,
    channel,
    startingCSV,
    versionRange,
    installPlanApproval,
  };
  const created = await client.create(Subscription, { metadata: { namespace, name }, spec });
  report(`Subscribed to ${name}, from catalog ${keyOf(source)}.`);
  return created;
}

async function sourceFor(
  client: Client,
  { namespace, name }: Required<ObjectRef>,
  named: string | undefined,
): Promise<Required<ObjectRef>> {
  if (named?.includes('/')) return { namespace: named.replace(/\/.*/, ''), name: named.replace(/.*\//, '') };
  const unless =
    (...statuses: number[]) =>
    (error: unknown): undefined => {
      if (!hasStatus(error, ...statuses)) throw error;
    };
  const path = `/apis/${PACKAGES_VERSION}/namespaces/${encodeURIComponent(namespace)}/${PACKAGES.plural}/${name}`;
  const available = named
    ? undefined
    : catalogRefSchema.safeParse(await client.request({ method: 'GET', path }).catch(unless(404, 503))).data?.status;
  if (available) return { namespace: available.catalogSourceNamespace, name: available.catalogSource };
  const lists = [...new Set([namespace, GLOBAL_CATALOG_NAMESPACE])].map((home) =>
    client.list(CatalogSource, { namespace: home }).catch(unless(403)),
  );
  const visible = (await Promise.all(lists)).flatMap((list) => list ?? []).map(({ metadata }) => metadata);
  const chosen = named
    ? visible.find((source) => source.name === named)
    : visible.length === 1
      ? visible[0]
      : undefined;
  if (chosen) return chosen;
  if (visible.length === 0)
    throw new Error(`Namespace ${namespace} sees no catalog. Create a CatalogSource, or pass --source NAMESPACE/NAME.`);
  throw new Error(`Say which catalog has ${name}: --source ${listOf(visible.map(keyOf), 'or')}.`);
}
