// Finds the role bindings of a service account, and the accounts of a role, without a pass over all bindings.
import { type CacheReader, type Change, jsonEqual, type ObjectRef } from '@ballast/framework';
import { type ClusterRole, ClusterRoleBinding, Role, RoleBinding, type Subject } from '@ballast/framework/kinds';

type Binding = RoleBinding | ClusterRoleBinding;

/** Service accounts that a binding names: one, all of a namespace, or with neither field all of the cluster. */
export interface Grantee extends Partial<ObjectRef> {
  /** The binding's namespace. A ClusterRoleBinding has none. */
  within: string | undefined;
}

function accountsIn({ kind, name, namespace }: Subject, bindingNamespace?: string): Partial<ObjectRef> | undefined {
  if (kind === 'ServiceAccount') return { namespace: namespace ?? bindingNamespace ?? '', name };
  const pattern =
    kind === 'User' ? /^system:serviceaccount:([^:]+):(.+)$/ : /^system:(?:authenticated|serviceaccounts(?::(.+))?)$/;
  const match = pattern.exec(name);
  return match ? { namespace: match[1], name: match[2] } : undefined;
}

function granteesOf({ subjects, metadata: { namespace: within } }: Binding): Grantee[] {
  return (subjects ?? []).flatMap((subject) => {
    const accounts = accountsIn(subject, within);
    return accounts ? { ...accounts, within } : [];
  });
}

const idOf = ({ within, namespace, name }: Grantee): string => JSON.stringify([within, namespace, name]);
const byGrantee = (binding: Binding): string[] => granteesOf(binding).map(idOf);

const roleId = (kind: string, { namespace = '', name }: ObjectRef): string =>
  kind === Role.kind ? `${namespace}/${name}` : name;
/** Bindings of people are left out. There may be thousands to `admin`, which changes with each new API. */
const byRole = (binding: Binding): string[] =>
  granteesOf(binding).length > 0
    ? [roleId(binding.roleRef.kind, { ...binding.metadata, name: binding.roleRef.name })]
    : [];

/** The bindings that name an account or one of its groups: those of a namespace, or else the cluster's. */
export function bindingsOf(
  { namespace, name }: Required<ObjectRef>,
  within: string | undefined,
  cache: CacheReader,
): Binding[] {
  return [{ namespace, name }, { namespace }, {}].flatMap((accounts) =>
    cache.lookup<Binding>(within ? RoleBinding : ClusterRoleBinding, byGrantee, idOf({ ...accounts, within })),
  );
}

/** The accounts that gain or lose rights by a change to a binding. One that tenants share has many others. */
export function granteesOfBindingChange({ previous, current }: Change<Binding>): Grantee[] {
  const [before = [], after = []] = [previous, current].map((binding) => binding && granteesOf(binding));
  if (!jsonEqual(previous?.roleRef, current?.roleRef)) return [...before, ...after];
  const differing = new Set(before.map(idOf)).symmetricDifference(new Set(after.map(idOf)));
  return [...before, ...after].filter((grantee) => differing.has(idOf(grantee)));
}

/** The same for a change to a role. */
export function granteesOfRoleChange({ previous, current }: Change<Role | ClusterRole>, cache: CacheReader): Grantee[] {
  const role = current ?? previous;
  if (!role || jsonEqual(previous?.rules, current?.rules)) return [];
  return [RoleBinding, ClusterRoleBinding]
    .flatMap((kind) => cache.lookup<Binding>(kind, byRole, roleId(role.kind, role.metadata)))
    .flatMap(granteesOf);
}
