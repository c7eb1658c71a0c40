// The token protocol of registries: what a challenge asks for, and how a token is requested.
import { Readable } from 'node:stream';
import { basicAuthorization } from '@ballast/framework/http';
import * as z from 'zod';
import { type Login, TOKEN_USER } from './credentials.ts';
import type { HttpRequest } from './http.ts';

const tokenReply = z.object({ token: z.string().optional(), access_token: z.string().optional() });

/**
 * Where to get a token for a `WWW-Authenticate` header, or `undefined` if it offers no Bearer scheme. `needed` is added
 * to the challenge's scopes, which cover only the one request that was refused.
 */
export function tokenUrlOf(header: string, registry: string, needed: readonly string[]): URL | undefined {
  const fields = bearerFields(header);
  const url = URL.parse(fields.get('realm') ?? '');
  if (!url) return undefined;
  url.searchParams.set('service', fields.get('service') ?? registry);
  url.searchParams.delete('scope');
  for (const scope of merged([...(fields.get('scope')?.match(/\S+/g) ?? []), ...needed]))
    url.searchParams.append('scope', scope);
  return url;
}

/** A header may offer several schemes. Names have any case, and values need no quotes (RFC 9110, section 11). */
function bearerFields(header: string): Map<string, string> {
  const fields = new Map<string, string>();
  let scheme = '';
  for (const [, word = '', quoted, plain] of header.matchAll(/([\w-]+)(?:\s*=\s*(?:"([^"]*)"|([^\s,]*)))?/g)) {
    const value = quoted ?? plain;
    if (value === undefined) scheme = word.toLowerCase();
    else if (scheme === 'bearer') fields.set(word.toLowerCase(), value);
  }
  return fields;
}

/** One scope for each resource, since some token servers heed only the first that names it. */
function merged(scopes: readonly string[]): string[] {
  const resourceOf = (scope: string): string => scope.slice(0, scope.lastIndexOf(':') + 1);
  return [...Map.groupBy(scopes, resourceOf)].map(([resource, group]) => {
    const actions = new Set(group.flatMap((scope) => scope.slice(resource.length).split(',')));
    return resource + [...actions].sort().join(',');
  });
}

/** A password is sent as a Basic login. An identity token is traded in an OAuth 2 form, which has one list of scopes. */
export function tokenRequest({ searchParams }: URL, login: Login | undefined): HttpRequest {
  if (!login) return {};
  if (login.username !== TOKEN_USER)
    return { headers: { authorization: basicAuthorization(login.username, login.password) } };
  const form = new URLSearchParams({
    ...Object.fromEntries(searchParams),
    scope: searchParams.getAll('scope').join(' '),
    grant_type: 'refresh_token',
    client_id: 'ballast',
    refresh_token: login.password,
  }).toString();
  const headers = { 'content-type': 'application/x-www-form-urlencoded', 'content-length': String(form.length) };
  return { method: 'POST', headers, body: () => Readable.from([form]), isSecret: true };
}

/** The parser's own error is dropped, since it quotes the reply, which may hold a secret. */
export function tokenIn(reply: Buffer): string | undefined {
  try {
    const { token, access_token } = tokenReply.parse(JSON.parse(reply.toString()));
    return token || access_token;
  } catch {
    return undefined;
  }
}
