// The users in OpenSearch behind the administrator's and Dashboards' logins.
import { jsonHash, z } from '@ballast/framework';
import { hash } from 'bcryptjs';
import type { OpenSearchClient } from '../../client/client.ts';
import { type Call, pathOf, SECURITY_API } from '../../client/request.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { type Credentials, type Login, loginIn, loginsOf } from './credentials.ts';

/**
 * An attribute that marks a user as the operator's. It names a version of a Secret, since a password cannot be read
 * back.
 */
const VERSION = 'credentials-version';
/** An attribute on a user who was someone else's before: the grants that the operator added, and takes away again. */
const ADDED_GRANTS = 'credentials-lent';
export const SEEDED = { [VERSION]: 'seed' };
const BCRYPT_COST = 12;
const USERS = `${SECURITY_API}/internalusers`;
/** The image's demo users, each of whose passwords is its name. */
const DEMO_USERS = ['admin', 'anomalyadmin', 'kibanaro', 'kibanaserver', 'logstash', 'readall', 'snapshotrestore'];
const GRANTS = ['backend_roles', 'opendistro_security_roles'] as const;

const names = z.array(z.string()).default([]);
const userSchema = z.object({
  reserved: z.boolean().optional(),
  description: z.string().optional(),
  backend_roles: names,
  opendistro_security_roles: names,
  attributes: z.record(z.string(), z.string()).default({}),
});
const usersReply = z.record(z.string(), userSchema);
type User = z.output<typeof userSchema>;

const userPath = (username: string): string => USERS + pathOf`/${username}`;

/** The roles with which a login gets in, or `undefined` if it is refused. */
async function rolesOf(login: Credentials, opensearch: OpenSearchClient): Promise<string[] | undefined> {
  const { status, body } = await opensearch.call('/_plugins/_security/authinfo', { login, accept: [401, 403] });
  return status === 200 ? z.object({ roles: names }).parse(body).roles : undefined;
}

/** Whether the operator has a user for this login already. If not, the named user becomes its own, whoever made it. */
async function hasPredecessor({ grants }: Login, opensearch: OpenSearchClient): Promise<boolean> {
  return Object.values(usersReply.parse(await opensearch.get(USERS))).some(
    (user) =>
      user.attributes[VERSION] && GRANTS.every((field) => grants[field].every((name) => user[field].includes(name))),
  );
}

/** Gives a login's user the password of its Secret. It is sent as a hash, which no password policy can refuse. */
async function applyPassword(login: Login, { secret: read, opensearch }: ClusterContext, force = false): Promise<void> {
  const { grants } = login;
  const secret = await read(login.secret);
  if (!secret) return;
  const { username, password } = loginIn(secret);
  const version = `${secret.metadata.uid}/${secret.metadata.resourceVersion}`;
  const { status, body } = await opensearch.call(userPath(username), { accept: [404] });
  const user = status === 404 ? undefined : usersReply.parse(body)[username];
  const isTheirs = user !== undefined && !user.attributes[VERSION];
  // An existing user that our Dashboards does not use keeps its password. Someone else's Dashboards may log in with it.
  if (user?.attributes[VERSION] === version || (isTheirs && !login.isUsed && !force)) return;
  const added = GRANTS.flatMap((field) => grants[field].filter((name) => !user?.[field].includes(name)));
  const isPreexisting = isTheirs && (await hasPredecessor(login, opensearch));
  const marks = { [VERSION]: version, ...(isPreexisting && { [ADDED_GRANTS]: added.join() || 'nothing' }) };
  const account = {
    ...user,
    ...Object.fromEntries(GRANTS.map((field) => [field, [...new Set([...(user?.[field] ?? []), ...grants[field]])]])),
    hash: await hash(password, BCRYPT_COST),
    reserved: isPreexisting || user?.attributes[ADDED_GRANTS] ? user.reserved : true,
    attributes: { ...user?.attributes, ...marks },
  };
  await opensearch.call(userPath(username), { method: 'PUT', body: account });
}

/** Dashboards may be given the administrator's login, which then counts once. */
async function distinctLogins({ cluster, secret }: ClusterContext): Promise<(Login & { current: Credentials })[]> {
  const all = await Promise.all(
    loginsOf(cluster).map(async (login) => ({ ...login, current: loginIn(await secret(login.secret)) })),
  );
  return all.filter((login) => login === all.find(({ current }) => current.username === login.current.username));
}

/** Gives each user the password of its Secret. */
export async function applyPasswords(context: ClusterContext): Promise<void> {
  for (const login of await distinctLogins(context)) await applyPassword(login, context);
}

/** The call that takes a former login away. A user that the operator did not create only loses the grants that it added. */
export function revocationOf(user: User): Call {
  const { [VERSION]: version, [ADDED_GRANTS]: added, ...attributes } = user.attributes;
  if (!added) return { method: 'DELETE', accept: [404] };
  const kept = GRANTS.map((field) => [field, user[field].filter((name) => !added.split(',').includes(name))] as const);
  return { method: 'PUT', body: { ...user, ...Object.fromEntries(kept), attributes } };
}

/**
 * Removes the users that the Secrets named earlier, once the present ones can log in. Returns the demo users whose
 * default password still works. They are not the operator's, and something may depend on them.
 */
export async function removeFormerUsers(context: ClusterContext): Promise<string[]> {
  const { resource, opensearch } = context;
  const logins = await distinctLogins(context);
  const usernames = logins.map(({ current }) => current.username);
  const stamp = jsonHash([resource.status?.clusterUUID, usernames]).slice(0, 16);
  if (resource.status?.logins === stamp) return [];
  const users = usersReply.parse(await opensearch.get(USERS));
  const former = Object.entries(users).filter(([name, user]) => user.attributes[VERSION] && !usernames.includes(name));
  // Removing the former admin before the new one works would lock everyone out. A dry run has made no new user to test.
  for (const { current, role, secret, isUsed } of former.length > 0 && !context.dryRun ? logins : []) {
    if (isUsed && !(await rolesOf(current, opensearch))?.includes(role))
      throw new Error(
        `The user ${current.username} of Secret ${secret} does not get in with the role ${role}, so ${former.map(([name]) => name).join(', ')} is kept. Map that role to it.`,
      );
  }
  for (const [username, user] of former) {
    await opensearch.call(userPath(username), revocationOf(user));
    context.event('Normal', 'LoginRetired', `The Secrets no longer name ${username}, so that login is taken away`);
  }
  const open: string[] = [];
  for (const username of DEMO_USERS.filter((name) => users[name] && !users[name].attributes[VERSION])) {
    if (!(await rolesOf({ username, password: username }, opensearch))) continue;
    const ours = logins.find(({ current }) => current.username === username);
    if (ours) await applyPassword(ours, context, true);
    else open.push(username);
  }
  if (open.length === 0) context.status.set({ logins: stamp });
  return open;
}
