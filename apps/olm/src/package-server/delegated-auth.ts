// The API server says who is calling, and whether they may.
import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import { bearerTokenOf, type Client, reviewAccess, reviewToken, type UserInfo, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { PACKAGES } from '../packages/manifests.ts';
import { StatusError } from '../packages/status-error.ts';

export const AUTHENTICATION = { namespace: 'kube-system', name: 'extension-apiserver-authentication' };

/** How the API server proves itself when it passes a request on, and where it puts the caller's name. */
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

/** Headers that name a user count only from the API server. Anyone else needs a token. */
export async function authenticate(request: IncomingMessage, proxy: FrontProxy, client: Client): Promise<UserInfo> {
  const { socket, headersDistinct } = request;
  const name =
    proxy.ca && socket instanceof TLSSocket && socket.authorized ? socket.getPeerCertificate().subject.CN : undefined;
  const valuesOf = (headers: readonly string[]): string[] => headers.flatMap((header) => headersDistinct[header] ?? []);
  const [username] = valuesOf(proxy.headers.username);
  if (name !== undefined && (proxy.names.length === 0 || proxy.names.includes(String(name))) && username) {
    const extra = Object.entries(headersDistinct).flatMap(([header, values = []]) => {
      const prefix = proxy.headers.extra.find((one) => header.startsWith(one));
      return prefix ? [[decodeURIComponent(header.slice(prefix.length)), values] as const] : [];
    });
    return { username, groups: valuesOf(proxy.headers.group), extra: Object.fromEntries(extra) };
  }
  const token = bearerTokenOf(request);
  const user = token && (await reviewToken(client, token));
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
  throw new StatusError(
    403,
    'Forbidden',
    `${PACKAGES.plural}.${PACKAGES.group} is forbidden: User "${user.username}" cannot ${access.verb} them ${where}`,
  );
}
