import type * as z from 'zod';

const MAX_REPORTED = 10;
const TOO_LARGE = `this field cannot hold so large an integer exactly: keep it within ±${Number.MAX_SAFE_INTEGER}`;

/** Writes a path as `spec.nodePools[0].replicas`. */
function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');
}

/** Says what is wrong with each field, in one line. `prefix` is the path of the value that was parsed. */
export function describeIssues({ issues }: z.ZodError, prefix: readonly string[] = []): string {
  const lines = issues.slice(0, MAX_REPORTED).map(({ path, message }) => {
    const field = formatPath([...prefix, ...path]);
    const problem = message
      .replace(/^Invalid input: /, '')
      .replace(/received undefined$/, 'but it is missing')
      .replace(/^expected (number|int), received bigint$/, TOO_LARGE)
      .replace(/received bigint$/, 'received number');
    return field ? `${field}: ${problem}` : problem;
  });
  if (issues.length > MAX_REPORTED) lines.push(`and ${issues.length - MAX_REPORTED} more`);
  return lines.join('; ');
}

/** Parses users' input, or throws an error that names `subject` and up to ten invalid fields. */
export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown, subject: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (!result.success) throw new Error(`${subject}: ${describeIssues(result.error)}`, { cause: result.error });
  return result.data;
}
