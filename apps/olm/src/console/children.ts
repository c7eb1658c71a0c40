// The objects that an operand has made, of the kinds that its CSV lists.
import {
  Discovery,
  isOfKind,
  isPodReady,
  type Kind,
  type KubeObject,
  metadataOnly,
  describePodProblem,
  type z,
} from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import type { childrenSchema } from '../packages/contract.ts';
import { findKind, type Operands } from './operands.ts';

/** These are listed even if not shown, since a pod's chain of owners leads through them. */
const WORKLOAD_KINDS = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'];

export async function childrenOf(
  { client, api }: Operands,
  { metadata: { namespace, uid } }: KubeObject,
): Promise<z.output<typeof childrenSchema>> {
  const served = api.resources.length > 0 ? await new Discovery(client).allKinds() : [];
  const kindsOf = (names: string[]): Kind[] => names.flatMap((name) => findKind(served, name) ?? []);
  const shown = kindsOf(api.resources.map(({ kind }) => kind));
  const unknown: string[] = [];
  const lists = [...new Set([...shown, ...kindsOf(WORKLOAD_KINDS)])].map(async (kind) => {
    const view = kind.kind === Pod.kind ? Pod : metadataOnly(kind);
    const found = await client
      .list<KubeObject>(view, { namespace: kind.namespaced ? namespace : undefined })
      .catch(() => {
        if (shown.includes(kind)) unknown.push(kind.kind);
        return [];
      });
    return found.map((object) => ({ kind, object }));
  });
  const all = (await Promise.all(lists)).flat();
  const descendants = new Set([uid]);
  for (const owner of descendants)
    for (const { metadata } of all.map(({ object }) => object))
      if (metadata.ownerReferences?.some((one) => one.uid === owner)) descendants.add(metadata.uid);
  descendants.delete(uid);
  const children = all
    .filter(({ kind, object }) => shown.includes(kind) && descendants.has(object.metadata.uid))
    .map(({ kind, object }) => ({ kind: kind.kind, name: object.metadata.name, ...stateOf(object) }));
  return { children, unknown };
}

function stateOf(object: KubeObject): { state: string; podProblem: string } {
  if (object.metadata.deletionTimestamp) return { state: 'Terminating', podProblem: '' };
  if (!isOfKind(Pod, object)) return { state: '', podProblem: '' };
  return { state: isPodReady(object) ? 'Ready' : 'Not ready', podProblem: describePodProblem(object) ?? '' };
}
