import * as z from 'zod';
import { conditionsOf } from '../api/conditions.ts';
import { defineKind, type Kind, regularPlural } from '../api/kind.ts';
import type { Draft, KubeObject, Manifest, NamespacedObject } from '../api/object.ts';
import { type Scale, scaleOf, selectableFieldsOf } from './field-paths.ts';
import { type CelRule, VALIDATIONS } from './rules.ts';
import { toStructural } from './structural.ts';

/** A column of `kubectl get`. */
export interface PrinterColumn {
  name: string;
  jsonPath: string;
  /** Default: `string`. */
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  description?: string;
  /** Above 0, the column shows only with `-o wide`. */
  priority?: number;
}

/** Where a resource's objects live. */
type Scope = 'Namespaced' | 'Cluster';

/** What {@link defineResource} takes. */
export interface ResourceOptions<Spec extends z.ZodType, Status extends z.ZodObject, S extends Scope> {
  group: string;
  version: string;
  kind: string;
  /** Default: the English plural of `kind`, in lower case. */
  plural?: string;
  /** Default: `Namespaced`. */
  scope?: S;
  shortNames?: string[];
  categories?: string[];
  description?: string;
  columns?: PrinterColumn[];
  /**
   * Lets `kubectl scale` and autoscalers set the number of replicas. The spec's field must be required or have a
   * default. Set the status fields in `reconcile`.
   */
  scale?: Scale;
  /**
   * Up to eight fields that a field selector may name, such as `.spec.color`. It needs Kubernetes 1.31. Each is a
   * string, an integer or a boolean, outside any list.
   */
  selectableFields?: string[];
  /** CEL rules on the whole object, which see `self.spec`, `self.status` and `self.metadata.name`. */
  rules?: CelRule<{ spec: unknown; status: unknown }>[];
  /** Marks this version as deprecated. Clients show the text. */
  deprecationWarning?: string;
  spec: Spec;
  /** Lets the API server store an object with no spec, as a CRD that this replaces did. It is reported as invalid. */
  admitsNoSpec?: boolean;
  /** If it has `observedGeneration`, a controller sets that after each reconcile that succeeds. */
  status?: Status;
  /**
   * The status that the API server shows until one is written. kstatus, and so `helm --wait`, takes an object with no
   * status for ready; with `{ observedGeneration: -1 }` it waits.
   */
  initialStatus?: Record<string, unknown>;
}

/** A kind that we define, with the schemas that give its types and its CRD. */
export interface Resource<T extends KubeObject = KubeObject, D extends Draft = Draft> extends Kind<T, D> {
  readonly definition: ResourceOptions<z.ZodType, z.ZodObject, Scope>;
}

type SpecField<Spec> = undefined extends Spec ? { spec?: Spec } : { spec: Spec };

/** Defines a custom resource. Its types, validation and CRD all come from the zod schemas. Default: namespaced. */
export function defineResource<
  Spec extends z.ZodType,
  Status extends z.ZodObject = z.ZodObject<Record<string, never>>,
  S extends Scope = 'Namespaced',
>(
  definition: ResourceOptions<Spec, Status, S>,
): Resource<
  (S extends 'Cluster' ? KubeObject : NamespacedObject) & SpecField<z.output<Spec>> & { status?: z.output<Status> },
  Draft & SpecField<z.input<Spec>>
> {
  const { plural = regularPlural(definition.kind) } = definition;
  return { ...defineKind({ ...definition, plural, namespaced: definition.scope !== 'Cluster' }), definition };
}

/** Whether a kind was made by {@link defineResource}. */
export function isResource<T extends KubeObject>(kind: Kind<T>): kind is Resource<T> {
  return 'definition' in kind;
}

const CONDITION = { type: 'A', status: 'True', reason: 'A', message: '', lastTransitionTime: '2000-01-01T00:00:00Z' };
const withConditions = new WeakMap<Kind, boolean>();

/** Whether a kind's status has conditions of the usual shape. A list of that name may also be a history. */
export function hasConditions(kind: Kind): boolean {
  const known = withConditions.get(kind);
  if (known !== undefined) return known;
  const schema: unknown = isResource(kind) ? kind.definition.status?.shape.conditions : undefined;
  const parsed = schema instanceof z.ZodType ? schema.safeParse([CONDITION]).data : undefined;
  const fits = conditionsOf({ conditions: parsed }).length > 0;
  withConditions.set(kind, fits);
  return fits;
}

/** A resource's CustomResourceDefinition. It throws if a schema says something that a CRD cannot. */
export function crdOf(resource: Resource): Manifest {
  return crdWith(resource, []);
}

/** The CRDs of resources. Those of one group and plural are versions in one CRD, and the first of them is stored. */
export function crdsOf(resources: readonly Resource[]): Manifest[] {
  const byName = Map.groupBy(new Set(resources), crdNameOf);
  return [...byName.values()].flatMap(([stored, ...others]) => (stored ? [crdWith(stored, others)] : []));
}

/** The name of a kind's CRD. */
export function crdNameOf({ plural, group }: Kind): string {
  return `${plural}.${group}`;
}

function crdWith(stored: Resource, others: readonly Resource[]): Manifest {
  const { group, kind, plural, namespaced, definition } = stored;
  const { shortNames, categories } = definition;
  const name = crdNameOf(stored);
  const versions = [stored, ...others];
  for (const [index, other] of versions.entries()) {
    if (other.kind !== kind || other.namespaced !== namespaced) {
      throw new Error(`${name}: versions ${stored.version} and ${other.version} must have the same kind and scope`);
    }
    if (versions.findIndex(({ version }) => version === other.version) < index) {
      throw new Error(`${name}: version ${other.version} is defined twice. Define it once, and share that.`);
    }
  }
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames, categories },
      versions: versions.map((version) => versionOf(version, version === stored)),
    },
  };
}

function versionOf({ version, kind, definition }: Resource, storage: boolean): object {
  const {
    spec,
    status,
    initialStatus,
    description,
    columns,
    rules = [],
    deprecationWarning,
    admitsNoSpec,
    scale,
    selectableFields,
  } = definition;
  const root = z.object({
    apiVersion: z.string().optional(),
    kind: z.string().optional(),
    metadata: z.object({}).optional(),
    spec: admitsNoSpec ? spec.optional() : spec,
    ...(status && { status: initialStatus ? status.default(initialStatus) : status.optional() }),
  });
  const schema = { description, ...toStructural(root, kind), ...(rules.length > 0 && { [VALIDATIONS]: rules }) };
  return {
    name: version,
    served: true,
    storage,
    ...(deprecationWarning && { deprecated: true, deprecationWarning }),
    subresources: (status ?? scale) && { status: {}, ...(scale && { scale: scaleOf(scale, schema, kind) }) },
    ...(selectableFields && { selectableFields: selectableFieldsOf(selectableFields, schema, kind) }),
    additionalPrinterColumns: columns?.map((column) => ({ type: 'string', ...column })),
    schema: { openAPIV3Schema: schema },
  };
}
