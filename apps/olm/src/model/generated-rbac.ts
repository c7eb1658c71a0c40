import { grantManifests, jsonHash, type Manifest } from '@ballast/framework';
import { type PolicyRule, Role, type RoleBinding, ServiceAccount } from '@ballast/framework/kinds';
import { type ClusterServiceVersion, OperatorCondition } from '@ballast/olm-api';
import { ALL_NAMESPACES } from './membership.ts';

/** Marks the roles and bindings that come from a CSV's permissions, and not from its bundle's own manifests. */
export const PERMISSIONS_HASH = 'olm.permissions.hash';

const READ_NAMESPACES: PolicyRule = { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list', 'watch'] };

/** Rules that one account is to hold in one namespace, or in all. */
export interface Permission {
  account: string;
  rules: PolicyRule[];
  where: string;
  /** A role and its binding. */
  manifests: Manifest[];
}

/** The service accounts that a CSV's permissions name. */
export function accountsOf({ spec }: ClusterServiceVersion): string[] {
  const { permissions = [], clusterPermissions = [] } = spec.install.spec ?? {};
  return [...new Set([...permissions, ...clusterPermissions].map((entry) => entry.serviceAccountName))];
}

/** Each of a CSV's accounts may write its OperatorCondition, by a Role and a RoleBinding of the CSV's name. */
export function conditionRightOf(
  csv: ClusterServiceVersion,
): Pick<RoleBinding, 'roleRef' | 'subjects'> & { serviceAccounts: string[]; rules: PolicyRule[] } {
  const { name, namespace } = csv.metadata;
  const deployments = csv.spec.install.spec?.deployments ?? [];
  const podAccounts = deployments.map(({ spec }) => spec.template.spec?.serviceAccountName ?? 'default');
  const serviceAccounts = [...new Set([...accountsOf(csv), ...podAccounts])].sort();
  const { group, plural } = OperatorCondition;
  return {
    serviceAccounts,
    rules: [{ apiGroups: [group], resources: [plural], resourceNames: [name], verbs: ['get', 'update', 'patch'] }],
    subjects: serviceAccounts.map((account) => ({ kind: ServiceAccount.kind, name: account, namespace })),
    roleRef: { apiGroup: Role.group, kind: Role.kind, name },
  };
}

/** A CSV's permissions in its own namespace and in each of `targets`, and its cluster permissions. */
export function permissionsOf({ metadata, spec }: ClusterServiceVersion, targets: readonly string[]): Permission[] {
  const { permissions = [], clusterPermissions = [] } = spec.install.spec ?? {};
  const permission = (
    prefix: string,
    hash: string,
    { account, rules, where }: Omit<Permission, 'manifests'>,
  ): Permission => {
    const place = { name: `${prefix.slice(0, 46)}-${hash.slice(0, 16)}`, namespace: where || undefined };
    const manifests = grantManifests(place, rules, { name: account, namespace: metadata.namespace }).map((one) => ({
      ...one,
      metadata: { ...one.metadata, labels: { [PERMISSIONS_HASH]: hash.slice(0, 38) } },
    }));
    return { account, rules, where, manifests };
  };
  const hashOf = (...content: unknown[]): string => jsonHash([metadata.namespace, metadata.name, content]);
  return [
    ...permissions.flatMap(({ serviceAccountName: account, rules }) => {
      const hash = hashOf('namespaced', account, rules);
      return [...new Set([metadata.namespace, ...targets])].map((where) =>
        permission(`${metadata.name}-${account}`, hash, {
          account,
          where,
          rules: where === ALL_NAMESPACES ? [...rules, READ_NAMESPACES] : rules,
        }),
      );
    }),
    ...clusterPermissions.map(({ serviceAccountName: account, rules }) =>
      permission(metadata.name, hashOf('cluster', account, rules), { account, rules, where: ALL_NAMESPACES }),
    ),
  ];
}
