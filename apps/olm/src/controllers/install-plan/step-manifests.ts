// Reads the objects that a plan's steps hold. The Go OLM writes a manifest into a step, or points from there to the
// ConfigMap into which it has unpacked a bundle image.
import { gunzipSync } from 'node:zlib';
import { type Client, fieldsOf, groupOf, isManifest, keyOf, type Manifest, messageOf, z } from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import {
  ClusterServiceVersion,
  GLOBAL_CATALOG_NAMESPACE,
  type InstallPlan,
  type PlanStep,
  Subscription,
} from '@ballast/olm-api';
import { BUNDLE_KINDS } from '../../bundle/kinds.ts';
import { planFailure } from '../../bundle/plan-failure.ts';
import { PERMISSIONS_HASH } from '../../model/generated-rbac.ts';
import { PROPERTIES } from '../../model/properties.ts';

/** For the files of one unpacked bundle together. The ConfigMap holds at most 1 MiB, compressed. */
const MAX_UNPACKED_BYTES = 64 * 2 ** 20;
const STEP_KINDS = [ClusterServiceVersion, Subscription, ...BUNDLE_KINDS];
/** The kinds that are made from a CSV's permissions, and so need not be among its bundle's files. */
const GENERATED = /^(ServiceAccount|(Cluster)?Role(Binding)?)$/;

const pointerSchema = z.object({
  kind: z.literal(ConfigMap.kind),
  name: z.string(),
  namespace: z.string(),
  replaces: z.string().optional(),
  properties: z.string().optional(),
});
type Pointer = z.output<typeof pointerSchema>;

/** A step, and the object that it is to write. */
export interface ManifestStep {
  step: PlanStep;
  object: Manifest;
}

/**
 * Leaves out the steps for a CSV's permissions, which this OLM makes from the CSV, and those that would copy a
 * catalog's pull secret. It throws a `TerminalError` for a step that cannot be read.
 */
export async function readSteps(plan: InstallPlan, client: Client): Promise<ManifestStep[]> {
  const unpacked = new Map<string, Manifest[]>();
  const found: ManifestStep[] = [];
  const steps = plan.status?.plan ?? [];
  const csvs = steps.flatMap(({ resource }) => (resource.kind === ClusterServiceVersion.kind ? resource.name : []));
  for (const [index, step] of steps.entries()) {
    const { manifest = '', kind } = step.resource;
    if (kind === Secret.kind && !manifest) continue;
    const place = `status.plan[${index}].resource.manifest`;
    const [document] = reading(() => parseDocuments(manifest, place));
    const pointer = pointerSchema.safeParse(document).data;
    if (pointer && !unpacked.has(keyOf(pointer))) unpacked.set(keyOf(pointer), await unpack(pointer, plan, client));
    const object = pointer ? pick(step, pointer, unpacked.get(keyOf(pointer)) ?? []) : inline(step, document, place);
    const isGenerated = csvs.includes(step.resolving) && object?.metadata.labels?.[PERMISSIONS_HASH] !== undefined;
    if (object && !isGenerated) found.push({ step, object });
  }
  return found;
}

/** The kind that a step writes. Its own name for a Secret tells a bundle's from a catalog's pull secret. */
export function kindOf({ resource }: PlanStep): string {
  return resource.kind === 'BundleSecret' ? Secret.kind : resource.kind;
}

function reading<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw planFailure(messageOf(error));
  }
}

function inline(step: PlanStep, document: unknown, place: string): Manifest {
  const [kind, { name }] = [kindOf(step), step.resource];
  // Go's serializers may leave out the type, or its group.
  const { apiVersion: given } = fieldsOf(document);
  const usual = STEP_KINDS.find((one) => one.kind === kind)?.apiVersion;
  const apiVersion = typeof given === 'string' && groupOf(given) ? given : (usual ?? given ?? 'v1');
  const object = { kind, ...fieldsOf(document), apiVersion };
  // Whoever approves a plan goes by the names of its steps, so nothing else may be written.
  if (isManifest(object) && object.kind === kind && object.metadata.name === name) return object;
  throw planFailure(`${place} is not the ${kind} ${name} that its step names. Make them agree.`);
}

function pick(step: PlanStep, pointer: Pointer, objects: readonly Manifest[]): Manifest | undefined {
  const [kind, { name }] = [kindOf(step), step.resource];
  const object = objects.find((one) => one.kind === kind && one.metadata.name === name);
  if (!object && !GENERATED.test(kind))
    throw planFailure(`ConfigMap ${keyOf(pointer)} has no ${kind} ${name}. Delete the plan, to have it made again.`);
  if (object?.kind !== ClusterServiceVersion.kind) return object;
  const { properties, replaces } = pointer;
  const annotations = { ...object.metadata.annotations, ...(properties && { [PROPERTIES]: properties }) };
  return {
    ...object,
    metadata: { ...object.metadata, annotations },
    spec: { ...fieldsOf(object.spec), replaces: replaces || undefined },
  };
}

async function unpack(pointer: Pointer, plan: InstallPlan, client: Client): Promise<Manifest[]> {
  const source = `ConfigMap ${keyOf(pointer)}`;
  // OLM can read any ConfigMap. A plan must not get another tenant's private bundle that way.
  if (![plan.metadata.namespace, GLOBAL_CATALOG_NAMESPACE].includes(pointer.namespace))
    throw planFailure(`${source} is outside this namespace and ${GLOBAL_CATALOG_NAMESPACE}. Copy it here.`);
  const map = await client.get(ConfigMap, pointer);
  if (!map) throw planFailure(`${source}, which held the bundle, has gone. Delete the plan, to have it made again.`);
  if (!map.metadata.annotations?.['olm.sourceImage'])
    throw planFailure(`${source} is not a bundle that the original OLM unpacked. Put the manifests into the steps.`);
  let left = MAX_UNPACKED_BYTES;
  const inflate = (value: string): Buffer => {
    // One base64 is the API's own, and the other the Go OLM's.
    const packed = Buffer.from(Buffer.from(value, 'base64').toString(), 'base64');
    const file = gunzipSync(packed, { maxOutputLength: Math.max(left, 1) });
    left -= file.length;
    return file;
  };
  const isPacked = map.metadata.annotations['olm.contentEncoding'] === 'gzip+base64';
  return Object.entries((isPacked ? map.binaryData : map.data) ?? {}).flatMap(([key, value]) => {
    try {
      return parseDocuments(isPacked ? inflate(value) : value, key).filter(isManifest);
    } catch (error) {
      throw planFailure(`${source}, key ${key}, cannot be read: ${messageOf(error)}`);
    }
  });
}
