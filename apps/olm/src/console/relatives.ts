// The objects around an operand, from which its children and the effects of deleting it are worked out.
import { Discovery, type Kind, type KubeObject, metadataOnly } from '@ballast/framework';
import { Pod, StatefulSet } from '@ballast/framework/kinds';
import { findKind, type Operands } from './operands.ts';

export interface Relative {
  kind: string;
  object: KubeObject;
}

/** These are listed even if not shown, since a pod's chain of owners leads through them. */
const WORKLOAD_KINDS = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'];

/**
 * `shown` are the kinds that `names` stand for, and `unknown` those that could not be listed. Of all but pods and
 * StatefulSets only metadata is fetched, so no Secret's content passes through.
 */
export async function listAround(
  { client }: Operands,
  namespace: string | undefined,
  names: string[],
): Promise<{ all: Relative[]; shown: string[]; unknown: string[] }> {
  const served = await new Discovery(client).allKinds();
  const kindsOf = (some: string[]): Kind[] => some.flatMap((name) => findKind(served, name) ?? []);
  const shown = kindsOf(names);
  const hasPods = shown.some(({ kind }) => kind === Pod.kind);
  const unknown: string[] = [];
  const lists = [...new Set([...shown, ...kindsOf(WORKLOAD_KINDS)])].map(async (kind) => {
    const whole = [Pod, StatefulSet].find((one) => one.kind === kind.kind && one.group === kind.group);
    const found = await client
      .list<KubeObject>(whole ?? metadataOnly(kind), { namespace: kind.namespaced ? namespace : undefined })
      .catch(() => {
        if (hasPods || shown.includes(kind)) unknown.push(kind.kind);
        return [];
      });
    return found.map((object) => ({ kind: kind.kind, object }));
  });
  const all = (await Promise.all(lists)).flat();
  return { all, shown: shown.map(({ kind }) => kind), unknown: unknown.sort() };
}

/** The objects that have `some` or `every` owner in the family of one object. The garbage collector goes by `every`. */
export function descendantsOf(uid: string, all: readonly Relative[], which: 'some' | 'every'): Relative[] {
  const family = new Set([uid]);
  const found: Relative[] = [];
  for (const owner of family)
    for (const relative of all) {
      const { uid: own, ownerReferences: owners = [] } = relative.object.metadata;
      if (family.has(own) || !owners.some((one) => one.uid === owner)) continue;
      if (!owners[which]((one) => family.has(one.uid))) continue;
      family.add(own);
      found.push(relative);
    }
  return found;
}
