// The objects that an operand has made, of the kinds that its CSV lists.
import { describePodProblem, isOfKind, isPodReady, type KubeObject, type z } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import type { childrenSchema } from '../packages/contract.ts';
import type { Operands } from './operands.ts';
import { descendantsOf, listAround } from './relatives.ts';

export async function childrenOf(
  operands: Operands,
  { metadata: { namespace, uid } }: KubeObject,
): Promise<z.output<typeof childrenSchema>> {
  const kinds = operands.api.resources.map(({ kind }) => kind);
  const { all, shown, unknown } = await listAround(operands, namespace, kinds);
  const descendants = new Set(descendantsOf(uid, all, 'some'));
  const children = all
    .filter((one) => shown.includes(one.kind) && descendants.has(one))
    .map(({ kind, object }) => ({ kind, name: object.metadata.name, ...stateOf(object) }));
  return { children, unknown };
}

function stateOf(object: KubeObject): { state: string; podProblem: string } {
  if (object.metadata.deletionTimestamp) return { state: 'Terminating', podProblem: '' };
  if (!isOfKind(Pod, object)) return { state: '', podProblem: '' };
  return { state: isPodReady(object) ? 'Ready' : 'Not ready', podProblem: describePodProblem(object) ?? '' };
}
