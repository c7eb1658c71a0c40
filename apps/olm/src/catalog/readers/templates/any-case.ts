import { isRecord, z } from '@ballast/framework';

/** Reads an object whose keys may be in any case. Templates are published with both `Schema` and `schema`. */
export function anyCase<Schema extends z.ZodObject>(schema: Schema): z.ZodType<z.output<Schema>> {
  const known = new Map(Object.keys(schema.shape).map((key) => [key.toLowerCase(), key]));
  return z.preprocess((value, context) => {
    if (!isRecord(value)) return value;
    const fields = new Map<string, unknown>();
    for (const [written, field] of Object.entries(value)) {
      const key = known.get(written.toLowerCase()) ?? written;
      if (fields.has(key)) context.addIssue(`${key} is there twice, in different cases. Keep one`);
      fields.set(key, field);
    }
    return Object.fromEntries(fields);
  }, schema);
}
