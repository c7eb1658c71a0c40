// The condition Secured. It describes the nodes that run, and not the spec.
import { findCondition } from '@ballast/framework';
import type { ClusterContext, ConditionReason } from '../../context/cluster-context.ts';
import { liveOf, templatesOf } from '../../model/live.ts';
import { adminPasswordName } from '../../model/names.ts';
import { isTlsOnly, runningMode } from '../../model/security-mode.ts';
import { loginIn, loginsOf } from '../security/credentials.ts';
import type { ReconcileResult } from './result.ts';

type Secured = ConditionReason & { status: boolean | 'Unknown' };

const SECURITY_OFF =
  'Anyone who can reach the Service can read and write. Security needs spec.security.tls from the start';
const insecure = (reason: string, message: string): Secured => ({ status: false, reason, message });

export async function securedOf(context: ClusterContext, result: ReconcileResult): Promise<Secured> {
  const { cluster, observation } = context;
  const mode = runningMode(templatesOf(liveOf(cluster, context.cache)));
  if (!mode) return { status: 'Unknown', reason: 'NoNodes', message: 'No pool has been made yet' };
  if (isTlsOnly(cluster))
    return insecure('TlsOnly', 'With plugins.security.ssl_only, anyone who can reach the Service can read and write');
  if (mode === 'off' || (mode === 'demo' && observation)) return insecure('SecurityOff', SECURITY_OFF);
  if (mode !== 'on')
    return { status: 'Unknown', reason: 'ForeignSecurity', message: 'The operator cannot log in to these nodes' };
  return passwordsOf(context, result);
}

/** Says which of the logins has one of the image's passwords, if any. */
async function defaultPasswordOf(
  { cluster, secret }: ClusterContext,
  { hold }: ReconcileResult,
): Promise<string | undefined> {
  const seen = new Set<string>();
  for (const { source, secret: own } of loginsOf(cluster)) {
    const name = source.name || own;
    const { username, password } = loginIn(await secret(name));
    const remedy = hold === 'AwaitingAdoption' && !source.name ? 'Taking over replaces it, in' : 'Put another into';
    // A user whom both Secrets name has the administrator's password.
    if (!seen.has(username) && ['admin', 'kibanaserver'].includes(password))
      return `The password of ${username} is the image's default. ${remedy} Secret ${name}`;
    seen.add(username);
  }
  return undefined;
}

/** A cluster with TLS still counts as unsecured while a publicly known password is accepted. */
async function passwordsOf(context: ClusterContext, result: ReconcileResult): Promise<Secured> {
  const { cluster, resource } = context;
  const { demoUsers, unverified = [] } = result;
  const weakness = await defaultPasswordOf(context, result);
  if (weakness) return insecure('DefaultPassword', weakness);
  const demo = `The image's demo users ${demoUsers?.join(', ') ?? ''} get in with their public passwords. Change or delete them`;
  if (demoUsers?.length) return insecure('DemoUsers', demo);
  // This reconcile could not test the demo users, so an earlier finding stands.
  const { reason, message = '' } = findCondition(resource, 'Secured') ?? {};
  if (!demoUsers && reason === 'DemoUsers') return insecure(reason, message);
  const name = cluster.security?.config?.adminCredentialsSecret?.name || adminPasswordName(cluster);
  const where = (await context.secret(name)) ? `The administrator's login is in Secret ${name}` : '';
  const unseen =
    unverified.length > 0 ? `. The operator cannot reach ${unverified.join(', ')} to see the renewed certificates` : '';
  return { status: true, reason: 'SecurityOn', message: where + unseen };
}
