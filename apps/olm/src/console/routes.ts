// The console's API. It offers no way to an arbitrary path of the API server.
import { type Client, type ObjectRef, parseWith, z } from '@ballast/framework';
import { GLOBAL_CATALOG_NAMESPACE, InstallPlan, OperatorGroup } from '@ballast/olm-api';
import { subscribe } from '../cli/install.ts';
import { uninstall } from '../cli/uninstall.ts';
import { NamespaceMetadata } from '../model/kinds.ts';
import { Refusal } from '../packages/refusal.ts';
import { childrenOf } from './children.ts';
import { editSchema, installSchema, type Session } from '../packages/contract.ts';
import {
  createOperand,
  formOf,
  namesOf,
  type Operands,
  operandsOf,
  readOperand,
  saveOperand,
  withoutNoise,
} from './operands.ts';
import { detailsOf, findOperator, listOperators } from './operators.ts';
import type { Packages } from './packages.ts';
import { unlessForbidden } from './snapshot.ts';

export interface Call {
  method: string;
  path: string;
  query: URLSearchParams;
  body: unknown;
}

interface Services {
  client: Client;
  packages: Packages;
}

interface Asked extends Call, Services {
  /** What the pattern's stars matched. */
  parts: string[];
  /** The query's. */
  namespace: string | undefined;
}

const OPERANDS = 'operators/*/*/apis/*';
const UNINSTALL_MS = 60_000;
const silently = (): Promise<void> => Promise.resolve();

const operatorRef = ({ parts: [namespace = '', name = ''] }: Asked): Required<ObjectRef> => ({ namespace, name });
const operandRef = ({ namespace, parts }: Asked): ObjectRef => ({ namespace, name: parts[3] ?? '' });
const operands = async (asked: Asked): Promise<Operands> =>
  operandsOf(asked.client, (await findOperator(asked.client, operatorRef(asked))).csv, asked.parts[2] ?? '');
const aboutPackage =
  (subresource?: string) =>
  ({ packages, namespace = GLOBAL_CATALOG_NAMESPACE, parts: [name], query }: Asked): Promise<unknown> =>
    packages.ask({ namespace, name, subresource, query });

const ROUTES: Record<string, (asked: Asked) => Promise<unknown>> = {
  async 'GET session'({ client }): Promise<Session> {
    const { name: context, namespace } = client.connection.context;
    const all = await client.list(NamespaceMetadata).catch(unlessForbidden);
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
    const { metadata } = await subscribe(
      client,
      { namespace, name },
      { ...flags, source, targets: targets && (targets.join() || 'all') },
      silently,
    );
    return metadata.name;
  },
  'GET operators/*/*': async (asked) => detailsOf(await findOperator(asked.client, operatorRef(asked))),
  'DELETE operators/*/*': (asked) => uninstall(asked.client, operatorRef(asked), { timeout: UNINSTALL_MS }, silently),
  async 'POST plans/*/*/approval'(asked) {
    // By its UID, so that only the plan that was shown is approved.
    const metadata = parseWith(z.object({ uid: z.string() }), asked.body, 'The request');
    await asked.client.patch(InstallPlan, operatorRef(asked), { metadata, spec: { approved: true } });
  },

  [`GET ${OPERANDS}/form`]: async (asked) => formOf(await operands(asked)),
  async [`GET ${OPERANDS}/objects`](asked) {
    const { kind } = await operands(asked);
    return (await asked.client.list(kind, { namespace: kind.namespaced ? asked.namespace : undefined })).map(
      withoutNoise,
    );
  },
  [`POST ${OPERANDS}/objects`]: async (asked) => createOperand(await operands(asked), asked.body),
  [`GET ${OPERANDS}/objects/*`]: async (asked) => readOperand(await operands(asked), operandRef(asked)),
  [`PUT ${OPERANDS}/objects/*`]: async (asked) =>
    saveOperand(await operands(asked), operandRef(asked), parseWith(editSchema, asked.body, 'The request')),
  [`DELETE ${OPERANDS}/objects/*`]: async (asked) =>
    asked.client.delete((await operands(asked)).kind, {
      ...operandRef(asked),
      uid: asked.query.get('uid') ?? undefined,
    }),
  async [`GET ${OPERANDS}/objects/*/children`](asked) {
    const found = await operands(asked);
    return childrenOf(found, await readOperand(found, operandRef(asked)));
  },
};

export function route(call: Call, services: Services): Promise<unknown> {
  const line = `${call.method} ${call.path.slice('/api/'.length)}`;
  for (const [pattern, handle] of Object.entries(ROUTES)) {
    const parts = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(line)?.slice(1).map(decodeURIComponent);
    if (parts) return handle({ ...call, ...services, parts, namespace: call.query.get('namespace') || undefined });
  }
  throw new Refusal(404, 'NotFound', `The console has no ${call.method} ${call.path}`);
}
