import {
  type CacheReader,
  defineController,
  findCondition,
  type KubeObject,
  MANAGED_BY,
  ownerReference,
  timestamp,
} from '@ballast/framework';
import { Deployment, Role, RoleBinding, ServiceAccount } from '@ballast/framework/kinds';
import { type ClusterServiceVersion, OperatorCondition } from '@ballast/olm-api';
import { componentLabelsOf } from '../../model/names.ts';
import type { Refusal } from '../../model/membership.ts';
import { accountsOf } from '../../model/generated-rbac.ts';
import type { Context } from './installation.ts';
import { childLabels, isOlmManaged, ownedBy } from '../../model/ownership.ts';

const UPGRADEABLE = 'Upgradeable';

/** Gives a CSV its OperatorCondition, and its accounts the right to write just that. */
export async function applyCondition(csv: ClusterServiceVersion, { apply, cache }: Context): Promise<void> {
  const { name, namespace } = csv.metadata;
  const deployments = csv.spec.install.spec?.deployments ?? [];
  const podAccounts = deployments.map(({ spec }) => spec.template.spec?.serviceAccountName ?? 'default');
  const serviceAccounts = [...new Set([...accountsOf(csv), ...podAccounts])].sort();
  const metadata = {
    name,
    labels: childLabels(csv),
    ownerReferences: [{ ...ownerReference(csv), blockOwnerDeletion: false }],
  };
  const spec = { deployments: deployments.map((one) => one.name), serviceAccounts };
  // The original leaves its label off an OperatorCondition, and a restore may strip the owner reference.
  const adopt = (live: KubeObject): boolean => isOlmManaged(live) || componentLabelsOf(live).length > 0;
  const options = { owned: false, adopt };
  const condition = await apply(OperatorCondition, { metadata, spec }, options);

  // OLM's own rights must not overwrite someone else's role that happens to have the CSV's name.
  const isForeign = [Role, RoleBinding].some((kind) => {
    const labels = cache.get<Role | RoleBinding>(kind, csv.metadata)?.metadata;
    return labels && !(labels.labels?.[MANAGED_BY] ?? labels.labels?.['olm.managed']);
  });
  if (isForeign || serviceAccounts.length === 0) return;
  const owned = { ...metadata, ownerReferences: [{ ...ownerReference(condition), blockOwnerDeletion: false }] };
  const { group, plural } = OperatorCondition;
  const rules = [{ apiGroups: [group], resources: [plural], resourceNames: [name], verbs: ['get', 'update', 'patch'] }];
  const subjects = serviceAccounts.map((account) => ({ kind: ServiceAccount.kind, name: account, namespace }));
  await apply(Role, { metadata: owned, rules }, options);
  await apply(
    RoleBinding,
    { metadata: owned, subjects, roleRef: { apiGroup: Role.group, kind: Role.kind, name } },
    options,
  );
}

/** Why a CSV may not take over yet: the operator that it replaces has asked not to be upgraded. */
export function upgradeHold(csv: ClusterServiceVersion, cache: CacheReader): Refusal | undefined {
  const { namespace } = csv.metadata;
  const old = csv.spec.replaces && cache.get(OperatorCondition, { namespace, name: csv.spec.replaces });
  const hasBegun =
    (csv.status?.phase ?? 'Pending') !== 'Pending' || cache.list(Deployment, { ...ownedBy(csv), namespace }).length > 0;
  if (!old || hasBegun) return undefined;
  const find = (
    conditions: NonNullable<OperatorCondition['spec']>['overrides'],
  ): { status?: string; message?: string } | undefined => conditions?.find(({ type }) => type === UPGRADEABLE);
  const [override, own] = [find(old.spec?.overrides), find(old.spec?.conditions) ?? findCondition(old, UPGRADEABLE)];
  if (override ? override.status === 'True' : own?.status !== 'False') return undefined;
  const remedy = override ? 'Change' : 'Wait, or set Upgradeable to True in';
  return {
    reason: 'OperatorConditionNotUpgradeable',
    message: `${old.metadata.name} is not upgradeable: "${(override ?? own)?.message ?? ''}". ${remedy} spec.overrides of its OperatorCondition.`,
  };
}

/** Mirrors what an operator writes to its spec into status. */
export const operatorConditionController = defineController({
  for: OperatorCondition,
  reconcile({ metadata, spec, status: stored }, { status }) {
    // An operator on v1 writes status itself, and has no generation there.
    const isMirrored = stored?.conditions?.every(({ observedGeneration }) => observedGeneration !== undefined);
    if (!spec?.conditions && !isMirrored) return;
    const conditions = spec?.conditions?.map((condition) => ({
      lastTransitionTime:
        stored?.conditions?.find(({ type }) => type === condition.type)?.lastTransitionTime ?? timestamp(),
      ...condition,
      observedGeneration: metadata.generation,
    }));
    status.set({ conditions });
  },
});
