// The objects that installing a bundle comes to. A plan checks and writes them, and the console's preview shows them.
import { type Manifest, type CacheReader, manifestOf, jsonHash } from '@ballast/framework';
import {
  Deployment,
  Service,
  ServiceAccount,
  Secret,
  Role,
  RoleBinding,
  ClusterRoleBinding,
} from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { configFor } from './config.ts';
import { deploymentsOf } from './deployments.ts';
import { endpointObjectsOf } from './endpoint-objects.ts';
import { admissionWebhooksOf, apiServicesOf } from './registration-objects.ts';
import { accountsOf, conditionRightOf, permissionsOf } from '../model/generated-rbac.ts';
import { APIService } from '../model/kinds.ts';
import { activeTargets, type Membership, scopedUser } from '../model/membership.ts';

interface LaterWrite {
  object: Manifest;
  needsDryRun: boolean;
}

const withDryRun = (object: Manifest): LaterWrite => ({ object, needsDryRun: true });

/** What a plan writes beside the CSV: the bundle's other objects, and the CSV's accounts and rights at home. */
export function plannedObjects(csv: ClusterServiceVersion, others: readonly Manifest[]): Manifest[] {
  const isListed = (name: string): boolean =>
    name === 'default' || others.some(({ kind, metadata }) => kind === ServiceAccount.kind && metadata.name === name);
  const accounts = accountsOf(csv)
    .filter((name) => !isListed(name))
    .map((name) => manifestOf(ServiceAccount, { metadata: { name } }));
  return [...others, ...accounts, ...permissionsOf(csv, []).flatMap(({ manifests }) => manifests)];
}

/** Every object of an installed operator but its CSV and OperatorCondition. `others` are the bundle's, normalised. */
export function installedObjects(
  { csv, others }: { csv: ClusterServiceVersion; others: readonly Manifest[] },
  membership: Membership,
  cache: CacheReader,
): Manifest[] {
  const { rules, subjects, roleRef } = conditionRightOf(csv);
  const metadata = { name: csv.metadata.name };
  const all = [
    manifestOf(Role, { metadata, rules }),
    manifestOf(RoleBinding, { metadata, subjects, roleRef }),
    ...plannedObjects(csv, others),
    ...laterWrites(csv, membership, cache).map(({ object }) => object),
    ...permissionsOf(csv, membership.targets).flatMap(({ manifests }) => manifests),
  ];
  return [...new Map(all.map((object) => [jsonHash(object), object])).values()];
}

/**
 * What the CSV controller will write once the plan is done. With OLM's own rights only the bundle's content can be
 * refused; with a scoped account anything can.
 */
export function laterWrites(csv: ClusterServiceVersion, membership: Membership, cache: CacheReader): LaterWrite[] {
  const noBundle = (): undefined => undefined;
  const served = endpointObjectsOf(csv, cache);
  // A container may mount the certificate's volume by name, so the dry run needs that volume too.
  const caCerts = new Map(served.map(({ deployment }) => [deployment, 'not issued yet']));
  const content = [
    ...deploymentsOf(csv, configFor(csv, cache), caCerts).map((draft) => manifestOf(Deployment, draft)),
    ...admissionWebhooksOf(csv, membership, noBundle).map(({ kind, draft }) => manifestOf(kind, draft)),
    ...apiServicesOf(csv, noBundle).map((draft) => manifestOf(APIService, draft)),
  ];
  const endpoints = served.flatMap(({ service, role, bindings, delegation }) => [
    manifestOf(Service, service),
    manifestOf(Secret, { metadata: role.metadata }),
    manifestOf(Role, role),
    ...bindings.map((binding) => manifestOf(RoleBinding, binding)),
    manifestOf(ClusterRoleBinding, delegation),
  ]);

  if (!scopedUser(membership))
    return [...content.map(withDryRun), ...endpoints.map((object) => ({ object, needsDryRun: false }))];
  const own = new Set(permissionsOf(csv, []).flatMap(({ manifests }) => manifests.map((one) => jsonHash(one))));
  const mirrors = permissionsOf(csv, activeTargets(membership.targets, cache)).flatMap(({ manifests }) => manifests);
  return [...content, ...endpoints, ...mirrors.filter((one) => !own.has(jsonHash(one)))].map(withDryRun);
}
