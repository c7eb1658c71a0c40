import { describeIssues, type z } from '@ballast/framework';

const FAIL_FAST: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** Like `parseWith`, but it stops at the first issue. Each takes a kilobyte, so millions would exhaust the heap. */
export function parseFailFast<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  subject?: string,
): z.output<Schema> {
  const { success, data, error } = schema.safeParse(value, FAIL_FAST);
  if (success) return data;
  throw new Error(`${subject ? `${subject}: ` : ''}${describeIssues(error)}`, { cause: error });
}
