// What requests and port-forwards share: the way to the API server, and who we are there.
import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { addressOf, HttpClient } from '../http/client.ts';
import { proxyFor } from '../http/proxy.ts';
import type { Connection, Credentials } from './connection.ts';
import type { KubeContext } from './kubeconfig.ts';

const MAX_IDLE_CONNECTIONS = 256;

/** Connects to a context's server, through its proxy if it has one. */
export function httpClientFor({ context: { cluster }, inCluster }: Connection, { cert, key }: Credentials): HttpClient {
  const server = new URL(cluster.server);
  const maxIdle = MAX_IDLE_CONNECTIONS;
  if (server.protocol !== 'https:') return new HttpClient({ maxIdle });
  const { 'tls-server-name': servername, 'insecure-skip-tls-verify': isInsecure } = cluster;
  return new HttpClient({
    maxIdle,
    tls: { ca: authoritiesOf(cluster), cert, key, servername, rejectUnauthorized: isInsecure !== true },
    proxy: cluster['proxy-url'] ?? (inCluster ? undefined : proxyFor(addressOf(server), process.env)),
  });
}

/** The certificates that a cluster's entry says to trust, in PEM. */
export function authoritiesOf(cluster: KubeContext['cluster']): Buffer | undefined {
  const { 'certificate-authority-data': data, 'certificate-authority': file } = cluster;
  if (data) return Buffer.from(data, 'base64');
  return file ? readFileSync(file) : undefined;
}

/** The login, and whom it acts as. `actAs` replaces the kubeconfig's user, groups and all. */
export function identityHeaders(
  { context: { user } }: Connection,
  { authorization }: Credentials,
  actAs?: string,
): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  const [name, groups] = actAs === undefined ? [user.as, user['as-groups']] : [actAs];
  if (authorization) headers.authorization = headerValue('authorization', authorization);
  if (name) headers['impersonate-user'] = headerValue('impersonate-user', name);
  if (groups?.length) headers['impersonate-group'] = groups.map((group) => headerValue('impersonate-group', group));
  return headers;
}

/** Credentials to try after a 401. Many calls may get one at once, and only the first of them logs in again. */
export async function renewed(connection: Connection, refused: Credentials): Promise<Credentials> {
  const latest = await connection.credentials(false);
  const isSame = latest.authorization === refused.authorization && latest.cert === refused.cert;
  return isSame ? connection.credentials(true) : latest;
}

/** The API server reads a header as UTF-8, and Node writes one byte for each character. */
export function headerValue(name: string, text: string): string {
  if (/[\0\r\n]/.test(text)) throw new Error(`The value for the header ${name} must be one line`);
  return /[^ -~]/.test(text) ? Buffer.from(text).toString('latin1') : text;
}
