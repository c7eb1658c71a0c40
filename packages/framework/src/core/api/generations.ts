import * as z from 'zod';
import type { Kind } from './kind.ts';
import type { KubeObject, ObjectRef } from './object.ts';

/** The schema of `status.generations`, as OpenShift's operators publish it. */
export const generationsSchema = z.array(
  z
    .object({
      group: z.string(),
      resource: z.string(),
      namespace: z.string(),
      name: z.string(),
      lastGeneration: z.int(),
      hash: z.string(),
    })
    .partial(),
);

/** The generation of one workload after our last write to it. */
type GenerationStatus = z.output<typeof generationsSchema>[number];

/** The recorded generation of an object, for `apply`. With no entry it is -1, which causes one write. */
export function lastGenerationOf(generations: readonly GenerationStatus[] = [], kind: Kind, ref: ObjectRef): number {
  return generations.find((entry) => describes(entry, kind, ref))?.lastGeneration ?? -1;
}

/** Records an object's generation, in place of its earlier entry if it has one. */
export function withGeneration(
  generations: readonly GenerationStatus[] = [],
  kind: Kind,
  { metadata }: KubeObject,
): GenerationStatus[] {
  const { name, namespace = '', generation: lastGeneration } = metadata;
  const index = generations.findIndex((entry) => describes(entry, kind, metadata));
  const entry = { ...generations[index], group: kind.group, resource: kind.plural, namespace, name, lastGeneration };
  return index < 0 ? [...generations, entry] : generations.with(index, entry);
}

function describes(entry: GenerationStatus, kind: Kind, { name, namespace = '' }: ObjectRef): boolean {
  const sameKind = (entry.group ?? '') === kind.group && entry.resource === kind.plural;
  return sameKind && entry.name === name && (entry.namespace ?? '') === namespace;
}
