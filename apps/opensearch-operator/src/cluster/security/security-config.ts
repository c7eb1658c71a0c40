// The security plugin's configuration. Nodes seed it once from files; after that, only entries that the user has changed
// are sent, so whatever was made by API or in Dashboards stays.
import { isRecord, jsonEqual, messageOf, secretData, secretText } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import { formatConfig, parseDocuments } from '@ballast/framework/yaml';
import type { OpenSearchClient } from '../../client/client.ts';
import { pathOf, SECURITY_API } from '../../client/request.ts';
import type { ClusterContext, ConditionReason } from '../../context/cluster-context.ts';
import { requireSecret } from '../../context/inputs.ts';
import { appliedConfigName, clusterLabels, securitySeedName } from '../../model/names.ts';
import { tlsOf } from '../../model/tls.ts';
import { applyRetainedSecret } from '../storage/retention.ts';
import { loginsOf } from './credentials.ts';
import { applyPasswords, SEEDED } from './users.ts';

type Entries = Record<string, unknown>;

const USERS = 'internal_users.yml';
const FIELD = 'spec.security.config.securityConfigSecret';
/** Each file's endpoint, ordered so that an entry is sent after those that it refers to. */
const ENDPOINTS: Record<string, string> = {
  'action_groups.yml': 'actiongroups',
  'tenants.yml': 'tenants',
  'roles.yml': 'roles',
  [USERS]: 'internalusers',
  'roles_mapping.yml': 'rolesmapping',
  'nodes_dn.yml': 'nodesdn',
  'config.yml': 'securityconfig',
  'audit.yml': 'audit',
  'whitelist.yml': 'allowlist',
  'allowlist.yml': 'allowlist',
};
/** These hold one entry, `config`, which can be replaced and never deleted. */
const WHOLE = ['securityconfig', 'audit', 'allowlist'];
/** A well-formed bcrypt hash that matches no password. The real one is set by API, so the seed holds no secret of ours. */
const LOCKED = `$2y$12$${'.'.repeat(53)}`;

async function filesOf(context: ClusterContext): Promise<Record<string, string>> {
  const name = context.cluster.security?.config?.securityConfigSecret?.name;
  const secret = name ? await requireSecret(context, name, FIELD) : undefined;
  const files = Object.keys(ENDPOINTS).map((file) => [file, secretText(secret, file)] as const);
  return Object.fromEntries(files.filter(([, text]) => text.trim()));
}

function entriesOf(file: string, text = ''): Entries {
  const [document = {}] = parseDocuments(text, `${FIELD}, key ${file}`);
  if (!isRecord(document)) throw new Error(`${FIELD}: ${file} must map names to entries. Correct it.`);
  return document;
}

/** What a new cluster starts with. The image's demo users are never among it. */
export async function reconcileSeed(context: ClusterContext): Promise<void> {
  const { cluster } = context;
  if (!tlsOf(cluster)) return;
  const files = await filesOf(context);
  const labels = clusterLabels(cluster);
  for (const [file, text] of Object.entries(files)) entriesOf(file, text);
  const users: Entries = { _meta: { type: 'internalusers', config_version: 2 }, ...entriesOf(USERS, files[USERS]) };
  for (const { secret, grants } of loginsOf(cluster)) {
    const name = secretText(await context.secret(secret), 'username');
    const given = isRecord(users[name]) ? users[name] : {};
    users[name] = {
      backend_roles: grants.backend_roles,
      ...given,
      attributes: { ...(isRecord(given.attributes) && given.attributes), ...SEEDED },
      hash: LOCKED,
      reserved: true,
    };
  }
  const data = secretData({ ...files, [USERS]: formatConfig(users) });
  await context.apply(Secret, { metadata: { name: securitySeedName(cluster), labels }, data }, { exact: ['data'] });
  // A cluster that exists already has had these files, from the seed or from the original.
  if (!(await context.secret(appliedConfigName(cluster)))) await recordApplied(files, context);
}

async function recordApplied(files: Record<string, string>, context: ClusterContext): Promise<void> {
  const name = appliedConfigName(context.cluster);
  await applyRetainedSecret(name, await context.secret(name), secretData(files), context);
}

/** Returns what it waits for, if anything. */
export async function applySecurityConfig(context: ClusterContext): Promise<ConditionReason[]> {
  const { cluster, opensearch } = context;
  if ((await opensearch.call('/_plugins/_security/health', { accept: [503] })).status === 503)
    return [{ reason: 'SeedingSecurity', message: 'Waiting for the nodes to create the security index' }];
  await applyPasswords(context);
  const [files, applied] = [await filesOf(context), await context.secret(appliedConfigName(cluster))];
  const ours = await Promise.all(
    loginsOf(cluster).map(async ({ secret }) => secretText(await context.secret(secret), 'username')),
  );
  for (const [file, endpoint] of Object.entries(ENDPOINTS)) {
    const changed = changedEntries(file, secretText(applied, file), files[file]);
    if (!changed) continue;
    for (const [name, entry] of changed) {
      const sent = file === USERS && ours.includes(name) ? withoutPassword(entry) : entry;
      await sendEntry(opensearch, endpoint, name, sent).catch((cause: unknown) => {
        throw new Error(`${FIELD}, ${file}, entry ${name}: ${messageOf(cause)}`, { cause });
      });
    }
    context.event('Normal', 'SecurityConfigApplied', `Applied ${changed.length} changed entries of ${file}`);
  }
  await recordApplied(files, context);
  return [];
}

/**
 * The entries that the user has edited in a file, with `undefined` for those removed. It is nothing if the file is
 * unchanged.
 */
export function changedEntries(file: string, applied: string, text?: string): [string, unknown][] | undefined {
  // A file that is taken out of the Secret is no longer managed. Treating it as empty would delete all of its entries.
  if (!text || text === applied) return undefined;
  const [before, after] = [entriesOf(file, applied), entriesOf(file, text)];
  const names = Object.keys({ ...before, ...after }).filter((name) => name !== '_meta');
  return names.filter((name) => !jsonEqual(before[name], after[name])).map((name) => [name, after[name]]);
}

/** The operator's two users take their passwords from their own Secrets, and are never deleted. */
function withoutPassword(entry: unknown): Entries {
  return { ...(isRecord(entry) && entry), hash: undefined, password: undefined };
}

async function sendEntry(opensearch: OpenSearchClient, endpoint: string, name: string, entry: unknown): Promise<void> {
  const path = endpoint === 'allowlist' ? `${SECURITY_API}/allowlist` : SECURITY_API + pathOf`/${endpoint}/${name}`;
  const body = isRecord(entry) && { ...entry, static: undefined, hidden: entry.hidden || undefined };
  if (body) await opensearch.call(path, { method: 'PUT', body });
  else if (!WHOLE.includes(endpoint)) await opensearch.call(path, { method: 'DELETE', accept: [404] });
}
