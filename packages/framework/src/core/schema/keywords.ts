// What the parts of the conversion from zod to a CRD's schema share.
import * as z from 'zod';

/** An OpenAPI schema as a CRD holds it. */
export type StructuralSchema = Record<string, unknown>;

/** Gives the schema of a field that zod does not describe. */
export type Structure = () => StructuralSchema;

export const PRESERVE = 'x-kubernetes-preserve-unknown-fields';

/** Like zod's own metadata, an entry holds for the copies that `.describe()` and `.meta()` make. */
export const structures = /* @__PURE__ */ z.registry<{ structure: Structure }>();

export function unsupported(path: string, what: string, remedy: string): Error {
  return new Error(`${path} uses ${what}, which a CRD cannot express: ${remedy}`);
}
