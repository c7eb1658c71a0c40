// What OLM caches of objects that it has no part in. A cluster may have far more of those than of its own.
import { type CacheReader, type Client, type KubeObject, metadataOnly, trim, type Trim } from '@ballast/framework';
import { ConfigMap, CustomResourceDefinition } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { RBAC_KINDS } from './kinds.ts';
import { csvOwnersOf } from './ownership.ts';
import { withSharedSpec } from './shared-specs.ts';

/** Every label and annotation that either OLM reads or writes begins with one of these. */
const OLM_KEY = /^(olm\.|operators\.coreos\.com\/|operatorframework\.io\/|ballast\.dev\/)/;

function concernsOlm(object: KubeObject): boolean {
  const { labels = {}, annotations = {} } = object.metadata;
  return (
    [labels, annotations].some((all) => Object.keys(all).some((key) => OLM_KEY.test(key))) ||
    csvOwnersOf(object).length > 0
  );
}

function bare<T extends KubeObject>(object: T): T {
  const { name, namespace, uid, resourceVersion, generation, deletionTimestamp } = object.metadata;
  return { ...object, metadata: { name, namespace, uid, resourceVersion, generation, deletionTimestamp } };
}

function withoutSchemas(crd: CustomResourceDefinition): CustomResourceDefinition {
  const versions = crd.spec.versions.map(({ name, served, storage }) => ({ name, served, storage }));
  return { ...bare(crd), spec: { ...crd.spec, versions } };
}

export const TRIMS: Trim[] = [
  // Their rules and subjects stay, since they may be what gives an operator its rights.
  ...RBAC_KINDS.map((kind) => trim<KubeObject>(kind, (object) => (concernsOlm(object) ? object : bare(object)))),
  trim(CustomResourceDefinition, (crd) => (concernsOlm(crd) ? crd : withoutSchemas(crd))),
  trim(ClusterServiceVersion, withSharedSpec),
  trim(metadataOnly(ConfigMap), bare),
];

/** A CRD with its schemas. Writing the versions of a trimmed one would erase them, and so its objects' fields. */
export async function wholeCrd(
  name: string,
  { cache, client }: { cache: CacheReader; client: Client },
): Promise<CustomResourceDefinition | undefined> {
  const cached = cache.get(CustomResourceDefinition, { name });
  return !cached || concernsOlm(cached) ? cached : await client.get(CustomResourceDefinition, { name });
}
