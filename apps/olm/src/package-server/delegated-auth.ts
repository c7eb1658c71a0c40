// Delegated authentication and authorization: the API server says who is calling, and whether they may.
import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import { bearerTokenOf, type Client, reviewAccess, reviewToken, type UserInfo, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { PACKAGES } from '../packages/manifests.ts';
import { StatusError } from '../packages/status-error.ts';

export const AUTHENTICATION = { namespace: 'kube-system', name: 'extension-apiserver-authentication' };

/** The front proxy settings: the CA of the API server's client certificate, and the headers that name the user. */
export interface FrontProxy {
  ca: string;
  /** Empty for any name that the CA has signed. */
  names: string[];
  headers: Record<'username' | 'group' | 'extra', string[]>;
}

export async function readFrontProxy(client: Client): Promise<FrontProxy> {
  const data = (await client.get(ConfigMap, AUTHENTICATION))?.data ?? {};
  const list = (key: string): string[] => z.array(z.string()).parse(JSON.parse(data[`requestheader-${key}`] || '[]'));
  const headers = (key: string): string[] => list(key).map((name) => name.toLowerCase());
  return {
    ca: data['requestheader-client-ca-file'] ?? '',
    names: list('allowed-names'),
    headers: {
      username: headers('username-headers'),
      group: headers('group-headers'),
      extra: headers('extra-headers-prefix'),
    },
  };
}

/**
 * The user that the headers name. They count only from the API server, since anyone else could claim any name.
 * `peer` is the common name of a client certificate that passed verification.
 */
export function proxiedUser(
  peer: string | undefined,
  headers: NodeJS.Dict<string[]>,
  proxy: FrontProxy,
): UserInfo | undefined {
  // With no CA of the API server's, Node has verified the certificate against the public CAs.
  if (!proxy.ca || peer === undefined || (proxy.names.length > 0 && !proxy.names.includes(peer))) return undefined;
  const valuesOf = (names: readonly string[]): string[] => names.flatMap((name) => headers[name] ?? []);
  const [username] = valuesOf(proxy.headers.username);
  if (!username) return undefined;
  const extra = Object.entries(headers).flatMap(([header, values = []]) => {
    const prefix = proxy.headers.extra.find((one) => header.startsWith(one));
    return prefix ? [[decodeURIComponent(header.slice(prefix.length)), values] as const] : [];
  });
  return { username, groups: valuesOf(proxy.headers.group), extra: Object.fromEntries(extra) };
}

/** A caller is either passed on by the API server, or brings a token. */
export async function authenticate(request: IncomingMessage, proxy: FrontProxy, client: Client): Promise<UserInfo> {
  const { socket, headersDistinct } = request;
  const peer = socket instanceof TLSSocket && socket.authorized ? socket.getPeerCertificate().subject.CN : undefined;
  const proxied = proxiedUser(peer?.toString(), headersDistinct, proxy);
  const token = bearerTokenOf(request);
  const user = proxied ?? (token && (await reviewToken(client, token)));
  if (!user) throw new StatusError(401, 'Unauthorized', 'Unauthorized');
  return user;
}

export interface Access {
  verb: string;
  namespace?: string;
  name?: string;
  subresource?: string;
}

export async function authorize(user: UserInfo, access: Access, client: Client): Promise<void> {
  const resourceAttributes = { ...access, group: PACKAGES.group, version: PACKAGES.version, resource: PACKAGES.plural };
  if (await reviewAccess(client, user, { resourceAttributes })) return;
  const where = access.namespace ? `in the namespace "${access.namespace}"` : 'at the cluster scope';
  const message = `${PACKAGES.plural}.${PACKAGES.group} is forbidden: User "${user.username}" cannot ${access.verb} them ${where}`;
  throw new StatusError(403, 'Forbidden', message);
}
