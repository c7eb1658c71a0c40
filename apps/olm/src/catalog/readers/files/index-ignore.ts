import { posix } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { SourceFile } from './folder.ts';
import { FileError } from './try-read.ts';

export const INDEX_IGNORE = '.indexignore';

const MAX_BYTES = 64 * 1024;
/** Each `**` multiplies the time to match a deep path, and matching blocks the event loop. */
const MAX_GLOBSTARS = 3;

/** The `.indexignore` files above a folder, outermost first, each with the path from its own folder to this one. */
export type IgnoreRules = readonly { patterns: Ignore; prefix: string }[];

export async function withRulesOf(file: SourceFile, rules: IgnoreRules): Promise<IgnoreRules> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of file.open()) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_BYTES)
      throw new FileError(`${file.path}: it is larger than the limit of ${MAX_BYTES / 1024} KiB`);
  }
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
  const line = text
    .split('\n')
    .findIndex((one) => !one.startsWith('#') && one.split(/\*{2,}/).length > MAX_GLOBSTARS + 1);
  if (line >= 0)
    throw new FileError(`${file.path}, line ${line + 1}: it has ** more than the limit of ${MAX_GLOBSTARS} times`);
  return [...rules, { patterns: ignore({ ignorecase: false }).add(text), prefix: '' }];
}

export function rulesWithin(rules: IgnoreRules, folder: string): IgnoreRules {
  return rules.map(({ patterns, prefix }) => ({ patterns, prefix: posix.join(prefix, folder) }));
}

export function isHidden(name: string): boolean {
  return name.startsWith('.');
}

/** A folder's name ends with a slash. The innermost `.indexignore` with a matching pattern decides. */
export function isIgnored(rules: IgnoreRules, name: string): boolean {
  // The library throws for a name that is only dots.
  if (/^\.+\/?$/.test(name)) return true;
  const verdicts = rules.map(({ patterns, prefix }) => patterns.test(posix.join(prefix, name)));
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
