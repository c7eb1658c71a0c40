// What Kubernetes deletes with an operand, and what of its data it leaves. Owner references decide, for any operator.
import { isOfKind, keyOf, type KubeObject, type z } from '@ballast/framework';
import { Pod, StatefulSet } from '@ballast/framework/kinds';
import type { deletionSchema } from '../packages/contract.ts';
import type { Operands } from './operands.ts';
import { descendantsOf, listAround, type Relative } from './relatives.ts';

const CLAIM = 'PersistentVolumeClaim';
const DATA_KINDS = [CLAIM, 'Secret', 'ConfigMap'];

export async function deletionOf(operands: Operands, operand: KubeObject): Promise<z.output<typeof deletionSchema>> {
  const kinds = [...operands.api.resources.map(({ kind }) => kind), ...DATA_KINDS, 'Pod', 'Service'];
  const { all, unknown } = await listAround(operands, operand.metadata.namespace, kinds);
  const { goes, stays } = effectsOfDeleting(operand, all);
  const named = ({ kind, object }: Relative): Record<'kind' | 'name', string> => ({
    kind,
    name: operand.metadata.namespace ? object.metadata.name : keyOf(object.metadata),
  });
  return { goes: goes.map(named), stays: stays.map(named), unknown };
}

export function effectsOfDeleting({ metadata }: KubeObject, all: Relative[]): Record<'goes' | 'stays', Relative[]> {
  const goes = descendantsOf(metadata.uid, all, 'every');
  const family = descendantsOf(metadata.uid, all, 'some');
  // Operators label what they make with its operand's name, and that alone ties an old claim or a kept Secret to it.
  const marks = new Set(
    family.flatMap(({ object }) =>
      Object.entries(object.metadata.labels ?? {}).flatMap(([key, value]) => (value === metadata.name ? key : [])),
    ),
  );
  const isRelated = (one: Relative): boolean =>
    [...marks].some((key) => one.object.metadata.labels?.[key] === metadata.name) ||
    (one.kind === CLAIM && family.some(({ object }) => usesClaim(object, one.object)));
  const rest = all.filter((one) => !goes.includes(one));
  return {
    goes,
    stays: rest.filter((one) => family.includes(one) || (DATA_KINDS.includes(one.kind) && isRelated(one))),
  };
}

function usesClaim(user: KubeObject, { metadata: claim }: KubeObject): boolean {
  if (user.metadata.namespace !== claim.namespace) return false;
  if (isOfKind(Pod, user))
    return user.spec?.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === claim.name) ?? false;
  const templates = isOfKind(StatefulSet, user) ? (user.spec?.volumeClaimTemplates ?? []) : [];
  return templates.some(
    ({ metadata }) => claim.name.replace(/-\d+$/, '') === `${metadata?.name ?? ''}-${user.metadata.name}`,
  );
}
