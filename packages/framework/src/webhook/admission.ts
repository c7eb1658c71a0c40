import type { Logger } from 'pino';
import { Registry } from 'prom-client';
import * as z from 'zod';
import type { Client } from '../client/client.ts';
import type { Right } from '../controller/controller.ts';
import type { OperatorContext } from '../controller/operator-context.ts';
import { checkFilter } from '../core/api/filter.ts';
import { isOfKind, type Kind } from '../core/api/kind.ts';
import type { LabelSelector } from '../core/api/kinds.ts';
import type { KubeObject } from '../core/api/object.ts';
import { describeIssues } from '../core/schema/parse.ts';
import { isResource } from '../core/schema/resource.ts';
import { TerminalError } from '../core/values/errors.ts';
import { formatJson } from '../core/values/json-text.ts';
import { onlyUnblocksDeletion } from './deletion-updates.ts';
import { jsonPatch, type PatchStep } from './json-patch.ts';
import { checkMatchConditions, type MatchCondition } from './match-conditions.ts';
import { BadRequest, type CallContext, type Route } from './route.ts';

/** What is being done to an object. */
type Operation = 'CREATE' | 'UPDATE' | 'DELETE';

/** What a validator or a mutator works with. Every member may be taken out by destructuring. */
export interface AdmissionContext<T extends KubeObject> extends OperatorContext {
  operation: Operation;
  /** On an update, the object as it is stored. */
  previous: T | undefined;
  /** Whether nothing will be stored. `client` then refuses to write, and you should change nothing else either. */
  dryRun: boolean;
  /** Who is asking. */
  user: { username: string; groups: string[] };
  /** Refuses the request. The handler goes on, so that the user reads every reason at once. */
  deny: (reason: string) => void;
  /** Shows the user a line of text, whether or not the request is refused. */
  warn: (text: string) => void;
  /** Calls the API server directly, on followers too. */
  client: Client;
  log: Logger;
  /** Aborts when the API server stops waiting. */
  signal: AbortSignal;
}

/** What validators and mutators have in common. */
interface AdmissionOptions<T extends KubeObject> {
  /**
   * Objects of the kind's other versions are converted to this one first. Subresources are not sent. In plain
   * manifests, a webhook for someone else's kind skips the operator's own namespace.
   */
  for: Kind<T>;
  /** Tells apart two webhooks for one kind. Default: the kind, in lower case. */
  name?: string;
  /** Only objects with these labels. Default: all. */
  objectSelector?: LabelSelector;
  /** Only namespaces with these labels. OLM uses its OperatorGroup instead. */
  namespaceSelector?: LabelSelector;
  /** Only requests for which each CEL expression is true. OLM cannot install an operator that has these. */
  matchConditions?: readonly MatchCondition[];
  /** What becomes of a request when the handler throws or cannot be reached. Default: `Fail`. */
  failurePolicy?: 'Fail' | 'Ignore';
  /** From 1 to 30. Default: 10. */
  timeoutSeconds?: number;
  /**
   * Also calls the handler for an update that only removes a finalizer or an owner. Default: those pass, so that a
   * rule which the stored object no longer meets cannot hold its deletion. While it is being deleted, labels and
   * annotations may change in such an update too.
   */
  guardsRemovals?: boolean;
  /** The rights that `client` needs. See `allow`. */
  rights?: readonly Right[];
}

interface ValidatorOptions<T extends KubeObject> extends AdmissionOptions<T> {
  /** Default: `CREATE` and `UPDATE`. */
  operations?: readonly Operation[];
  /** Gets the object as it would be stored, or the one being deleted. The request passes unless it calls `deny` or throws a `TerminalError`. */
  validate(object: T, context: AdmissionContext<T>): Promise<void> | void;
}

interface MutatorOptions<T extends KubeObject> extends AdmissionOptions<T> {
  /** Default: both. */
  operations?: readonly ('CREATE' | 'UPDATE')[];
  /** `IfNeeded` calls it again after a later webhook has changed the object. Default: `Never`. */
  reinvocationPolicy?: 'Never' | 'IfNeeded';
  /**
   * Returns the object as it should be. It may change the one that it is given. That one has not met its schema yet,
   * and on a create it has no uid, and with `generateName` no name.
   */
  mutate(object: T, context: AdmissionContext<T>): Promise<T> | T;
}

/** A validator's or a mutator's description, for `defineWebhooks`. */
export interface AdmissionWebhook extends Route {
  readonly rights: readonly Right[];
}

type Handler<T extends KubeObject> = (object: T, context: AdmissionContext<T>) => Promise<PatchStep[]>;

/** The API server takes objects of 3 MiB, and an update brings two. */
const MAX_BODY_BYTES = 16 * 1024 * 1024;

const reviewSchema = z.object({
  request: z.object({
    uid: z.string(),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE']),
    dryRun: z.boolean().default(false),
    userInfo: z.object({ username: z.string().default(''), groups: z.array(z.string()).default([]) }).prefault({}),
    object: z.unknown().optional(),
    oldObject: z.unknown().optional(),
  }),
});

/** Describes a validating webhook. Prefer a CEL rule (`withRules`) where one will do: it needs no server. */
export function defineValidator<T extends KubeObject>(options: ValidatorOptions<T>): AdmissionWebhook {
  return defineAdmission('validating', options, async (object, context) => {
    await options.validate(object, context);
    return [];
  });
}

