import { hostname } from 'node:os';
import {
  addKubeconfigFlags,
  type Client,
  Command,
  createClient,
  keyOf,
  type Kind,
  messageOf,
  metadataOnly,
  type ObjectRef,
  refOf,
} from '@ballast/framework';
import { Event } from '@ballast/framework/kinds';
import { type Answer, askThisMachine, type Query } from './ask.ts';
import { describeAnswer } from './describe.ts';
import { kindsNamed } from './kinds.ts';
import { askPod, leadersFor } from './leaders.ts';

interface Flags {
  namespace?: string;
  kubeconfig?: string;
  context?: string;
  pod?: string;
}

/** The processes that reconcile an object, and why others could not be asked. */
interface Findings {
  answers: { place: string; answer: Answer }[];
  problems: string[];
}

/** An operator that is installed once for each tenant has as many leaders. */
const MAX_PODS = 20;

/** `ballast why`. */
export function whyCommand(): Command {
  return addKubeconfigFlags(new Command('why'))
    .description("show an object's last reconciles: what woke each, what it wrote and how it ended")
    .argument('<kind/name>', 'such as widget/small')
    .argument('[name]', 'after a kind alone, as in kubectl')
    .option('-n, --namespace <name>', "default: the context's")
    .option('--pod <namespace/name>', "the operator's pod; default: the leader, or a process of yours on this machine")
    .action(async (first: string, name: string | undefined, flags: Flags) => {
      const target = name === undefined ? first : `${first}/${name}`;
      // Field names and field managers are users' text, which must not steer the terminal.
      console.log((await why(target, flags)).map((line) => line.replace(/\p{Cc}/gu, ' ')).join('\n'));
    });
}

async function why(target: string, flags: Flags): Promise<string[]> {
  const [, word, name] = /^([^/]+)\/([^/]+)$/.exec(target) ?? [];
  if (!word || !name) throw new Error(`"${target}" names no object. Write KIND/NAME, such as widget/small.`);
  if (flags.pod !== undefined && !refOf(flags.pod).namespace) throw new Error('Write --pod as NAMESPACE/NAME.');
  const client = createClient(flags);
  const kinds = await kindsNamed(client, word);
  if (kinds.length === 0) throw new Error(`The cluster has no kind "${word}". \`kubectl api-resources\` lists them.`);
  const [lines, problems, owners] = [new Array<string>(), new Set<string>(), new Array<string>()];
  for (const kind of kinds) {
    const ref = {
      name,
      namespace: kind.namespaced ? (flags.namespace ?? client.connection.context.namespace) : undefined,
    };
    const query = { kind: kind.group ? `${kind.kind}.${kind.group}` : kind.kind, key: keyOf(ref) };
    const found = await find(client, query, flags.pod);
    found.problems.forEach((problem) => problems.add(problem));
    for (const { place, answer } of found.answers)
      lines.push(
        `${query.kind} ${query.key}, as ${answer.operator} remembers it ${place}`,
        ...describeAnswer(answer),
        '',
      );
    if (found.answers.length > 0) lines.push(...(await presentOf(client, kind, ref)));
    else owners.push(...(await pointerToOwner(client, kind, ref)));
  }
  if (lines.length > 0) return [...lines, ...[...problems].map((problem) => `Note: ${problem}`)];
  const remedy = 'If it runs without --leader-elect, name its pod with --pod, or run this on its machine as its user.';
  throw new Error(
    [`Found no running operator that reconciles ${target} there.`, ...problems, owners[0] ?? remedy].join(' '),
  );
}

async function find(client: Client, query: Query, pod: string | undefined): Promise<Findings> {
  const found: Findings = { answers: [], problems: [] };
  const take = (answers: Answer[], placeOf: (answer: Answer) => string): void => {
    // A follower, or an operator for other namespaces, runs no controller for this object.
    for (const answer of answers)
      if (answer.controllers.length > 0) found.answers.push({ place: placeOf(answer), answer });
  };
  const local = pod ? [] : await askThisMachine(query);
  const { server } = client.connection.context.cluster;
  take(
    local.filter((answer) => answer.server === server),
    ({ pid }) => `on this machine (process ${pid})`,
  );
  const isHere = found.answers.length > 0;
  const leaders = pod
    ? [refOf(pod)]
    : await leadersFor(client, query.kind).catch((error: unknown) => {
        if (!isHere) found.problems.push(`Cannot look for its leader: ${messageOf(error)}.`);
        return [];
      });
  const isNear = ({ namespace }: ObjectRef): number => Number(namespace === refOf(query.key).namespace);
  if (leaders.length > MAX_PODS) found.problems.push(`Only ${MAX_PODS} of ${leaders.length} leaders were asked.`);
  const ask = async (ref: ObjectRef): Promise<void> => {
    const answers = await askPod(client, ref, query);
    take(answers ?? [], () => `in pod ${keyOf(ref)}`);
    if (answers?.length === 0) found.problems.push(`No process in pod ${keyOf(ref)} answered. Its log may say why.`);
    if (answers || (isHere && ref.name === hostname())) return;
    found.problems.push(
      `${ref.name} ${pod ? 'is' : 'holds the Lease, and is'} no pod in namespace ${ref.namespace ?? ''}.`,
    );
  };
  const asked = leaders.sort((a, b) => isNear(b) - isNear(a)).slice(0, MAX_PODS);
  await Promise.all(
    asked.map((ref) => ask(ref).catch((error: unknown) => found.problems.push(`${messageOf(error)}.`))),
  );
  return found;
}

/** A child has no reconciles of its own. This is only a hint, so one that cannot be read gives none. */
async function pointerToOwner(client: Client, kind: Kind, ref: ObjectRef): Promise<string[]> {
  const object = await client.get(metadataOnly(kind), ref).catch(() => undefined);
  const owner = object?.metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return [];
  const command = `ballast why ${owner.kind.toLowerCase()}/${owner.name}${ref.namespace ? ` -n ${ref.namespace}` : ''}`;
  return [
    `It belongs to ${owner.kind} ${owner.name}, whose history has the writes to it: ${command}`.replace(
      /\p{Cc}/gu,
      ' ',
    ),
  ];
}

/** The history holds no error's text, which may quote a Secret. The object's Events have it, for those who may read them. */
async function presentOf(client: Client, kind: Kind, ref: ObjectRef): Promise<string[]> {
  try {
    const object = await client.get(kind, ref);
    if (!object) return [`${kind.kind} ${keyOf(ref)} does not exist now.`];
    const fields = { 'involvedObject.uid': object.metadata.uid, type: 'Warning' };
    const items = await client.list(Event, { namespace: ref.namespace, fields });
    const warnings = items.map(
      ({ lastTimestamp, reason, message }) => `  ${lastTimestamp ?? ''}  ${reason ?? ''}: ${message ?? ''}`,
    );
    return warnings.length > 0 ? ['Its last Warning events:', ...warnings.sort().slice(-3)] : [];
  } catch (error) {
    return [`Its Events, which have the text of each failure, could not be read: ${messageOf(error)}`];
  }
}
