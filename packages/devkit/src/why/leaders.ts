// Finds the pods that lead for a kind, by what operators write on their Leases, and asks them.
import { type Client, execInPod, keyOf, messageOf, type ObjectRef } from '@ballast/framework';
import { Lease, Pod } from '@ballast/framework/kinds';
import { type Answer, askingArguments, parseAnswers, type Query } from './ask.ts';

const OPERATOR = 'ballast.dev/operator';
const RECONCILES = 'ballast.dev/reconciles';
const EXEC_MS = 30_000;

/** The holders of the Leases of operators that reconcile a kind. A holder is named by its host, which is its pod. */
export async function leadersFor(client: Client, kind: string): Promise<ObjectRef[]> {
  const leases = await client.list(Lease, { selector: { matchExpressions: [{ key: OPERATOR, operator: 'Exists' }] } });
  return leases.flatMap(({ metadata: { namespace, annotations }, spec }) => {
    const [name] = spec?.holderIdentity?.split('_') ?? [];
    return name && annotations?.[RECONCILES]?.split(',').includes(kind) ? [{ namespace, name }] : [];
  });
}

/** Gives nothing if there is no such pod. The user's login goes only to the API server, and never to the pod. */
export async function askPod(client: Client, ref: ObjectRef, query: Query): Promise<Answer[] | undefined> {
  const pod = await client.get(Pod, ref);
  if (!pod) return undefined;
  const containers = pod.spec?.containers ?? [];
  // A mesh may have put its sidecar first.
  const container = (containers.find(({ ports }) => ports?.some(({ name }) => name === 'probes')) ?? containers[0])
    ?.name;
  const ask = async (node: string): Promise<Answer[]> => {
    const { exitCode, stdout, stderr } = await execInPod(client, ref, [node, ...askingArguments(query)], {
      container,
      timeoutMs: EXEC_MS,
    });
    if (exitCode !== 0) throw new Error(`${node} ended with ${exitCode}: ${stderr.slice(0, 300)}`);
    return parseAnswers(stdout);
  };
  try {
    // A distroless image has no `node` on its PATH, and its first process is Node.
    return await ask('node').catch((error: unknown) =>
      ask('/proc/1/exe').catch(() => Promise.reject(new Error(messageOf(error)))),
    );
  } catch (cause) {
    throw new Error(`Cannot ask pod ${keyOf(ref)}, which takes the right to exec in it: ${messageOf(cause)}`, {
      cause,
    });
  }
}
