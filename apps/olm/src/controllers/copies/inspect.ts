// Finds the copies that others have edited. Only their metadata is cached, which does not show that.
import { type Client, fieldsOf, jsonEqual, type ObjectRef, z } from '@ballast/framework';
import { ClusterServiceVersion, COPIED_FROM } from '@ballast/olm-api';
import { isOlmManager } from '../../model/names.ts';
import type { Copy } from './copy.ts';

/** By namespace, the resource versions of a copy that are known to be right. */
export type GoodVersions = Map<string, readonly string[]>;

/** Whether a copy has the status, labels and annotations that we give it. Others may add labels and annotations. */
export function isIntact({ metadata, status }: ClusterServiceVersion, copy: Copy): boolean {
  const keeps = (field: 'labels' | 'annotations'): boolean =>
    Object.entries(copy.draft.metadata[field] ?? {}).every(([key, value]) => metadata[field]?.[key] === value);
  return jsonEqual(status, copy.status) && keeps('labels') && keeps('annotations');
}

const writerSchema = z.object({ manager: z.string().optional(), fieldsV1: z.unknown().optional() });
const pageSchema = z.object({
  metadata: z.object({ continue: z.string().optional() }),
  items: z
    .array(
      z.object({
        metadata: z.object({
          namespace: z.string(),
          resourceVersion: z.string(),
          managedFields: z.array(writerSchema).default([]),
        }),
      }),
    )
    .nullish(),
});

/** Whether only OLM has written a copy, its status included. OLM may have died between create and status. */
function isUntouched(writers: readonly z.output<typeof writerSchema>[]): boolean {
  const written = writers.flatMap(({ fieldsV1 }) => Object.keys(fieldsOf(fieldsOf(fieldsV1)['f:status'])));
  return (
    writers.every(({ manager }) => isOlmManager(manager)) &&
    ['f:phase', 'f:reason', 'f:message'].every((field) => written.includes(field))
  );
}

/** The copies of a CSV that need no closer look after a start. Only metadata is listed. */
export async function untouchedCopies({ namespace, name }: ObjectRef, client: Client): Promise<GoodVersions> {
  const found: GoodVersions = new Map();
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
      if (isUntouched(metadata.managedFields)) found.set(metadata.namespace, [metadata.resourceVersion]);
    token = page.metadata.continue;
  } while (token);
  return found;
}
