// From a setting's name and schema to its flag, its variable and its chart value.
import { Command } from 'commander';
import * as z from 'zod';
import type { SettingSpec } from '../process/settings.ts';
import { addManagerFlags, addWebhookFlags } from './flags.ts';

/** The framework, Node, the kubelet or a shell sets or reads these. */
const RESERVED_VARIABLE =
  /^(WATCH_NAMESPACE|KUBECONFIG|KUBERNETES_(SERVICE|PORT).*|OPERATOR_CONDITION_NAME|(HTTPS?|NO|ALL)_PROXY|NODE_(ENV|OPTIONS|PATH|DEBUG|VERSION|EXTRA_CA_CERTS)|SSL_CERT_(DIR|FILE)|PATH|HOME|HOSTNAME|USER|PWD|SHELL|TERM|LANG|TZ|TMPDIR)$/i;

/** Patterns are left out, since Helm refuses a whole chart for one that Go cannot compile. */
function keywordsSchema(): z.ZodType<SettingSpec['schema']> {
  const limit = z.number().optional();
  const choices = z.array(z.unknown()).optional();
  return z.object({
    type: z.enum(['string', 'boolean', 'integer', 'number', 'array', 'object']),
    description: z.string().optional(),
    default: z.unknown().optional(),
    enum: choices,
    items: z.object({ type: z.unknown().optional(), enum: choices }).optional(),
    minimum: limit,
    maximum: limit,
    exclusiveMinimum: limit,
    exclusiveMaximum: limit,
    minLength: limit,
    maxLength: limit,
    minItems: limit,
    maxItems: limit,
  });
}

/** Gives `--api-url` for `apiURL`. */
export function flagOf(name: string): string {
  return `--${name.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, '-').toLowerCase()}`;
}

/** Describes settings. It throws for one that text cannot give, or whose flag or variable is taken. */
export function specsOf(
  shape: Readonly<Record<string, z.ZodType>>,
  secrets: readonly PropertyKey[],
  variables: Readonly<Record<string, string | undefined>>,
): SettingSpec[] {
  const builtIn = addWebhookFlags(addManagerFlags(new Command())).options.map(({ long }) => long);
  const taken = new Set([...builtIn, '--help', '--version']);
  const keywords = keywordsSchema();
  return Object.entries(shape).map(([name, field]) => {
    const refuse = (problem: string): never => {
      throw new Error(`Setting ${name}: ${problem}`);
    };
    if (!/^[a-z][a-zA-Z\d]*$/.test(name)) refuse('write its name in camelCase, such as maxSize.');
    const flag = flagOf(name);
    const env = variables[name] ?? flag.slice(2).replaceAll('-', '_').toUpperCase();
    if (flag.startsWith('--no-')) refuse(`${flag} would read as the opposite of another flag. Name what it turns on.`);
    if (taken.has(flag)) refuse(`the flag ${flag} is taken. Give the setting another name.`);
    if (!/^[A-Za-z_]\w*$/.test(env)) refuse(`"${env}" is no variable's name. Use letters, digits and underscores.`);
    if (taken.has(env) || RESERVED_VARIABLE.test(env))
      refuse(`the variable ${env} is taken. Give the setting another name, or another variable in \`env\`.`);
    taken.add(flag).add(env);
    const schema =
      keywords.safeParse(z.toJSONSchema(field, { io: 'input', unrepresentable: 'any' })).data ??
      refuse('it must take one of text, a number, a boolean, a list or an object. Use z.string().transform(…).');
    const isSecret = secrets.includes(name);
    if (isSecret && schema.default !== undefined) refuse('a secret has no default, which the chart would show.');
    return { name, flag: isSecret ? undefined : flag, env, required: !field.safeParse(undefined).success, schema };
  });
}
