import * as z from 'zod';
import { type DraftMeta, keyOf, type KubeObject } from '../core/api/object.ts';
import { describeIssues } from '../core/schema/parse.ts';
import { crdNameOf, type Resource } from '../core/schema/resource.ts';
import { errorFields, messageOf } from '../core/values/errors.ts';
import { fieldsOf, isRecord, jsonEqual } from '../core/values/json.ts';
import { BadRequest, type Route } from './route.ts';

/** A value in which any field may be missing. Lists are whole. */
type Sparse<T> = T extends readonly unknown[] ? T : T extends object ? { [Key in keyof T]?: Sparse<T[Key]> } : T;

type Field<T, Name extends string> = Name extends keyof T ? Sparse<NonNullable<T[Name]>> : never;

/** What a conversion reads. Server-side apply also converts parts of objects, so any field may be missing. */
export interface ConversionInput<T> {
  metadata: Sparse<DraftMeta>;
  spec: Field<T, 'spec'>;
  status?: Field<T, 'status'>;
}

/**
 * What a conversion returns. A status, labels or annotations that it leaves out are carried over as they are. No other
 * metadata can be changed.
 */
export interface ConversionOutput<T> {
  metadata?: Pick<DraftMeta, 'labels' | 'annotations'>;
  spec: Field<T, 'spec'>;
  status?: Field<T, 'status'>;
}

interface ConversionOptions<Stored extends KubeObject, Served extends KubeObject> {
  /** The version in which objects are stored. Every conversion of one kind names the same. */
  stored: Resource<Stored>;
  /** Another version that clients may use. */
  served: Resource<Served>;
  toStored(object: ConversionInput<Served>): ConversionOutput<Stored>;
  /** Keep what the served version cannot say in an annotation, or a client that uses it will erase that. */
  fromStored(object: ConversionInput<Stored>): ConversionOutput<Served>;
}

type Fields = Record<string, unknown>;

/** A conversion's description, for `defineWebhooks`. */
export interface Conversion {
  readonly stored: Resource;
  readonly served: Resource;
  toStored(object: Fields): Fields;
  fromStored(object: Fields): Fields;
}

/** One call converts a whole page of a list. */
const MAX_BODY_BYTES = 128 * 1024 * 1024;

const reviewSchema = z.object({
  request: z.object({
    uid: z.string(),
    desiredAPIVersion: z.string(),
    objects: z.array(z.custom<Fields>(isRecord, 'expected an object')),
  }),
});

/** Converts one version of a resource to the stored one and back. If a function throws, the whole request fails. */
export function defineConversion<Stored extends KubeObject, Served extends KubeObject>(
  options: ConversionOptions<Stored, Served>,
): Conversion {
  const { stored, served } = options;
  if (crdNameOf(stored) !== crdNameOf(served) || stored.version === served.version) {
    const [one, other] = [stored, served].map((resource) => `${crdNameOf(resource)}/${resource.version}`);
    throw new Error(`A conversion needs two versions of one resource, and got ${String(one)} and ${String(other)}`);
  }
  return {
    stored,
    served,
    toStored: (object) => convert<Served, Stored>(object, stored, (input) => options.toStored(input)),
    fromStored: (object) => convert<Stored, Served>(object, served, (input) => options.fromStored(input)),
  };
}

function convert<From, To>(
  object: Fields,
  { apiVersion }: Resource,
  change: (input: ConversionInput<From>) => ConversionOutput<To>,
): Fields {
  const metadata = fieldsOf(object.metadata);
  const input = structuredClone({ metadata, spec: object.spec ?? {}, status: object.status ?? undefined });
  if (!isInput<From>(input)) throw new Error('Its spec is not an object');
  const output = change(input);
  const { labels, annotations } = { ...metadata, ...output.metadata };
  return {
    apiVersion,
    kind: object.kind,
    metadata: { ...metadata, labels, annotations },
    spec: object.spec === undefined && jsonEqual(output.spec, {}) ? undefined : output.spec,
    status: 'status' in output ? output.status : object.status,
  };
}

/** The API server vouches for the rest of the shape. */
function isInput<T>(value: { spec: unknown }): value is ConversionInput<T> {
  return isRecord(value.spec);
}

/** The route that converts between all versions of one resource, by way of the stored one. */
export function conversionRoute(stored: Resource, conversions: readonly Conversion[]): Route {
  const crd = crdNameOf(stored);
  if (conversions.some((conversion) => conversion.stored !== stored)) {
    throw new Error(`The conversions of ${crd} must all name the same stored version`);
  }
  const byVersion = new Map(conversions.map((conversion) => [conversion.served.apiVersion, conversion]));
  if (byVersion.size < conversions.length) throw new Error(`${crd} has two conversions for one version. Keep one.`);
  const conversionOf = (apiVersion: unknown): Conversion | undefined => {
    const found = byVersion.get(String(apiVersion));
    if (!found && apiVersion !== stored.apiVersion) throw new Error(`There is no conversion for ${String(apiVersion)}`);
    return found;
  };
  const convertTo = (wanted: string, object: Fields): Fields => {
    if (object.apiVersion === wanted) return object;
    try {
      const middle = conversionOf(object.apiVersion)?.toStored(object) ?? object;
      return conversionOf(wanted)?.fromStored(middle) ?? middle;
    } catch (cause) {
      throw new Error(`Cannot convert ${stored.kind} ${nameOf(object)} to ${wanted}: ${messageOf(cause)}`, { cause });
    }
  };
  return {
    spec: { type: 'conversion', id: `convert-${stored.kind.toLowerCase()}`, crd },
    maxBodyBytes: MAX_BODY_BYTES,
    answer(review, { log }) {
      const parsed = reviewSchema.safeParse(review);
      if (!parsed.success) throw new BadRequest(400, `This is not a ConversionReview: ${describeIssues(parsed.error)}`);
      const { uid, desiredAPIVersion, objects } = parsed.data.request;
      let response: object;
      try {
        const convertedObjects = objects.map((object) => convertTo(desiredAPIVersion, object));
        response = { uid, convertedObjects, result: { status: 'Success' } };
      } catch (error) {
        log.error(errorFields(error), 'A conversion failed');
        response = { uid, result: { status: 'Failure', message: messageOf(error) } };
      }
      return Promise.resolve({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview', response });
    },
  };
}

function nameOf({ metadata }: Fields): string {
  const { name, namespace } = fieldsOf(metadata);
  return keyOf({ name: String(name), namespace: typeof namespace === 'string' ? namespace : undefined });
}
