import { type OperatorDefinition, z } from '@ballast/framework';

/** One version of one of an operator's CRDs. `name` is the CRD's. */
type OwnedApi = Record<'name' | 'group' | 'version' | 'kind' | 'scope', string> & { schema: Record<string, unknown> };

const crdSchema = z.object({
  group: z.string(),
  scope: z.string(),
  names: z.object({ kind: z.string() }),
  versions: z.array(
    z.object({ name: z.string(), schema: z.object({ openAPIV3Schema: z.record(z.string(), z.unknown()) }) }),
  ),
});

export function ownedApis({ crds }: OperatorDefinition): OwnedApi[] {
  return crds.flatMap((crd) => {
    const { group, scope, names, versions } = z.object({ spec: crdSchema }).parse(crd).spec;
    const api = { name: crd.metadata.name, group, scope };
    return versions.map(({ name, schema }) => ({ ...api, version: name, ...names, schema: schema.openAPIV3Schema }));
  });
}
