import {
  type Client,
  fieldsOf,
  hasStatus,
  itemsOf,
  jsonEqual,
  type KubeObject,
  type ObjectRef,
  objectPath,
  z,
} from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { COPIED_FROM, CsvCopy } from '../../model/kinds.ts';
import type { Copy } from './copy.ts';

const GENERATION = 'ballast.dev/copy-generation';

/** Whether someone has edited a copy's spec: its generation is past the one that our last write recorded. */
export function isEdited({ generation = 1, labels }: KubeObject['metadata']): boolean {
  return generation > Number(labels?.[GENERATION] ?? 1);
}

/** An update writes the status first and the hash last, so a crash in between leaves the copy marked as outdated. */
export async function writeCopy(
  { draft, status }: Copy,
  namespace: string,
  live: KubeObject | undefined,
  client: Client,
): Promise<void> {
  const ref = { namespace, name: draft.metadata.name };
  try {
    if (!live) {
      await createCopy({ draft, status }, namespace, client);
      return;
    }
    const cleared = { conditions: null, requirementStatus: null };
    const stored = await client.patch(
      ClusterServiceVersion,
      ref,
      { metadata: { uid: live.metadata.uid }, status: { ...cleared, ...status } },
      { subresource: 'status' },
    );
    const generation = (stored.metadata.generation ?? 1) + Number(!jsonEqual(stored.spec, draft.spec));
    const labels = { ...draft.metadata.labels, [GENERATION]: String(generation) };
    await client.update(ClusterServiceVersion, {
      ...stored,
      spec: draft.spec,
      metadata: { ...stored.metadata, annotations: draft.metadata.annotations, labels },
    });
  } catch (error) {
    const isTerminating =
      hasStatus(error, 403) &&
      itemsOf(error.details.causes).some((cause) => fieldsOf(cause).reason === 'NamespaceTerminating');
    if (!hasStatus(error, 404) && !isTerminating) throw error;
  }
}

/** The API server's time goes with the bytes that it handles, so the spec is sent once and never asked back. */
async function createCopy({ draft, status }: Copy, namespace: string, client: Client): Promise<void> {
  const { metadata } = await client.create(CsvCopy, { ...draft, metadata: { ...draft.metadata, namespace } });
  const { apiVersion, kind } = ClusterServiceVersion;
  await client.request({
    method: 'PUT',
    path: objectPath(ClusterServiceVersion, metadata, 'status'),
    accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1',
    body: { apiVersion, kind, status, metadata: { name: metadata.name, resourceVersion: metadata.resourceVersion } },
  });
}

const pageSchema = z.object({
  metadata: z.object({ continue: z.string().optional() }),
  items: z
    .array(
      z.object({
        metadata: z.object({
          namespace: z.string(),
          managedFields: z.array(z.object({ subresource: z.string().optional() })).default([]),
        }),
      }),
    )
    .nullish(),
});

/**
 * The namespaces whose copy has no status. Only metadata is listed: `managedFields` shows whether status was written.
 */
export async function copiesWithoutStatus({ namespace, name }: ObjectRef, client: Client): Promise<Set<string>> {
  const found = new Set<string>();
  const filter = {
    labelSelector: `${COPIED_FROM}=${namespace ?? ''}`,
    fieldSelector: `metadata.name=${name}`,
    limit: 250,
  };
  const accept = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
  let token: string | undefined;
  do {
    const path = `/apis/${ClusterServiceVersion.apiVersion}/${ClusterServiceVersion.plural}`;
    const page = pageSchema.parse(
      await client.request({ method: 'GET', path, accept, query: { ...filter, continue: token } }),
    );
    for (const { metadata } of page.items ?? [])
      if (!metadata.managedFields.some(({ subresource }) => subresource)) found.add(metadata.namespace);
    token = page.metadata.continue;
  } while (token);
  return found;
}