/** Describes a mutating webhook. Its JSON Patch is worked out from the object that `mutate` returns. */
export function defineMutator<T extends KubeObject>(options: MutatorOptions<T>): AdmissionWebhook {
  const kind = options.for;
  return defineAdmission('mutating', options, async (object, context) => {
    let changed: unknown;
    try {
      changed = await options.mutate(structuredClone(object), context);
    } catch (error) {
      // A mutator runs before the schema check. "spec.size is missing" helps the user, and our TypeError does not.
      const spec = 'spec' in object ? object.spec : undefined;
      const invalid = error instanceof TypeError && isResource(kind) && kind.definition.spec.safeParse(spec).error;
      if (!invalid) throw error;
      context.deny(describeIssues(invalid, ['spec']));
      return [];
    }
    if (!isOfKind(kind, changed)) throw new Error(`mutate must return the whole ${kind.kind}`);
    return jsonPatch(object, changed);
  });
}

function defineAdmission<T extends KubeObject>(
  type: 'validating' | 'mutating',
  options: AdmissionOptions<T> &
    Pick<ValidatorOptions<T>, 'operations'> &
    Pick<MutatorOptions<T>, 'reinvocationPolicy'>,
  handle: Handler<T>,
): AdmissionWebhook {
  const { for: kind, name = kind.kind.toLowerCase(), operations = ['CREATE', 'UPDATE'], rights = [] } = options;
  const { objectSelector, namespaceSelector, reinvocationPolicy } = options;
  const { failurePolicy = 'Fail', timeoutSeconds = 10 } = options;
  if (!/^[a-z0-9]([a-z0-9-]{0,52}[a-z0-9])?$/.test(name)) {
    throw new Error(`Webhook name "${name}" must be up to 54 lower-case letters, digits and dashes`);
  }
  if (!Number.isInteger(timeoutSeconds) || timeoutSeconds < 1 || timeoutSeconds > 30) {
    throw new Error(`Webhook ${name}: timeoutSeconds must be a whole number from 1 to 30`);
  }
  for (const selector of [objectSelector, namespaceSelector]) if (selector) checkFilter(kind, { selector });
  const matchConditions = options.matchConditions && [...options.matchConditions];
  checkMatchConditions(name, matchConditions ?? []);
  const scope = { objectSelector, namespaceSelector, matchConditions };
  const id = `${type === 'validating' ? 'validate' : 'mutate'}-${name}`;
  const rules = [
    { apiGroups: [kind.group], apiVersions: [kind.version], resources: [kind.plural], operations: [...operations] },
  ];
  return {
    spec: { type, id, rules, failurePolicy, timeoutSeconds, ...scope, reinvocationPolicy },
    rights,
    maxBodyBytes: MAX_BODY_BYTES,
    answer: async (review, context) => ({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: await admit(options, handle, review, context),
    }),
  };
}

async function admit<T extends KubeObject>(
  { for: kind, guardsRemovals }: AdmissionOptions<T>,
  handle: Handler<T>,
  review: unknown,
  { client, log, signal, settings, metric, withoutSecrets }: CallContext,
): Promise<object> {
  const parsed = reviewSchema.safeParse(review);
  if (!parsed.success) throw new BadRequest(400, `This is not an AdmissionReview: ${describeIssues(parsed.error)}`);
  const { uid, operation, dryRun, userInfo: user, object, oldObject } = parsed.data.request;
  const subject = operation === 'DELETE' ? oldObject : object;
  if (!isOfKind(kind, subject)) throw new BadRequest(400, `This webhook takes only the kind ${kind.kind}`);
  const previous = operation === 'UPDATE' && isOfKind(kind, oldObject) ? oldObject : undefined;
  if (previous && !guardsRemovals && onlyUnblocksDeletion(previous, subject)) return { uid, allowed: true };
  const [reasons, warnings]: [string[], string[]] = [[], []];
  const patch = await handle(subject, {
    operation,
    previous,
    dryRun,
    user,
    settings,
    withoutSecrets,
    metric: dryRun ? uncounted(metric) : metric,
    deny: (reason) => reasons.push(reason),
    // A warning travels in a header, and the API server drops one that has a control character.
    warn: (text) => warnings.push(withoutSecrets(text).replace(/\p{Cc}+/gu, ' ')),
    client: dryRun ? client.scoped({ beforeWrite: refuseWrite }) : client,
    log: log.child({ namespace: subject.metadata.namespace, name: subject.metadata.name }),
    signal,
  }).catch((error: unknown) => {
    if (!(error instanceof TerminalError)) throw error;
    reasons.push(error.message);
    return [];
  });
  if (reasons.length > 0) {
    const message = withoutSecrets(reasons.join('; '));
    return { uid, allowed: false, warnings, status: { code: 403, reason: 'Forbidden', message } };
  }
  const encoded = Buffer.from(formatJson(patch)).toString('base64');
  return { uid, allowed: true, warnings, ...(patch.length > 0 && { patchType: 'JSONPatch', patch: encoded }) };
}

/** Gives instruments that nobody scrapes. It still refuses a metric that the operator does not list. */
function uncounted(real: OperatorContext['metric']): OperatorContext['metric'] {
  const registry = new Registry();
  return (metric) => {
    real(metric);
    return metric.instrumentIn(registry);
  };
}

function refuseWrite(): never {
  throw new Error('A webhook must not write during a dry run. Check `dryRun` first.');
}
