// The console's API. It must not become a general proxy: whoever has the token would get all of the user's access.
import { type Client, type ObjectRef, parseWith, z } from '@ballast/framework';
import { GLOBAL_CATALOG_NAMESPACE, OperatorGroup, Subscription } from '@ballast/olm-api';
import { NamespaceMetadata } from '../model/kinds.ts';
import { editSchema, installSchema, type Session } from '../packages/contract.ts';
import { approvePlan, subscribe } from '../packages/install.ts';
import { StatusError, unlessStatus } from '../packages/status-error.ts';
import { previewUninstall, uninstall } from '../packages/uninstall.ts';
import { childrenOf } from './children.ts';
import { createOperand, deleteOperand, saveOperand } from './edit-writes.ts';
import { formOf, namesOf, type Operands, operandsOf, readOperand, withoutManagedFields } from './operands.ts';
import { detailsOf, findOperator, listOperators } from './operators.ts';
import type { PackageReader } from './packages.ts';

interface Call {
  method: string;
  path: string;
  query: URLSearchParams;
  body: unknown;
}

interface Services {
  client: Client;
  packages: PackageReader;
}

interface RouteContext extends Call, Services {
  /** What the pattern's stars matched. */
  parts: string[];
  /** The query's. */
  namespace: string | undefined;
}

const OPERANDS = 'operators/*/*/apis/*';
const UNINSTALL_MS = 60_000;

const operatorRef = ({ parts: [namespace = '', name = ''] }: RouteContext): Required<ObjectRef> => ({
  namespace,
  name,
});
/** A Subscription's name may also be another operator's package. */
async function uninstallRef(request: RouteContext): Promise<Required<ObjectRef>> {
  const ref = operatorRef(request);
  return (await request.client.get(Subscription, ref)) ? { ...ref, name: `subscription/${ref.name}` } : ref;
}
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
  'GET packages/*/preview': aboutPackage('preview'),
  async 'GET groups/*'({ client, parts: [namespace] }) {
    const [group] = await client.list(OperatorGroup, { namespace });
    return { targets: group && (group.status?.namespaces ?? group.spec.targetNamespaces ?? []).filter(Boolean) };
  },
  'GET names/*': ({ client, parts: [kind = ''], namespace = 'default' }) => namesOf(client, kind, namespace),

  'GET operators': ({ client, namespace }) => listOperators(client, namespace),
  async 'POST operators/*'({ client, parts: [namespace = ''], body }) {
    const { package: name, catalog: source, targets, ...flags } = parseWith(installSchema, body, 'The request');
    const options = { ...flags, source, targets: targets && (targets.join() || 'all') };
    return (await subscribe(client, { namespace, name }, options)).metadata.name;
  },
  'GET operators/*/*': async (request) => detailsOf(await findOperator(request.client, operatorRef(request))),
  'GET operators/*/*/uninstall': async (request) => previewUninstall(request.client, await uninstallRef(request)),
  'DELETE operators/*/*': async (request) =>
    uninstall(request.client, await uninstallRef(request), { timeout: UNINSTALL_MS }),
  async 'POST plans/*/*/approval'(request) {
    const { uid } = parseWith(z.object({ uid: z.string() }), request.body, 'The request');
    await approvePlan(request.client, operatorRef(request), uid);
  },

  [`GET ${OPERANDS}/form`]: async (request) => formOf(await operands(request)),
  async [`GET ${OPERANDS}/objects`](request) {
    const { kind } = await operands(request);
    const all = await request.client.list(kind, { namespace: kind.namespaced ? request.namespace : undefined });
    return all.map(withoutManagedFields);
  },
  [`POST ${OPERANDS}/objects`]: async (request) => createOperand(await operands(request), request.body),
  [`GET ${OPERANDS}/objects/*`]: async (request) => readOperand(await operands(request), operandRef(request)),
  [`PUT ${OPERANDS}/objects/*`]: async (request) =>
    saveOperand(await operands(request), operandRef(request), parseWith(editSchema, request.body, 'The request')),
  [`DELETE ${OPERANDS}/objects/*`]: async (request) =>
    deleteOperand(await operands(request), operandRef(request), request.query.get('uid')),
  async [`GET ${OPERANDS}/objects/*/children`](request) {
    const found = await operands(request);
    return childrenOf(found, await readOperand(found, operandRef(request)));
  },
};

export function route(call: Call, services: Services): Promise<unknown> {
  const line = `${call.method} ${call.path.slice('/api/'.length)}`;
  for (const [pattern, handle] of Object.entries(ROUTES)) {
    const parts = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(line)?.slice(1).map(decodeURIComponent);
    if (parts) return handle({ ...call, ...services, parts, namespace: call.query.get('namespace') || undefined });
  }
  throw new StatusError(404, 'NotFound', `The console has no ${call.method} ${call.path}`);
}
