// Reading values of unknown shape: third-party manifests, and annotations that users may have edited.
import { type KubeObject, parseJson, type z } from '@ballast/framework';

export type Fields = Record<string, unknown>;

/** An annotation that holds JSON. A missing or damaged one reads as `undefined`. */
export function jsonAnnotation<T>({ metadata }: KubeObject, key: string, schema: z.ZodType<T>): T | undefined {
  const text = metadata.annotations?.[key];
  try {
    return text ? schema.parse(parseJson(text)) : undefined;
  } catch {
    return undefined;
  }
}

/** The part of a merge patch that removes these keys. */
export function removing(keys: readonly string[]): Record<string, null> {
  return Object.fromEntries(keys.map((key) => [key, null]));
}
