// Lists the objects around an operand or an operator. Of all but pods and StatefulSets only metadata is fetched, so no
// Secret's content passes through.
import { type Client, Discovery, type Kind, type KubeObject, metadataOnly } from '@ballast/framework';
import { Pod, StatefulSet } from '@ballast/framework/kinds';
import { mapConcurrent } from '../model/map-concurrent.ts';

export interface Relative {
  kind: string;
  /** As a CRD is named: `PLURAL.GROUP`. */
  resource: string;
  object: KubeObject;
}

export interface Listing {
  all: Relative[];
  /** The kinds that could not be listed. */
  unknown: string[];
}

const LISTS_AT_ONCE = 16;
const WHOLE: Kind[] = [Pod, StatefulSet];
const resourceOf = ({ plural, group }: Kind): string => `${plural}.${group}`;

/** Lists these kinds, and then the kinds of their objects' owners, up to the top of each chain. */
export async function listWithOwners(
  client: Client,
  namespace: string | undefined,
  kinds: Kind[],
  wholeKinds = WHOLE,
): Promise<Listing> {
  const [discovery, listed, seen] = [new Discovery(client), new Set<string>(), new Set<string>()];
  const listing: Listing = { all: [], unknown: [] };
  const list = async (kind: Kind): Promise<Relative[]> => {
    const resource = resourceOf(kind);
    if (listed.has(resource)) return [];
    listed.add(resource);
    const whole = wholeKinds.find((one) => resourceOf(one) === resource);
    const found = await client
      .list<KubeObject>(whole ?? metadataOnly(kind), { namespace: kind.namespaced ? namespace : undefined })
      .catch(() => void listing.unknown.push(kind.kind));
    return (found ?? []).map((object) => ({ kind: kind.kind, resource, object }));
  };
  for (let next = kinds; next.length > 0;) {
    const found = (await mapConcurrent(next, list, LISTS_AT_ONCE)).flat();
    listing.all = listing.all.concat(found);
    next = [];
    for (const owner of found.flatMap(({ object }) => object.metadata.ownerReferences ?? [])) {
      const key = `${owner.apiVersion} ${owner.kind}`;
      if (seen.has(key)) continue;
      seen.add(key);
      const kind = await discovery.find(owner).catch(() => void listing.unknown.push(owner.kind));
      if (kind) next.push(kind);
    }
  }
  return { ...listing, unknown: [...new Set(listing.unknown)].sort() };
}

/** All that the garbage collector could delete with an object of this namespace, or with a cluster-scoped one. */
export async function listEverything(
  client: Client,
  namespace: string | undefined,
  wholeKinds = WHOLE,
): Promise<Listing> {
  const down: string[] = [];
  const kinds = (await new Discovery(client).allKinds((apiVersion) => down.push(apiVersion)))
    .filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'))
    .filter(({ kind, group }) => kind !== 'Event' || !['', 'events.k8s.io'].includes(group))
    .filter(({ namespaced }) => namespaced || !namespace);
  const { all, unknown } = await listWithOwners(client, namespace, kinds, wholeKinds);
  return { all, unknown: [...unknown, ...down.sort()] };
}
