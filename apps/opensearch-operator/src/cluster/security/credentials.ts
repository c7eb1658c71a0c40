// The logins of the administrator and of Dashboards.
import { randomBytes } from 'node:crypto';
import { jsonEqual, secretData, secretText } from '@ballast/framework';
import type { Secret } from '@ballast/framework/kinds';
import type { Call } from '../../client/request.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { requireSecret } from '../../context/inputs.ts';
import { isOurs } from '../../model/live.ts';
import { adminPasswordName, clusterOf, dashboardsPasswordName } from '../../model/names.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { tlsOf } from '../../model/tls.ts';
import { applyRetainedSecret } from '../storage/retention.ts';

export interface Login {
  /** The Secret that the operator writes. */
  secret: string;
  username: string;
  source: { name: string | undefined; field: string };
  grants: { backend_roles: string[]; opendistro_security_roles: string[] };
  /** The role that the grants should lead to. */
  role: string;
  isUsed: boolean;
}

export type Credentials = NonNullable<Call['login']>;

export function loginsOf(cluster: EffectiveSpec): Login[] {
  const { enable, env = [], opensearchCredentialsSecret: given } = cluster.dashboards ?? {};
  const { adminCredentialsSecret } = cluster.security?.config ?? {};
  const admin = {
    secret: adminPasswordName(cluster),
    username: 'admin',
    source: { name: adminCredentialsSecret?.name, field: 'spec.security.config.adminCredentialsSecret' },
    grants: { backend_roles: ['admin'], opendistro_security_roles: [] },
    role: 'all_access',
    isUsed: true,
  };
  const dashboards = {
    secret: dashboardsPasswordName(cluster),
    username: 'kibanaserver',
    source: { name: given?.name, field: 'spec.dashboards.opensearchCredentialsSecret' },
    grants: { backend_roles: [], opendistro_security_roles: ['kibana_server'] },
    role: 'kibana_server',
    isUsed: Boolean(given?.name) || (enable === true && !env.some(({ name }) => name === 'OPENSEARCH_PASSWORD')),
  };
  return tlsOf(cluster) ? [admin, dashboards] : [admin];
}

export function loginIn(secret: Secret | undefined): Credentials {
  return { username: secretText(secret, 'username'), password: secretText(secret, 'password') };
}

/**
 * Whether a login is one of the image's defaults, such as admin/admin, whose user the operator has given another
 * password.
 */
export async function isReplacedDefault(
  { username, password }: Credentials,
  context: ClusterContext,
): Promise<boolean> {
  const { cluster, secret } = context;
  if (!tlsOf(cluster) || password !== username) return false;
  for (const login of loginsOf(cluster)) {
    const current = login.username === username ? loginIn(await secret(login.secret)) : undefined;
    if (current?.username === username && current.password !== password) return true;
  }
  return false;
}

function isUsers(secret: Secret, { name }: EffectiveSpec): boolean {
  return !isOurs(secret) && !secret.metadata.ownerReferences?.length && clusterOf(secret) !== name;
}

/** Copies each login from the user's Secret, or makes a random one once. */
export async function reconcileCredentials(context: ClusterContext): Promise<void> {
  const { cluster, live } = context;
  const isTakeover = tlsOf(cluster) !== undefined && !live.sets.every(isOurs);
  const made = new Map<string, string>();
  for (const { secret: name, username: defaultName, source } of loginsOf(cluster)) {
    const stored = await context.secret(name);
    const given = loginIn(
      source.name ? await requireSecret(context, source.name, source.field, ['username', 'password']) : stored,
    );
    const username = given.username || defaultName;
    // The original's 2.x line leaves the public password admin/admin in force, so taking over replaces it.
    const isReplaced = isTakeover && !source.name && username === 'admin' && (!stored || given.password === 'admin');
    // Dashboards may be given the administrator's login, and one user has one password.
    const password =
      made.get(username) ?? ((!isReplaced && given.password) || `${randomBytes(24).toString('base64url')}-Aa1`);
    made.set(username, password);
    if (source.name === name) continue;
    // A user's own Secret of this name is never overwritten. It is used if it holds the right login.
    if (!isTakeover && stored && isUsers(stored, cluster)) {
      if (jsonEqual(loginIn(stored), { username, password })) continue;
      throw new Error(
        `Secret ${name} is not this cluster's, and does not have its username and password. Give it those, or rename it.`,
      );
    }
    await applyRetainedSecret(name, stored, secretData({ username, password }), context);
    const message = `The default password of admin is replaced. The new one is in Secret ${name}`;
    if (isReplaced) context.event('Warning', 'PasswordReplaced', message);
  }
}
