// Operands are the custom resources of an operator. Of other kinds, the page gets only names.
import {
  type Client,
  Discovery,
  type KubeObject,
  metadataOnly,
  type ObjectRef,
  type ServedKind,
  waitFor,
  z,
} from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { exampleOf, visibleApis } from '../packages/apis.ts';
import { fieldSchema, type Form } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';
import { type ServedApi, servedApi } from './edit-versions.ts';

export interface Operands extends ServedApi {
  client: Client;
  csv: ClusterServiceVersion;
}

const PUBLISH_MS = 15_000;
const documentSchema = z.object({
  components: z.object({ schemas: z.record(z.string(), z.record(z.string(), z.unknown())) }),
});
const kindsSchema = z.array(z.object({ group: z.string(), version: z.string(), kind: z.string() })).catch([]);

export async function operandsOf(
  client: Client,
  csv: ClusterServiceVersion | undefined,
  name: string,
): Promise<Operands> {
  const api = csv && visibleApis(csv).find((one) => one.name === name);
  const served = api && (await servedApi(client, csv, api));
  if (!served) throw new StatusError(404, 'NotFound', `This operator serves no ${name}`);
  return { client, csv, ...served };
}

/** The schema comes from OpenAPI discovery, which every user may read. CRDs themselves are for administrators. */
async function publishedSchemaOf(client: Client, kind: ServedKind): Promise<unknown> {
  const document = await client.request({ method: 'GET', path: `/openapi/v3/apis/${kind.apiVersion}` });
  return Object.values(documentSchema.parse(document).components.schemas).find((schema) =>
    kindsSchema
      .parse(schema['x-kubernetes-group-version-kind'])
      .some((one) => one.kind === kind.kind && one.group === kind.group),
  );
}

/** A new object is written in the version of its example. */
export async function formOf({ client, csv, kind: own, others }: Operands, isNew = false): Promise<Form> {
  const versions = isNew ? [own, ...others] : [own];
  const example = exampleOf(
    csv,
    own.kind,
    versions.map(({ apiVersion }) => apiVersion),
  );
  const kind = versions.find(({ apiVersion }) => apiVersion === example.apiVersion) ?? own;
  // The API server publishes a new CRD's schema a little after it begins to serve the kind.
  const found = await waitFor(
    `the API server to publish ${kind.kind}'s schema`,
    () => publishedSchemaOf(client, kind),
    {
      timeoutMs: PUBLISH_MS,
      intervalMs: 250,
    },
  );
  return { namespaced: kind.namespaced, schema: fieldSchema.parse(found), example };
}

export function withoutManagedFields<T extends KubeObject>(object: T): T {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

export async function readOperand({ client, kind }: Operands, ref: ObjectRef): Promise<KubeObject> {
  const found = await client.get(kind, ref);
  if (!found) throw new StatusError(404, 'NotFound', `${kind.kind} ${ref.name} does not exist`);
  return withoutManagedFields(found);
}

/** A CSV names a kind with no group, or with one in its version, or in `Group:Version:Kind`. Kubernetes' own come first. */
export function findKind(kinds: readonly ServedKind[], name: string): ServedKind | undefined {
  const [kind = '', , group] = name.split(':').reverse();
  const rank = (one: ServedKind): number => (one.group === group ? 0 : one.group.includes('.') ? 2 : 1);
  return kinds
    .filter((one) => [one.kind.toLowerCase(), one.plural].includes(kind.toLowerCase()))
    .sort((a, b) => rank(a) - rank(b))[0];
}

/** Only metadata is fetched, so no Secret's content passes through. */
export async function namesOf(client: Client, kindName: string, namespace: string): Promise<string[]> {
  const kind = findKind(await new Discovery(client).allKinds(), kindName);
  const found = kind
    ? await client.list(metadataOnly(kind), { namespace: kind.namespaced ? namespace : undefined })
    : [];
  return found.map(({ metadata }) => metadata.name);
}
