// What the user may do, as `kubectl auth can-i` asks it, and refusals and lost connections in plain words.
import { type Client, ConnectionError, hasStatus, messageOf, z } from '@ballast/framework';
import type { Need } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';

const API = 'authorization.k8s.io/v1';
const reviewSchema = z.object({ status: z.object({ allowed: z.boolean() }) });
const RBAC_REFUSAL =
  /\S+(?: "[^"]*")? is forbidden: User "[^"]*" cannot (\w+) (?:resource "([^"]+)" in API group "[^"]*"|them) (?:in the namespace "([^"]+)"|at the cluster scope).*/;
const VERBS = new Map([
  ['get', 'read'],
  ['patch', 'change'],
  ['update', 'change'],
]);

function sentenceFor({ verb, resource, namespace }: Need): string {
  const where = namespace ? `in namespace ${namespace}` : 'across the cluster';
  return `You may not ${VERBS.get(verb) ?? verb} ${resource} ${where}.`;
}

/** Why the user may not do all of these, if so. */
export async function refusalOf(client: Client, needs: readonly Need[]): Promise<string | undefined> {
  const distinct = new Map(needs.map((need) => [JSON.stringify(need), need]));
  const refusals = [...distinct.values()].map(async (need) => {
    const body = { apiVersion: API, kind: 'SelfSubjectAccessReview', spec: { resourceAttributes: need } };
    const reply = await client.request({ method: 'POST', path: `/apis/${API}/selfsubjectaccessreviews`, body });
    return reviewSchema.parse(reply).status.allowed ? [] : sentenceFor(need);
  });
  return (await Promise.all(refusals)).flat().join(' ') || undefined;
}

/** Rewords a refusal by RBAC. Another, such as a quota's or a webhook's, says its own cause and stays as it is. */
export function inPlainWords(message: string): string {
  return message.replace(RBAC_REFUSAL, (_, verb: string, resource?: string, namespace?: string) =>
    sentenceFor({ verb, resource: resource?.replace(/^packagemanifests.*/, 'packages') ?? 'packages', namespace }),
  );
}

/** Only a refusal of the user's own request. One that OLM reports is about another account. */
export function plainMessageOf(error: unknown): string {
  if (error instanceof ConnectionError) {
    const outcome = error.message.startsWith('GET ') ? '' : ' The change may or may not have been made.';
    return `The cluster's API server does not answer (${messageOf(error.cause ?? error)}).${outcome} Check your connection to it.`;
  }
  return hasStatus(error, 403) ? inPlainWords(messageOf(error)) : messageOf(error);
}

export function rethrowPlainly(error: unknown): never {
  const message = plainMessageOf(error);
  if (error instanceof ConnectionError) throw new StatusError(502, 'BadGateway', message);
  throw message === messageOf(error) ? error : new StatusError(403, 'Forbidden', message);
}
