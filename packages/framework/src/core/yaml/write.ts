// js-yaml 5 writes, though 4 reads: with another writer, the text of released config files would change.
import { defineScalarTag, dump, DUMP_SCHEMA, NOT_RESOLVED, type Schema } from 'js-yaml';
import { formatJson, parseJson } from '../values/json-text.ts';
import { plainValue } from './scalars.ts';

const INT = 'tag:yaml.org,2002:int';
const stockInteger = DUMP_SCHEMA.lookupScalarTag(INT);

function schemaWith(looksTyped: (text: string) => boolean): Schema {
  return DUMP_SCHEMA.withTags(
    defineScalarTag(INT, {
      implicit: true,
      resolve: (source) => (stockInteger ? stockInteger.resolve(source, false, INT) : NOT_RESOLVED),
      checkPattern: (source) => stockInteger?.checkPattern(source) === true || looksTyped(source),
      identify: (value) => typeof value === 'bigint' || stockInteger?.identify(value) === true,
    }),
  );
}

const manifestSchema = schemaWith((text) => plainValue(text) !== text);
const configSchema = schemaWith(() => false);

/** Writes one YAML document for each value. kubectl reads them back as they were. */
export function formatDocuments(documents: readonly unknown[]): string {
  return documents.map((value) => format(value, manifestSchema)).join('---\n');
}

/**
 * Writes the YAML file of a program other than Kubernetes. Its checksum may decide a restart, so a value's text stays
 * the same in every release.
 */
export function formatConfig(settings: unknown): string {
  return format(settings, configSchema);
}

function format(value: unknown, schema: Schema): string {
  // Going through JSON drops undefined members and shared references.
  return dump(parseJson(formatJson(value)), { schema, lineWidth: -1 });
}
