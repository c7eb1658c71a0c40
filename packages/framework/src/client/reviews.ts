// For a server that has the API server say who is calling, and whether they may.
import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import type { PolicyRule } from '../core/api/kinds.ts';
import { hasStatus } from './api-error.ts';
import { Client } from './client.ts';
import { type Connection, connectionTo } from './connection.ts';
import { Transport } from './transport.ts';

/** A caller, as the API server names it. */
export interface UserInfo {
  username: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

/** What a caller wants to do, as in a SubjectAccessReview. */
export type AccessRequest =
  | { nonResourceAttributes: { verb: string; path: string } }
  | {
      resourceAttributes: { verb: string; resource: string } & Partial<
        Record<'group' | 'version' | 'subresource' | 'namespace' | 'name', string>
      >;
    };

const [AUTHENTICATION, AUTHORIZATION] = ['authentication.k8s.io', 'authorization.k8s.io'];

/** The cluster-wide rights that {@link reviewToken} and {@link reviewAccess} need. */
export const REVIEW_RULES: readonly PolicyRule[] = [
  { apiGroups: [AUTHENTICATION], resources: ['tokenreviews'], verbs: ['create'] },
  { apiGroups: [AUTHORIZATION], resources: ['subjectaccessreviews'], verbs: ['create'] },
];

/** A request's bearer token, unchecked. It is `undefined` unless there is exactly one. */
export function bearerTokenOf({ headersDistinct }: IncomingMessage): string | undefined {
  return /^bearer ([!-~]+)$/i.exec(headersDistinct.authorization?.join(', ') ?? '')?.[1];
}

/** Whose token this is, or `undefined` if it is not valid. It throws without the rights in {@link REVIEW_RULES}. */
export async function reviewToken(client: Client, token: string): Promise<UserInfo | undefined> {
  const texts = z.array(z.string());
  const user = z.object({
    username: z.string(),
    uid: z.string().optional(),
    groups: texts.optional(),
    extra: z.record(z.string(), texts).optional(),
  });
  const reply = await review(client, AUTHENTICATION, 'TokenReview', { token });
  return z.object({ status: z.object({ authenticated: z.literal(true), user }) }).safeParse(reply).data?.status.user;
}

/** Whether RBAC lets a user do this. It throws, and so allows nothing, if the API server does not answer. */
export async function reviewAccess(client: Client, user: UserInfo, access: AccessRequest): Promise<boolean> {
  const { username, ...rest } = user;
  return isAllowed(await review(client, AUTHORIZATION, 'SubjectAccessReview', { user: username, ...rest, ...access }));
}

/**
 * Whether a token's owner may do this, or `undefined` if the token is not valid. It asks in that owner's name, as
 * `kubectl auth can-i` does, and so needs no right of ours.
 */
export async function reviewOwnAccess(
  { context, inCluster }: Connection,
  token: string,
  access: AccessRequest,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  // With our own client certificate or impersonation, the answer would be about us.
  const client = new Client(new Transport(connectionTo({ ...context, user: { token } }, inCluster)), { signal });
  try {
    return isAllowed(await review(client, AUTHORIZATION, 'SelfSubjectAccessReview', access));
  } catch (error) {
    if (hasStatus(error, 401)) return undefined;
    throw error;
  } finally {
    client.close();
  }
}

function isAllowed(reply: unknown): boolean {
  return z.object({ status: z.object({ allowed: z.boolean() }) }).parse(reply).status.allowed;
}

/** A review stores nothing, so a replica that is not the leader may ask too. */
function review(client: Client, group: string, kind: string, spec: object): Promise<unknown> {
  const body = { apiVersion: `${group}/v1`, kind, spec };
  const path = `/apis/${group}/v1/${kind.toLowerCase()}s`;
  return client.scoped({ beforeWrite: undefined }).request({ method: 'POST', path, body });
}
