import { type KubeObject, MANAGED_BY, ownersOf, type ReconcileContext } from '@ballast/framework';
import { CliManager } from '../api/cli-manager.ts';

export type Context = ReconcileContext<CliManager>;

/** The Go operator's objects name their CliManager as an owner, but not as their controller. */
export function isGoOperators(object: KubeObject): boolean {
  const isControlled = object.metadata.ownerReferences?.some(({ controller }) => controller) ?? false;
  return !isControlled && ownersOf(object, CliManager).length > 0 && !object.metadata.labels?.[MANAGED_BY];
}

/** Those objects have the same names as ours, and its field manager is named after its program. */
export const REPLACING = { adopt: isGoOperators, takeOverFrom: ['cli-manager-operator'], recreate: true };
