import { isList, isRecord } from '@ballast/framework';
import { schemaOf } from '../files/guess-content.ts';

const CATALOG_SCHEMA = /^olm\.(package|channel|bundle|deprecations)$/;

/** Its shape counts too. With a misspelt schema, it would pass for an object of the user's own, and give no package. */
export function isTemplate(document: Record<string, unknown>): boolean {
  const schema = schemaOf(document);
  if (!schema || CATALOG_SCHEMA.test(schema)) return false;
  return (
    /^olm\.(semver$|templates?\.)/i.test(schema) ||
    itemsAt(document, /^entries$/i).some((entry) => isRecord(entry) && CATALOG_SCHEMA.test(schemaOf(entry))) ||
    valuesAt(document, /^(candidate|fast|stable)$/i).some((level) => itemsAt(level, /^bundles$/i).length > 0)
  );
}

function valuesAt(object: unknown, key: RegExp): unknown[] {
  return isRecord(object) ? Object.keys(object).flatMap((name) => (key.test(name) ? [object[name]] : [])) : [];
}

function itemsAt(object: unknown, key: RegExp): unknown[] {
  return valuesAt(object, key).filter(isList).flat();
}
