import { type CacheReader, type ObjectRef, watch, type Watch } from '@ballast/framework';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding } from '@ballast/framework/kinds';
import { OperatorGroup } from '@ballast/olm-api';
import { type Grantee, granteesOfBindingChange, granteesOfRoleChange } from '../../model/bindings.ts';
import { groupsReaching, namespacesOf } from '../../model/neighbours.ts';

/** Service accounts of one namespace: the one of this name, or else all. */
export interface Accounts {
  namespace: string;
  name?: string;
}

/** Wakes what `affected` names for each account whose rights change. A role that binds no account wakes nothing. */
export function watchRights(affected: (accounts: Accounts, cache: CacheReader) => readonly ObjectRef[]): Watch[] {
  const wake = (grantees: readonly Grantee[], cache: CacheReader): ObjectRef[] =>
    grantees.flatMap(({ namespace, name, within }) => {
      if (namespace !== undefined) return namespace ? affected({ namespace, name }, cache) : [];
      const groups = within ? groupsReaching(within, cache) : cache.list(OperatorGroup);
      return namespacesOf(groups).flatMap((one) => affected({ namespace: one }, cache));
    });
  return [
    ...[Role, ClusterRole].map((kind) =>
      watch<Role | ClusterRole>(kind, (_, cache, change) => wake(granteesOfRoleChange(change, cache), cache)),
    ),
    ...[RoleBinding, ClusterRoleBinding].map((kind) =>
      watch<RoleBinding | ClusterRoleBinding>(kind, (_, cache, change) => wake(granteesOfBindingChange(change), cache)),
    ),
  ];
}

/** Whether a namespace's operators are installed with the rights of one of these accounts. */
export function installsAs({ namespace, name }: Accounts, cache: CacheReader): boolean {
  return cache
    .list(OperatorGroup, { namespace })
    .some(({ spec: { serviceAccountName: scoped } }) => scoped && scoped === (name ?? scoped));
}
