// The server's rights in namespaces other than its own. The operator's cache does not reach there, so they are read live.
import { allow, keyOf, messageOf, metadataOnly, type Right } from '@ballast/framework';
import { ConfigMap, Namespace, type PolicyRule, Role, RoleBinding, Secret } from '@ballast/framework/kinds';
import type { CliManager } from '../../api/cli-manager.ts';
import { OPERAND } from '../../api/names.ts';
import { isGrantOf } from '../../decisions/operand/ownership.ts';
import { bindingOf, type Grants } from '../../decisions/operand/rbac.ts';
import type { Context } from './context.ts';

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
  if (problems.length + missing.length > 0) status.condition({ type: GRANTED, status: false, reason, message });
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
  // The Role goes first: its apply throws for someone else's Role of this name, whose rules the server must not get.
  await apply(Role, { metadata, rules });
  const account = { namespace: manager.metadata.namespace, name: OPERAND };
  await apply(RoleBinding, bindingOf(metadata, account), { recreate: true });
}

/** Deletes this CliManager's grants that are not among those to keep, and returns what went wrong. */
async function revokeOthers(manager: CliManager, kept: Grants, { client }: Context): Promise<string[]> {
  const problems: string[] = [];
  for (const kind of [RoleBinding, Role].map((whole) => metadataOnly(whole))) {
    for (const object of await client.list(kind, { name: GRANT })) {
      const { metadata } = object;
      if (!isGrantOf(manager, object) || kept.has(metadata.namespace)) continue;
      // The precondition spares an object that someone has taken over since it was listed.
      await client
        .delete(kind, metadata, { resourceVersion: metadata.resourceVersion })
        .catch((error: unknown) =>
          problems.push(`${kind.kind} ${keyOf(metadata)} was not deleted: ${messageOf(error)}`),
        );
    }
  }
  return problems;
}
