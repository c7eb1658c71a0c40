// The server's rights in namespaces other than its own. The operator's cache does not reach there, so they are read live.
import {
  allow,
  type CacheReader,
  keyOf,
  MANAGED_BY,
  messageOf,
  metadataOnly,
  ownersOf,
  type Right,
} from '@ballast/framework';
import {
  ConfigMap,
  Namespace,
  type PolicyRule,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { CliManager } from '../api/cli-manager.ts';
import { ImageConfig } from '../api/foreign-kinds.ts';
import { OPENSHIFT_CONFIG, OPERAND } from '../api/names.ts';
import { commonSecrets } from '../api/secret-bounds.ts';
import type { Settings } from '../api/settings.ts';
import type { Context } from './context.ts';

/** The server's rules, by namespace. */
export type Grants = ReadonlyMap<string, PolicyRule[]>;

/** The name of the Role and of its binding, in each namespace. */
export const GRANT = `${OPERAND}-registries`;
export const GRANTED = 'NamespacesGranted';
const RECHECK_MS = 60_000;

export const NamespaceMetadata = metadataOnly(Namespace, { annotations: false });

/** RBAC lets the operator grant only what it holds. It can read a Secret whose name it knows, and cannot list any. */
export const GRANTING_RIGHTS: Right[] = [
  ...[Secret, ConfigMap].map((kind) => allow(kind, ['get'], { clusterWide: true })),
  // An apply names the object that it creates, so the name limits `create` too.
  ...[Role, RoleBinding].map((kind) =>
    allow(kind, ['get', 'list', 'create', 'patch', 'delete'], { names: [GRANT], clusterWide: true }),
  ),
];

/** Every Secret of a listed namespace, each of the `pullSecrets`, and the ConfigMap of OpenShift's registry CAs. */
export function grantsFor(
  { metadata: { namespace: home } }: CliManager,
  settings: Settings,
  cache: CacheReader,
): Grants {
  const authorities = cache.get(ImageConfig, { name: 'cluster' })?.spec?.additionalTrustedCA?.name;
  const wanted = [
    ...[...new Set(settings.registries?.secretNamespaces)].map((namespace) => ({
      namespace,
      ...allow(Secret, ['get']),
    })),
    ...commonSecrets(settings, home).map(({ namespace, name }) => ({
      namespace,
      ...allow(Secret, ['get'], { names: [name] }),
    })),
    ...(authorities ? [{ namespace: OPENSHIFT_CONFIG, ...allow(ConfigMap, ['get'], { names: [authorities] }) }] : []),
  ].filter(({ namespace }) => namespace !== home);
  const byNamespace = Map.groupBy(wanted, ({ namespace }) => namespace);
  return new Map([...byNamespace].map(([namespace, rights]) => [namespace, rights.map(({ rule }) => rule)]));
}

/** Makes these the server's only grants. A namespace that is missing or refuses is reported, and holds up nothing else. */
export async function reconcileGrants(manager: CliManager, grants: Grants, context: Context): Promise<void> {
  const { cache, requeueAfter, status } = context;
  const problems = await revokeOthers(manager, grants, context);
  const missing: string[] = [];
  for (const [namespace, rules] of grants) {
    const found = cache.peek(NamespaceMetadata, { name: namespace });
    if (!found || found.metadata.deletionTimestamp)
      missing.push(`Namespace "${namespace}" does not exist. Create it, or take it out of spec.registries.`);
    else await grant(manager, namespace, rules, context).catch((error: unknown) => problems.push(messageOf(error)));
  }
  if (grants.size > 0 || problems.length > 0) requeueAfter(RECHECK_MS);
  const message = [...problems, ...missing].join(' ');
  const reason = problems.length > 0 ? 'GrantFailed' : 'NamespaceMissing';
  if (message) status.condition({ type: GRANTED, status: false, reason, message });
  else if (grants.size > 0) status.condition({ type: GRANTED, status: true, reason: 'AsExpected' });
  else status.removeCondition(GRANTED);
}

/** For a server that is being removed. */
export async function revokeGrants(manager: CliManager, context: Context): Promise<void> {
  const problems = await revokeOthers(manager, new Map(), context);
  if (problems.length > 0) throw new Error(problems.join(' '));
  context.status.removeCondition(GRANTED);
}

async function grant(manager: CliManager, namespace: string, rules: PolicyRule[], { apply }: Context): Promise<void> {
  const metadata = { namespace, name: GRANT };
  const subjects = [{ kind: ServiceAccount.kind, namespace: manager.metadata.namespace, name: OPERAND }];
  // First, since it throws for someone else's Role of this name, which must not be bound.
  await apply(Role, { metadata, rules });
  const roleRef = { apiGroup: Role.group, kind: Role.kind, name: GRANT };
  await apply(RoleBinding, { metadata, subjects, roleRef }, { recreate: true });
}

/** Deletes this CliManager's grants that are not among those to keep, and returns what went wrong. */
async function revokeOthers(manager: CliManager, kept: Grants, { client }: Context): Promise<string[]> {
  const problems: string[] = [];
  for (const kind of [RoleBinding, Role].map((whole) => metadataOnly(whole))) {
    for (const object of await client.list(kind, { name: GRANT })) {
      const { metadata } = object;
      const isOurs = ownersOf(object, CliManager).some((owner) => keyOf(owner) === keyOf(manager.metadata));
      if (!isOurs || !metadata.labels?.[MANAGED_BY] || kept.has(metadata.namespace)) continue;
      await client
        .delete(kind, metadata, { resourceVersion: metadata.resourceVersion })
        .catch((error: unknown) =>
          problems.push(`${kind.kind} ${keyOf(metadata)} was not deleted: ${messageOf(error)}`),
        );
    }
  }
  return problems;
}
