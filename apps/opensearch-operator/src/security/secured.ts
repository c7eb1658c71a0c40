// The condition Secured, which is about the nodes that run and not about the spec.
import { findCondition } from '@ballast/framework';
import { liveOf, templatesOf } from '../cluster/live.ts';
import { adminPasswordName } from '../cluster/names.ts';
import type { Outcome } from '../cluster/outcome.ts';
import type { Note, Pass } from '../cluster/pass.ts';
import { loginIn } from './credentials.ts';
import { isTlsOnly, runningMode } from './mode.ts';

type Secured = Note & { status: boolean | 'Unknown' };

export async function securedOf(pass: Pass, outcome: Outcome): Promise<Secured> {
  const { cluster, observation, context } = pass;
  const mode = runningMode(templatesOf(liveOf(cluster, context.cache)));
  if (!mode) return { status: 'Unknown', reason: 'NoNodes', message: 'No pool has been made yet' };
  if (isTlsOnly(cluster))
    return {
      status: false,
      reason: 'TlsOnly',
      message: 'With plugins.security.ssl_only, anyone who can reach the Service can read and write',
    };
  if (mode === 'off' || (mode === 'demo' && observation))
    return {
      status: false,
      reason: 'SecurityOff',
      message: 'Anyone who can reach the Service can read and write. Security needs spec.security.tls from the start',
    };
  if (mode !== 'on')
    return { status: 'Unknown', reason: 'ForeignSecurity', message: 'The operator cannot log in to these nodes' };
  return passwordsOf(pass, outcome);
}

/** TLS is no use while a public password gets in. */
async function passwordsOf(pass: Pass, { hold, demoUsers, unverified = [] }: Outcome): Promise<Secured> {
  const { cluster, resource } = pass;
  const given = cluster.security?.config?.adminCredentialsSecret?.name;
  const name = given || adminPasswordName(cluster);
  const secret = await pass.secret(name);
  const { username, password } = loginIn(secret);
  const isReplaced = hold === 'AwaitingAdoption' && !given;
  const remedy = isReplaced ? `Taking over replaces it, in Secret ${name}` : `Put another into Secret ${name}`;
  if (password === 'admin')
    return {
      status: false,
      reason: 'DefaultPassword',
      message: `The password of ${username} is the image's default. ${remedy}`,
    };
  const dashboards = cluster.dashboards?.opensearchCredentialsSecret?.name;
  const other = dashboards ? loginIn(await pass.secret(dashboards)) : undefined;
  if (other && other.username !== username && ['admin', 'kibanaserver'].includes(other.password))
    return {
      status: false,
      reason: 'DefaultPassword',
      message: `The password of ${other.username} is the image's default. Put another into Secret ${dashboards ?? ''}`,
    };
  if (demoUsers?.length)
    return {
      status: false,
      reason: 'DemoUsers',
      message: `The image's demo users ${demoUsers.join(', ')} get in with their public passwords. Change or delete them`,
    };
  const { reason, message = '' } = findCondition(resource, 'Secured') ?? {};
  if (!demoUsers && reason === 'DemoUsers') return { status: false, reason, message };
  const where = secret ? `The administrator's login is in Secret ${name}` : '';
  const unseen =
    unverified.length > 0 ? `. The operator cannot reach ${unverified.join(', ')} to see the renewed certificates` : '';
  return { status: true, reason: 'SecurityOn', message: where + unseen };
}
