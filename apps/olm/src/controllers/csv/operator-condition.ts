import { ownerReference, type KubeObject, MANAGED_BY } from '@ballast/framework';
import { Role, RoleBinding } from '@ballast/framework/kinds';
import { type ClusterServiceVersion, OperatorCondition } from '@ballast/olm-api';
import { conditionRightOf } from '../../model/generated-rbac.ts';
import { componentLabelsOf } from '../../model/names.ts';
import { childLabels, isOlmManaged } from '../../model/ownership.ts';
import type { Context } from './installation.ts';

/** Gives a CSV its OperatorCondition, and its accounts the right to write just that. */
export async function applyCondition(csv: ClusterServiceVersion, { apply, cache }: Context): Promise<void> {
  const { name } = csv.metadata;
  const deployments = csv.spec.install.spec?.deployments ?? [];
  const { serviceAccounts, rules, subjects, roleRef } = conditionRightOf(csv);
  const metadata = {
    name,
    labels: childLabels(csv),
    ownerReferences: [{ ...ownerReference(csv), blockOwnerDeletion: false }],
  };
  const spec = { deployments: deployments.map((one) => one.name), serviceAccounts };
  // The Go OLM puts no `olm.managed` on an OperatorCondition, and a restore may strip its owner, so its Operator label
  // counts too.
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
  await apply(Role, { metadata: owned, rules }, options);
  await apply(RoleBinding, { metadata: owned, subjects, roleRef }, options);
}
