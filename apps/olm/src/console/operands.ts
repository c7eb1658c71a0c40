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
import { type Api, fieldSchema, type Form } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';

export interface Operands {
  client: Client;
  csv: ClusterServiceVersion;
  api: Api;
  kind: ServedKind;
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
  const kind = api && (await new Discovery(client).find({ apiVersion: `${api.group}/${api.version}`, kind: api.kind }));
  if (!csv || !api || !kind) throw new StatusError(404, 'NotFound', `This operator serves no ${name}`);
  return { client, csv, api, kind };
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

export async function formOf({ client, csv, api, kind }: Operands): Promise<Form> {
  // The API server publishes a new CRD's schema a little after it begins to serve the kind.
  const found = await waitFor(
    `the API server to publish ${kind.kind}'s schema`,
    () => publishedSchemaOf(client, kind),
    {
      timeoutMs: PUBLISH_MS,
      intervalMs: 250,
    },
  );
  return { namespaced: kind.namespaced, schema: fieldSchema.parse(found), example: exampleOf(csv, api) };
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
