// What the framework knows of an author's settings. Their code is in ../cli/settings.ts, which only its users load.
import type { Command } from 'commander';

/** The part of JSON Schema that says what a setting takes. */
export interface SettingSchema {
  type: 'string' | 'boolean' | 'integer' | 'number' | 'array' | 'object';
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: { type?: unknown };
}

/** A setting as plain JSON. A secret one has no flag. */
export interface SettingSpec {
  name: string;
  flag?: string;
  env: string;
  required: boolean;
  schema: SettingSchema;
}

/** Settings by name, as their schemas take them. */
export type GivenSettings = Readonly<Record<string, unknown>>;

/** An operator's own settings, from `defineSettings`. */
export interface Settings<Values = unknown> {
  readonly specs: readonly SettingSpec[];
  /** Adds their flags to a command, and lists them in its help. */
  addFlags(command: Command): Command;
  /** Reads them from a command's options, and then from the environment. It throws for one that is missing or invalid. */
  read(flags: object, env?: NodeJS.ProcessEnv): GivenSettings;
  /** Checks them and adds the defaults, once for each `given`. */
  parse(given: GivenSettings): Values;
  /** A function that takes the secret ones' values out of a text, if there are such settings. */
  hiderOf(given: GivenSettings): ((text: string) => string) | undefined;
}
