import { isRecord } from '../values/json.ts';
import type { Draft, KubeObject, Manifest } from './object.ts';

/** Where a kind of object is served. `T` is the type that is read, and `D` the type that is written. */
export interface Kind<T extends KubeObject = KubeObject, D extends Draft = Draft> {
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Set by {@link optional}. */
  readonly optional?: boolean;
  /** Set by {@link ifAllowed}. */
  readonly ifAllowed?: boolean;
  /** Set by {@link metadataOnly}. */
  readonly metadataOnly?: boolean;
  /** Set by {@link metadataOnly}. */
  readonly withoutAnnotations?: boolean;
  /** Carries the two types for the compiler. It is never set. */
  readonly types?: { object: T; draft: D };
}

/** A kind that is known only at run time. */
export type AnyKind = Kind<KubeObject & Manifest, Manifest>;

/** The type of a kind's stored objects. */
export type ObjectOf<K extends Kind> = NonNullable<K['types']>['object'];

/** The type in which a kind's objects are written. */
export type DraftOf<K extends Kind> = NonNullable<K['types']>['draft'];

interface KindNames {
  group: string;
  version: string;
  kind: string;
  /** Default: a guess at the English plural of `kind`, in lower case. `kubectl api-resources` has the real one. */
  plural?: string;
  /** Default: true. */
  namespaced?: boolean;
}

/**
 * Describes a kind that someone else defines. Nothing checks its objects against `T`. See also `defineResource`. A
 * wrong plural, scope or version gives `WrongKind`, and its cache does not fill. A misspelt group that has a dot looks
 * like a CRD that is not installed.
 */
export function defineKind<T extends KubeObject, D extends Draft = Draft>(names: KindNames): Kind<T, D> {
  const { group, version, kind, plural = guessPlural(kind), namespaced = true } = names;
  return { group, version, kind, plural, namespaced, apiVersion: group ? `${group}/${version}` : version };
}

/** Kinds whose names are plural already. A rule for every final `s` would be wrong for Ingress, Prometheus and Postgres. */
const PLURAL_NAME = /(Constraints|Credentials|Endpoints|Options|Parameters|Settings)$/;

function guessPlural(kind: string): string {
  return PLURAL_NAME.test(kind) ? kind.toLowerCase() : regularPlural(kind);
}

/** The default plural in a CRD of ours. It must never change: a CRD of another name would have none of the objects. */
export function regularPlural(kind: string): string {
  const word = kind.toLowerCase();
  if (/(s|x|z|ch|sh)$/.test(word)) return `${word}es`;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}

/**
 * The same kind, for a cluster that may not serve it. The operator then starts without it, and its cache reads as
 * empty. When its CRD comes or goes, the controllers that name it reconcile every object. Ask `cache.serves(kind)`.
 */
export function optional<K extends Kind>(kind: K): K {
  return { ...kind, optional: true };
}

/**
 * The same cluster-scoped kind, for an operator that can work without the right to read it. An installation for a list
 * of namespaces is not given that right. The cache then reads as empty, and `cache.serves(kind)` is false.
 */
export function ifAllowed<K extends Kind>(kind: K): K {
  return { ...kind, ifAllowed: true };
}

/**
 * The same kind, read and cached as metadata alone: the rest of each object is never sent to this process. For
 * Secrets and other large kinds, where a change need only wake a controller, which then gets the object live.
 * With `annotations: false` those are dropped too; use only one of the two forms for a kind.
 */
export function metadataOnly<T extends KubeObject>(
  kind: Kind<T>,
  { annotations = true } = {},
): Kind<Pick<T, keyof KubeObject>> {
  const names = defineKind<Pick<T, keyof KubeObject>>(kind);
  return {
    ...names,
    optional: kind.optional,
    ifAllowed: kind.ifAllowed,
    metadataOnly: true,
    withoutAnnotations: !annotations,
  };
}

/** Whether two kinds have the same objects, in whichever version. */
export const isSameKind = (a: Kind, b: Kind): boolean => a.kind === b.kind && a.group === b.group;

/** Completes a draft with its kind's `apiVersion` and `kind`. */
export function manifestOf<D extends Draft>(kind: Kind<KubeObject, D>, draft: NoInfer<D>): Manifest {
  const fields: Draft = draft;
  return { apiVersion: kind.apiVersion, kind: kind.kind, ...fields };
}

/** Whether an object from the API server is of this kind. The server vouches for the rest of its shape. */
export function isOfKind<T extends KubeObject>(kind: Kind<T>, value: unknown): value is T {
  return isRecord(value) && value.kind === kind.kind && isRecord(value.metadata);
}
