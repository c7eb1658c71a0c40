import { type Command, Option } from 'commander';
import * as z from 'zod';
import { describeIssues, parseWith } from '../core/schema/parse.ts';
import { formatJson } from '../core/values/json-text.ts';
import { SecretValues } from '../dry-run/secret-values.ts';
import type { GivenSettings, Settings, SettingSpec } from '../process/settings.ts';
import { flagOf, specsOf } from './setting-specs.ts';
import { formOf, valueOfText } from './setting-text.ts';

type Shape = Readonly<Record<string, z.ZodType>>;

interface SettingsOptions<Name extends PropertyKey> {
  /** These have no flag, which any process could read, and are never printed. The chart takes them from a Secret. */
  secrets?: readonly Name[];
  /** Variables that are not named after their setting. */
  env?: Partial<Record<Name, string>>;
}

/**
 * Describes an operator's own settings, for `defineOperator`. `maxSize` becomes the flag `--max-size`, the variable
 * `MAX_SIZE` and the chart value `settings.maxSize`. It throws if a flag or a variable is taken.
 *
 * A list has commas between its items, or is JSON, and an object is JSON. For a duration or an integer past 2^53, use
 * `z.string().transform()`. An empty variable counts as unset, unless the setting takes empty text or is a list.
 * Without a required setting the operator exits and Helm refuses to install; `ballast manifests` and `ballast bundle`
 * only name it.
 */
export function defineSettings<S extends Shape>(
  shape: S,
  { secrets = [], env: variables = {} }: SettingsOptions<NoInfer<keyof S>> = {},
): Settings<Readonly<z.output<z.ZodObject<S, z.core.$strict>>>> {
  const specs = specsOf(shape, secrets, variables);
  const schema = z.strictObject(shape);
  const parsed = new WeakMap<GivenSettings, Readonly<z.output<typeof schema>>>();
  return {
    specs,
    addFlags: (command) => addFlags(command, specs),
    read: (flags, env = process.env) => read(shape, specs, flags, env),
    parse(given) {
      const values = parsed.get(given) ?? Object.freeze(parseWith(schema, given, 'Settings'));
      parsed.set(given, values);
      return values;
    },
    hiderOf(given) {
      if (secrets.length === 0) return undefined;
      const known = new SecretValues();
      for (const { name, flag } of specs) if (!flag) known.learnSetting(given[name]);
      return (text) => known.hide(text);
    },
  };
}

function addFlags(command: Command, specs: readonly SettingSpec[]): Command {
  const secrets = specs.filter(({ flag }) => !flag).map((spec) => `  ${spec.env}  ${helpOf(spec)}`);
  for (const spec of specs) {
    const { type } = spec.schema;
    const option = new Option(`${flagOf(spec.name)} ${type === 'boolean' ? '[boolean]' : `<${type}>`}`, helpOf(spec));
    // The error for an unknown flag would print the secret.
    const refuse = (): never => {
      throw new Error(`${flagOf(spec.name)} is a secret, and other processes can read flags. Set ${spec.env} instead.`);
    };
    command.addOption(spec.flag ? option.helpGroup('Settings:') : option.hideHelp().argParser(refuse));
  }
  return secrets.length > 0
    ? command.addHelpText('after', `\nSecret settings, from the environment only:\n${secrets.join('\n')}`)
    : command;
}

function helpOf({ flag, env, required, schema }: SettingSpec): string {
  const notes = [
    required && 'required',
    schema.enum && formOf(schema),
    schema.default !== undefined && `default: ${formatJson(schema.default)}`,
    flag && `env: ${env}`,
  ].filter(Boolean);
  return [schema.description, notes.length > 0 && `(${notes.join('; ')})`].filter(Boolean).join(' ');
}

function read(shape: Shape, specs: readonly SettingSpec[], flags: object, env: NodeJS.ProcessEnv): GivenSettings {
  const options = new Map<string, unknown>(Object.entries(flags));
  const given: Record<string, unknown> = {};
  const problems: string[] = [];
  for (const { name, flag, env: variable, required, schema } of specs) {
    const option = flag && options.get(new Option(flag).attributeName());
    const isFromFlag = typeof option === 'string' || option === true;
    const text = isFromFlag ? String(option) : env[variable];
    const value = text === undefined ? undefined : valueOfText(text, schema);
    const error = shape[name]?.safeParse(value).error;
    // Templates write an empty variable for a value that was left out.
    if (text === undefined || (text === '' && !isFromFlag && error)) {
      const remedy = flag ? `Pass ${flag}, or set ${variable}` : `Set ${variable}`;
      if (required) problems.push(`The setting ${name} is required. ${remedy}, to ${formOf(schema)}.`);
    } else if (error) {
      const subject = flag ? `${isFromFlag ? flag : `${variable} (${flag})`} is ${formatJson(text)}` : variable;
      const remedy = value === text && schema.type !== 'string' ? `Write ${formOf(schema)}` : describeIssues(error);
      problems.push(`${subject}: ${remedy.replace(/\.$/, '')}.`);
    } else given[name] = value;
  }
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return given;
}
