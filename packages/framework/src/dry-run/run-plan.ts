import * as z from 'zod';
import { createClient } from '../client/client.ts';
import { parseWith } from '../core/schema/parse.ts';
import { parseJson } from '../core/values/json-text.ts';
import type { Operator } from '../operator/operator.ts';
import type { GivenSettings } from '../process/settings.ts';
import { plan } from './plan.ts';

/** Not 1, with which Node ends after any crash, so that `ballast plan` cannot take a crash for a difference. */
const DIFFERS = 3;

/** Prints the plan that `ballast plan` asks for, and returns the exit code. */
export async function runPlan(operator: Operator, request: string, settings?: GivenSettings): Promise<number> {
  const text = z.string().optional();
  const schema = z.object({
    kubeconfig: text,
    context: text,
    namespace: text,
    files: z.array(z.string()),
    watched: z.array(z.string()),
    serverSide: z.boolean().optional(),
    fieldManager: text,
    forceConflicts: z.boolean().optional(),
    timeoutMs: z.number().positive(),
  });
  const { kubeconfig, context, ...options } = parseWith(schema, parseJson(request), 'The request for a plan');
  // The user agent names the field manager of a plain create or update.
  const client = createClient({ kubeconfig, context, userAgent: operator.name });
  const { lines, differs, hasFailed } = await plan(operator, { ...options, client, settings });
  console.log(lines.join('\n'));
  return hasFailed ? 1 : differs ? DIFFERS : 0;
}
