// The console's API. It must not become a general proxy: whoever has the token would get all of the user's access.
import { type ObjectRef, parseJson, parseWith, type z } from '@ballast/framework';
import { GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import { NamespaceMetadata } from '../model/kinds.ts';
import {
  consentSchema,
  editSchema,
  installSchema,
  needsSchema,
  rollbackSchema,
  type Session,
} from '../packages/contract.ts';
import { StatusError, unlessStatus } from '../packages/status-error.ts';
import { refusalOf, rethrowPlainly } from './access.ts';
import { childrenOf } from './children.ts';
import { checkDeletion, deletionOf } from './deletion.ts';
import { createOperand, deleteOperand, saveOperand } from './edit-writes.ts';
import {
  allowUpgrades,
  approve,
  describeNamespace,
  install,
  readPreview,
  rollBack,
  rollbackChoices,
  type Services,
} from './lifecycle.ts';
import { formOf, namesOf, type Operands, operandsOf, readOperand, withoutManagedFields } from './operands.ts';
import { detailsOf, findOperator, listOperators } from './operators.ts';
import { uninstallAsShown, uninstallationOf } from './uninstallation.ts';

interface Call {
  method: string;
  path: string;
  query: URLSearchParams;
  body: unknown;
}

interface RouteContext extends Call, Services {
  /** What the pattern's stars matched. */
  parts: string[];
  /** The query's. */
  namespace: string | undefined;
}

const OPERANDS = 'operators/*/*/apis/*';

const operatorRef = ({ parts: [namespace = '', name = ''] }: RouteContext): Required<ObjectRef> => ({
  namespace,
  name,
});
/** The operator that the page showed, and no later one of its name. A Subscription's name may also be a package's. */
async function uninstallRef(request: RouteContext): Promise<Required<ObjectRef>> {
  const ref = operatorRef(request);
  const { uid, isSubscribed } = (await findOperator(request.client, ref)).row;
  if (uid !== request.query.get('uid'))
    throw new StatusError(409, 'Conflict', `${ref.name} was removed and installed again meanwhile, and is left alone.`);
  return isSubscribed ? { ...ref, name: `subscription/${ref.name}` } : ref;
}
const bodyOf = <Schema extends z.ZodType>(schema: Schema, { body }: Call): z.output<Schema> =>
  parseWith(schema, body, 'The request');
const operandRef = ({ namespace, parts }: RouteContext): ObjectRef => ({ namespace, name: parts[3] ?? '' });
const operands = async (request: RouteContext): Promise<Operands> =>
  operandsOf(request.client, (await findOperator(request.client, operatorRef(request))).csv, request.parts[2] ?? '');
const aboutPackage =
  (subresource?: string) =>
  ({ packages, namespace = GLOBAL_CATALOG_NAMESPACE, parts: [name], query }: RouteContext): Promise<unknown> =>
    packages.get({ namespace, name, subresource, query });

const ROUTES: Record<string, (request: RouteContext) => Promise<unknown>> = {
  async 'GET session'({ client }): Promise<Session> {
    const { name: context, namespace } = client.connection.context;
    const all = await client.list(NamespaceMetadata).catch(unlessStatus(403));
    return { context, namespace, namespaces: all?.map(({ metadata }) => metadata.name) };
  },
  'GET packages': aboutPackage(),
  'GET packages/*': aboutPackage('details'),
  'GET packages/*/icon': aboutPackage('icon'),
  'GET packages/*/preview': ({ packages, namespace = GLOBAL_CATALOG_NAMESPACE, parts: [name = ''], query }) =>
    readPreview(packages, { namespace, name }, Object.fromEntries(query)),
  'GET groups/*': ({ client, parts: [namespace = ''] }) => describeNamespace(client, namespace),
  'GET access': async ({ client, query }) => ({
    refusal: await refusalOf(client, parseWith(needsSchema, parseJson(query.get('needs') ?? '[]'), 'The request')),
  }),
  'GET names/*': ({ client, parts: [kind = ''], namespace = 'default' }) => namesOf(client, kind, namespace),

  'GET operators': ({ client, namespace }) => listOperators(client, namespace),
  'POST operators/*': (request) => install(request, request.parts[0] ?? '', bodyOf(installSchema, request)),
  'GET operators/*/*': async (request) =>
    detailsOf(request.client, await findOperator(request.client, operatorRef(request))),
  'GET operators/*/*/uninstall': async (request) => uninstallationOf(request.client, await uninstallRef(request)),
  'DELETE operators/*/*': async (request) =>
    uninstallAsShown(request.client, await uninstallRef(request), request.query.get('fingerprint') ?? ''),
  'GET operators/*/*/rollback': (request) => rollbackChoices(request, operatorRef(request)),
  'POST operators/*/*/rollback': (request) => rollBack(request, operatorRef(request), bodyOf(rollbackSchema, request)),
  'POST operators/*/*/upgrades': (request) =>
    allowUpgrades(request, operatorRef(request), bodyOf(consentSchema, request)),
  'POST plans/*/*/approval': (request) => approve(request, operatorRef(request), bodyOf(consentSchema, request)),

  [`GET ${OPERANDS}/form`]: async (request) => formOf(await operands(request), request.query.has('new')),
  async [`GET ${OPERANDS}/objects`](request) {
    const { kind } = await operands(request);
    const all = await request.client.list(kind, { namespace: kind.namespaced ? request.namespace : undefined });
    return all.map(withoutManagedFields);
  },
  [`POST ${OPERANDS}/objects`]: async (request) => createOperand(await operands(request), request.body),
  [`GET ${OPERANDS}/objects/*`]: async (request) => readOperand(await operands(request), operandRef(request)),
  [`PUT ${OPERANDS}/objects/*`]: async (request) =>
    saveOperand(await operands(request), operandRef(request), parseWith(editSchema, request.body, 'The request')),
  async [`DELETE ${OPERANDS}/objects/*`](request) {
    const [{ client, query }, found, ref] = [request, await operands(request), operandRef(request)];
    const live = await client.get(found.kind, ref);
    if (live?.metadata.uid === query.get('uid')) await checkDeletion(client, live, query.get('fingerprint'));
    await deleteOperand(found, ref, query.get('uid'));
  },
  async [`GET ${OPERANDS}/objects/*/children`](request) {
    const found = await operands(request);
    return childrenOf(found, await readOperand(found, operandRef(request)));
  },
  async [`GET ${OPERANDS}/objects/*/deletion`](request) {
    const found = await operands(request);
    return deletionOf(request.client, await readOperand(found, operandRef(request)));
  },
};

export function route(call: Call, services: Services): Promise<unknown> {
  const line = `${call.method} ${call.path.slice('/api/'.length)}`;
  for (const [pattern, handle] of Object.entries(ROUTES)) {
    const parts = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(line)?.slice(1).map(decodeURIComponent);
    const namespace = call.query.get('namespace') || undefined;
    if (parts) return handle({ ...call, ...services, parts, namespace }).catch(rethrowPlainly);
  }
  throw new StatusError(404, 'NotFound', `The console has no ${call.method} ${call.path}`);
}
