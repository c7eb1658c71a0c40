import { jsonEqual } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';

type Spec = ClusterServiceVersion['spec'];

const specsByName = new Map<string, WeakRef<Spec>>();
const annotationsBeside = new WeakMap<Spec, Record<string, string>>();
const collected = new FinalizationRegistry<string>((name) => {
  if (!specsByName.get(name)?.deref()) specsByName.delete(name);
});

/**
 * An equal CSV that shares its spec and annotations' texts with the last of its name. A spec with its icon can be
 * hundreds of kilobytes, and each tenant that runs the bundle has the same.
 */
export function withSharedSpec(csv: ClusterServiceVersion): ClusterServiceVersion {
  const { name, annotations } = csv.metadata;
  const spec = specsByName.get(name)?.deref();
  if (!spec || !jsonEqual(spec, csv.spec)) {
    specsByName.set(name, new WeakRef(csv.spec));
    annotationsBeside.set(csv.spec, annotations ?? {});
    collected.register(csv.spec, name);
    return csv;
  }
  const known = annotationsBeside.get(spec) ?? {};
  const shared = Object.entries(annotations ?? {}).map(
    ([key, text]) => [key, known[key] === text ? known[key] : text] as const,
  );
  return { ...csv, spec, metadata: { ...csv.metadata, annotations: annotations && Object.fromEntries(shared) } };
}
