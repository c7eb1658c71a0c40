// What the resources have made in a cluster. It stays with the volumes, so that a resource which is made again, or
// restored without its status, knows its own user or role from someone else's.
import { isConflict, jsonEqual, type Kind, MANAGED_BY, type ReconcileContext, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { OpenSearchObject } from '../api/objects.ts';
import type { Reader } from '../context/inputs.ts';
import { clusterLabels, inventoryName } from '../model/names.ts';
import type { Handler, ObjectContext } from './handler.ts';

/** The cluster's UUID, the resource's UID, and the status fields that say what is its own. */
const entrySchema = z.tuple([z.string(), z.string(), z.record(z.string(), z.unknown())]);

const keyOf = ({ kind, metadata }: OpenSearchObject): string => `${kind}.${metadata.name}`.slice(0, 253);
const refOf = ({ metadata }: OpenSearchCluster): { namespace: string; name: string } => ({
  namespace: metadata.namespace,
  name: inventoryName(metadata),
});

/** The cache holds only one that has the operator's label. */
function entryOf(
  object: OpenSearchObject,
  cluster: OpenSearchCluster,
  { cache }: Reader,
): z.output<typeof entrySchema> | undefined {
  const text = cache.peek(ConfigMap, refOf(cluster))?.data?.[keyOf(object)];
  return text ? entrySchema.safeParse(JSON.parse(text)).data : undefined;
}

function fieldsOf({ status }: OpenSearchObject, names: readonly string[]): Record<string, unknown> {
  const all = new Map(Object.entries(status ?? {}));
  return Object.fromEntries(names.map((name) => [name, all.get(name)]));
}

/** Pins an object to its cluster's UUID, and gives it with what it owns there. */
export function inheritOwnership<T extends OpenSearchObject>(
  object: T,
  cluster: OpenSearchCluster,
  handler: Handler<T>,
  context: ObjectContext<T>,
): T {
  const [pinned, clusterUUID] = [object.status?.clusterUUID, cluster.status?.clusterUUID];
  const withStatus = (fields: object): T => ({ ...object, status: { ...object.status, ...fields } });
  const [uuid, inheritedFrom, owned] = entryOf(object, cluster, context) ?? [];
  if (pinned === clusterUUID && (uuid !== clusterUUID || inheritedFrom === object.metadata.uid)) return object;
  // One that names another thing than its predecessor did inherits nothing.
  const inherits = uuid === clusterUUID && !handler.problemWith?.(withStatus({ ...owned }));
  // In a cluster that has been founded anew, nothing is ours yet.
  const forgotten =
    pinned && pinned !== clusterUUID
      ? [...handler.ownershipFields, 'applied', 'state'].map((name) => [name, undefined] as const)
      : [];
  const fields = { ...Object.fromEntries(forgotten), ...(inherits && { ...owned, inheritedFrom }), clusterUUID };
  const declared: ReconcileContext<OpenSearchObject> = context;
  declared.status.set(fields);
  return withStatus(fields);
}

export async function recordOwnership<T extends OpenSearchObject>(
  kind: Kind<T>,
  object: T,
  cluster: OpenSearchCluster,
  { handler, context }: { handler: Handler<T>; context: ObjectContext<T> },
): Promise<void> {
  const { cache, client, status } = context;
  const entryFor = (): unknown[] => [
    cluster.status?.clusterUUID,
    object.metadata.uid,
    fieldsOf(cache.get(kind, object.metadata) ?? object, handler.ownershipFields),
  ];
  // The entry is read from the stored status.
  await status.save();
  if (jsonEqual(entryOf(object, cluster, context), entryFor())) return;
  const [ref, data] = [refOf(cluster), { [keyOf(object)]: JSON.stringify(entryFor()) }];
  if (!cache.peek(ConfigMap, ref)) {
    const labels = { ...clusterLabels(cluster.metadata), [MANAGED_BY]: 'opensearch-operator' };
    await client.create(ConfigMap, { metadata: { ...ref, labels } }).catch(async (error: unknown) => {
      if (!isConflict(error)) throw error;
      if (!(await client.get(ConfigMap, ref))?.metadata.labels?.[MANAGED_BY])
        throw new Error(`ConfigMap ${ref.name} is not the operator's, which needs that name. Rename it.`);
    });
  }
  await client.patch(ConfigMap, ref, { data });
}

export async function forgetOwnership(
  object: OpenSearchObject,
  cluster: OpenSearchCluster,
  reader: Reader,
): Promise<void> {
  if (entryOf(object, cluster, reader))
    await reader.client.patch(ConfigMap, refOf(cluster), { data: { [keyOf(object)]: null } });
}
