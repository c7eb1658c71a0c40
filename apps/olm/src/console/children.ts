// The objects that an operand has made, of the kinds that its CSV lists.
import { describePodProblem, Discovery, isOfKind, isPodReady, type KubeObject, type z } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import type { childrenSchema } from '../packages/contract.ts';
import { descendantsOf } from './garbage.ts';
import { findKind, type Operands } from './operands.ts';
import { listWithOwners } from './relatives.ts';

export async function childrenOf(
  { client, api }: Operands,
  { metadata: { namespace, uid } }: KubeObject,
): Promise<z.output<typeof childrenSchema>> {
  const served = await new Discovery(client).allKinds();
  const shown = api.resources.flatMap(({ kind }) => findKind(served, kind) ?? []);
  const { all, unknown } = await listWithOwners(client, namespace, shown);
  const descendants = descendantsOf([uid], all, 'some');
  const children = all
    .filter((one) => shown.some(({ kind }) => kind === one.kind) && descendants.has(one))
    .map(({ kind, object }) => ({ kind, name: object.metadata.name, ...stateOf(object) }));
  return { children, unknown };
}

function stateOf(object: KubeObject): { state: string; podProblem: string } {
  if (object.metadata.deletionTimestamp) return { state: 'Terminating', podProblem: '' };
  if (!isOfKind(Pod, object)) return { state: '', podProblem: '' };
  return { state: isPodReady(object) ? 'Ready' : 'Not ready', podProblem: describePodProblem(object) ?? '' };
}
